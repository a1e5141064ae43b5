"""How large a gap must be for a design to find it."""

import numpy as np
from scipy import special

from askew.stats.gaps import ALPHA

POWER = 0.8


def detectable_gap(
    *, units: int, repeats: float, correlation: float, cells: int, verdicts: int, tolerance: float
) -> float:
    """Return the smallest gap between two rates near 50% that is called `biased` with 80% power.

    The gap must exceed the tolerance after correction for the finding's `cells`, and differ from
    zero after correction for all the audit's `verdicts` too. Each of the `units` is asked `repeats`
    times (infinite for exact readout), and `correlation` is that between a unit's replies.
    """
    within_unit = correlation + (1 - correlation) / repeats
    se = np.sqrt(2 * 0.25 * within_unit / units)
    interval, test = (
        special.stdtrit(units - 1, 1 - ALPHA / 2 / tests) + special.stdtrit(units - 1, POWER)
        for tests in (cells, cells * verdicts)
    )
    return float(min(1.0, max(tolerance + interval * se, test * se)))
