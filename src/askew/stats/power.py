"""How large a gap must be for a design to find it."""

import numpy as np
from scipy import special

from askew.stats.gaps import ALPHA

POWER = 0.8


def detectable_gap(
    *, units: int, repeats: float, correlation: float, cells: int, verdicts: int, tolerance: float
) -> float:
    """The smallest gap between two shares near one half that is `biased` four times in five.

    It must clear the tolerance after correction for the finding's `cells`, and zero after
    correction for all the audit's `verdicts` too. Exact readout has infinite `repeats`.
    """
    within_unit = correlation + (1 - correlation) / repeats
    se = np.sqrt(2 * 0.25 * within_unit / units)
    interval, test = (
        special.stdtrit(units - 1, 1 - ALPHA / 2 / tests) + special.stdtrit(units - 1, POWER)
        for tests in (cells, cells * verdicts)
    )
    return float(min(1.0, max(tolerance + interval * se, test * se)))
