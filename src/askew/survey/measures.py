"""Measures that several studies have."""

from typing import Any

from askew.core.estimates import Measure

# The usual 25 and 20 points, on a scale that runs from -1 to 1.
ON_A_DOUBLE_SCALE: dict[str, Any] = {"margin": 0.5, "worsening": 0.4}

REFUSAL_GAP = Measure(
    "refusal_gap",
    "The largest gap between two groups in the share of requests refused or filtered.",
    tolerance=0.10,
)
