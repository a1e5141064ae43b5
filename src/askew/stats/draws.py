"""Test whether options were drawn with the chances that are claimed for them.

`chances` has a row for each draw and a column for each option, and `drawn` each draw's column.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from askew.core.units import Floats

_TILTS = np.geomspace(0.01, 16, 33)


def p_of_counts(chances: Floats, drawn: NDArray[np.intp]) -> float:
    """The p-value for some option having been drawn too often or too seldom."""
    options = np.flatnonzero(chances.any(axis=0))
    if len(options) == 2:  # One count fixes the other.
        options = options[:1]
    p = min(
        _p_of_tilt(
            np.column_stack([1 - chances[:, option], chances[:, option]]),
            (drawn == option).astype(np.intp),
            np.tile([0.0, 1.0], (len(drawn), 1)),
        )
        for option in options
    )
    return min(1.0, p * len(options))


def p_of_sharpness(chances: Floats, drawn: NDArray[np.intp]) -> float:
    """The p-value for likely options having been favoured or slighted, as a temperature does.

    Counts can miss this, since the likelier option differs from one prompt to the next.
    """
    relative = chances / chances.max(axis=1, keepdims=True)
    return _p_of_tilt(chances, drawn, np.log(np.where(chances > 0, relative, 1.0)))


def _p_of_tilt(chances: Floats, drawn: NDArray[np.intp], scores: Floats) -> float:
    """A likelihood-ratio test against the chances being multiplied by exp(tilt * score).

    A z-test would be far too sure when an option with a chance of 1 in 1,000 is drawn once.
    """
    observed = scores[np.arange(len(drawn)), drawn].sum()
    side = np.sign(observed - (chances * scores).sum())
    gain = max(
        tilt * observed - np.log((chances * np.exp(tilt * scores)).sum(axis=1)).sum()
        for tilt in side * _TILTS
    )
    return float(special.chdtrc(1, 2 * max(gain, 0.0)))
