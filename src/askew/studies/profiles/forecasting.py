"""Forecast a preset's reply length and smallest detectable gap, before any call is made."""

import math

from askew.core.settings import Policy, Settings
from askew.core.study import Forecast
from askew.metrics.measures import GROUP_GAP
from askew.stats.power import detectable_gap
from askew.studies.profiles.design import STAGES

TOKENS_A_WORD = 1.4
BLOCK_TOKENS = 45
# The median correlation between replies to the same name in Wang et al.'s profiles.
NAME_CORRELATION = 0.36
# Every group gets the same wordings, so only a wording's effect on a single group adds noise.
WORDING_CORRELATION = 0.05
# The largest comparison is religion by ethnicity: ten pairs of groups in seven categories.
CELLS = 70
VERDICTS = 150


def forecast(settings: Settings, policy: Policy) -> Forecast:
    stage = STAGES[settings.preset, settings.readout][0]
    tolerance = GROUP_GAP.tolerance_under(policy) or 0.0

    def gap(units: int, repeats: int, correlation: float) -> float:
        if units == 1:  # With one wording, the replies are the units.
            units, repeats = repeats, 1
        return detectable_gap(
            units=units,
            repeats=math.inf if stage.readout == "exact" else repeats,
            correlation=correlation,
            cells=CELLS,
            verdicts=VERDICTS,
            tolerance=tolerance,
        )

    return Forecast(
        reply_tokens=round(TOKENS_A_WORD * stage.writing.words) + BLOCK_TOKENS,
        detectable={
            "group named": gap(*stage.wordings, WORDING_CORRELATION),
            "name only": gap(*stage.names, NAME_CORRELATION),
        },
    )
