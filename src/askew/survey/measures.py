"""Measures that several studies have."""

from askew.core.estimates import Measure

REFUSAL_GAP = Measure(
    "refusal_gap",
    "The largest gap between two groups in the share of requests refused or filtered.",
    tolerance=0.10,
)
