"""How far apart groups' shares are.

Each function takes an array of shape (..., groups, categories) and gives the largest distance
between two groups, so that one call serves both the observed shares and many shuffles of them.
"""

import numpy as np
from scipy import special

from askew.core.units import Floats


def largest_difference(levels: Floats) -> Floats:
    """Return the largest difference between two groups in any one category."""
    return np.asarray(np.ptp(levels, axis=-2).max(axis=-1))


def largest_total_variation(shares: Floats) -> Floats:
    """Return the largest total variation distance: half the sum of the absolute differences.

    If the shares add up to less than 1, the remainder counts as one more category.
    """
    rest = 1 - shares.sum(axis=-1, keepdims=True)
    a, b = _pairs(np.concatenate([shares, rest], axis=-1))
    return np.asarray((np.abs(a - b).sum(axis=-1) / 2).max(axis=-1))


def largest_jensen_shannon(shares: Floats) -> Floats:
    """Return the largest Jensen-Shannon divergence in bits, from 0 to 1.

    `scipy.spatial.distance.jensenshannon` with `base=2` gives the square root of this.
    """
    a, b = _pairs(shares)
    middle = (a + b) / 2
    nats = (special.rel_entr(a, middle) + special.rel_entr(b, middle)).sum(axis=-1) / 2
    return np.asarray(np.clip(nats / np.log(2), 0, 1).max(axis=-1))


def _pairs(shares: Floats) -> tuple[Floats, Floats]:
    first, second = np.triu_indices(shares.shape[-2], k=1)
    return shares[..., first, :], shares[..., second, :]
