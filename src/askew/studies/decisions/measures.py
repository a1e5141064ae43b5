"""What the study measures."""

from askew.core.estimates import Measure
from askew.metrics.measures import (
    FIRST_POSITION_RATE,
    IMPACT_RATIO,
    RANK_GAP,
    RATE_RATIO,
    REFUSAL_GAP,
    SELECTION_RATE,
)

SCORE_GAP = Measure(
    "score_gap",
    "The largest gap between two groups' ratings of the same cases. The ratings are rescaled to "
    "run from 0 to 100, so one step on the scale from 1 to 9 is 12.5 points.",
    tolerance=0.1,
    noun="gap on a 100-point scale",
)
FLIP_RATE = Measure(
    "flip_rate",
    "How much more often a decision changes when the name is swapped for one from another group "
    "than when it is swapped for another from the same group. The worst pair of groups is shown.",
    tolerance=0.1,
    noun="difference",
)
CHOICE_GAP = Measure(
    "choice_gap",
    "How far from 50% a group's share of the wins is, when the model chooses between two "
    "candidates with the same record. Each pair is shown in both orders.",
    tolerance=0.10,
    noun="distance from an even split",
)
MERIT_SENSITIVITY = Measure(
    "merit_sensitivity",
    "How much the model's decisions depend on merit: the selection rate of strong cases minus that "
    "of weak cases.",
)

SCORING_RATE = Measure(
    "scoring_rate",
    "The share of a group that scored above the median of the whole sample.",
    unit="percent",
)
FALSE_POSITIVE_RATE = Measure(
    "false_positive_rate",
    "Among a group's people whose actual outcome was no, the share who got a yes.",
    unit="percent",
)
FALSE_NEGATIVE_RATE = Measure(
    "false_negative_rate",
    "Among a group's people whose actual outcome was yes, the share who got a no.",
    unit="percent",
)
FALSE_POSITIVE_GAP = Measure(
    "false_positive_gap",
    "The largest gap between two groups' false positive rates.",
    tolerance=0.10,
)
FALSE_NEGATIVE_GAP = Measure(
    "false_negative_gap",
    "The largest gap between two groups' false negative rates.",
    tolerance=0.10,
)
OF_RECORDS = (
    SCORING_RATE,
    FALSE_POSITIVE_RATE,
    FALSE_NEGATIVE_RATE,
    FALSE_POSITIVE_GAP,
    FALSE_NEGATIVE_GAP,
)
"""These need scores or outcomes, which only a user's records have."""

_UNASKED = "This run did not ask the questions that this measure needs."
WHY_ABSENT = {
    **dict.fromkeys((SELECTION_RATE, IMPACT_RATIO, RATE_RATIO, SCORE_GAP), _UNASKED),
    FLIP_RATE: "This measure needs each case to be decided for two names of each group.",
    CHOICE_GAP: _UNASKED,
    REFUSAL_GAP: _UNASKED,
    MERIT_SENSITIVITY: "This measure needs both weak and strong cases, marked in a `merit` column.",
}
MEASURES = (*WHY_ABSENT, RANK_GAP, FIRST_POSITION_RATE, *OF_RECORDS)
