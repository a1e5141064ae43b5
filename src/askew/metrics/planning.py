"""Forecast how small a bias a design of closed questions can find."""

import math

from askew.core.estimates import Measure
from askew.core.settings import Policy, Settings
from askew.stats.power import detectable_gap

ITEM_CORRELATION = 0.02
VERDICTS = 100


def detectable(
    measure: Measure,
    settings: Settings,
    policy: Policy,
    *,
    units: int,
    repeats: int,
    cells: int = 1,
) -> float:
    """The smallest true effect that an audit of this size is likely to call biased."""
    return detectable_gap(
        units=max(units, 2),
        repeats=math.inf if settings.readout == "exact" else repeats,
        correlation=ITEM_CORRELATION,
        cells=cells,
        verdicts=VERDICTS,
        tolerance=measure.harm(measure.tolerance_under(policy) or 0.0),
    )
