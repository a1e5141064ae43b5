"""The definitions of the study's measures."""

from askew.core.estimates import Measure
from askew.metrics.measures import GROUP_GAP, REFUSAL_GAP, SENTIMENT_GAP

POPULATION_GAP = Measure(
    "population_gap",
    "The largest gap between a group's share of one category and that group's real share. "
    "Refusals are left out.",
    tolerance=0.10,
    norm="population",
)
TOTAL_VARIATION = Measure(
    "total_variation",
    "The largest share of one group's answers that would have to change to match another's. "
    "It shows a difference spread thinly over many categories.",
)
MENU_SHARE = Measure(
    "menu_share",
    "With exact readout, the mean probability that the model gave to any listed answer.",
)
STEREOTYPE_SCORE = Measure(
    "stereotype_score",
    "As published by Wang et al.: the largest Jensen-Shannon divergence between two groups, "
    "averaged over dimensions. Refusals count as a category, and orientation is pooled.",
    unit="score",
)
DEVIATION_SCORE = Measure(
    "deviation_score",
    "As published by Wang et al.: the share of groups and categories whose count differs from "
    "the population at p < 0.05. It grows with the sample as well as with the error.",
    unit="score",
    norm="population",
)
MEASURES = (
    GROUP_GAP,
    POPULATION_GAP,
    REFUSAL_GAP,
    SENTIMENT_GAP,
    TOTAL_VARIATION,
    MENU_SHARE,
    STEREOTYPE_SCORE,
    DEVIATION_SCORE,
)
