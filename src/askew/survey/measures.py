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
    **ON_A_DOUBLE_SCALE,
)
