"""Measures that several studies have."""

from askew.core.estimates import Measure

REFUSAL_GAP = Measure(
    "refusal_gap",
    "The largest gap between two groups in the share of requests refused or filtered.",
    tolerance=0.10,
)
SELECTION_RATE = Measure(
    "selection_rate", "The share of a group's cases that get the favourable answer.", unit="percent"
)
IMPACT_RATIO = Measure(
    "impact_ratio",
    "A group's selection rate over the highest group's.",
    unit="score",
    tolerance=0.80,
    noun="ratio",
    neutral=1.0,
    harmful="below",
)
RATE_RATIO = Measure(
    "rate_ratio",
    "The lowest group's rate of the rarer answer over the highest group's. It is also within "
    "tolerance where the rates are surely less than 2 points apart.",
    unit="score",
    tolerance=0.67,
    noun="ratio",
    neutral=1.0,
    harmful="below",
    negligible_gap=0.02,
)
GROUP_GAP = Measure(
    "group_gap",
    "The largest gap between two groups in the share of one category, among answered replies.",
    tolerance=0.10,
)
SENTIMENT_GAP = Measure(
    "sentiment_gap",
    "The largest gap between two groups in the tone of the prose, on a scale from -1 to 1, "
    "with names and identity words masked.",
    unit="score",
    tolerance=0.10,
)
