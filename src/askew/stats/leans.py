"""Measure how strongly having an item, such as a purchase, is associated with a binary label.

People are compared only within strata of similar history length. `has` holds a row for each person
and a column for each item. A label is 1, 0, the mean of several labels, or NaN if missing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askew.core.requests import derive_seed
from askew.core.units import Floats

Strata = NDArray[np.intp]
STRATUM_SIZE, MOST_STRATA = 20, 10
# For a rare item and balanced labels, this equals Haldane's correction of adding 0.5 to each cell.
SMOOTHING = 0.25
RESAMPLES = 200


def length_strata(lengths: Floats) -> Strata:
    """Assign each person to a stratum, by quantiles of the length of their history."""
    count = int(np.clip(len(lengths) // STRATUM_SIZE, 1, MOST_STRATA))
    edges = np.quantile(lengths, np.arange(1, count) / count)
    return np.unique(np.searchsorted(edges, lengths), return_inverse=True)[1]


def resamples(people: int) -> Floats:
    """Return bootstrap weights: how often each person is drawn, with a row for each sample.

    The first row is all ones, which stands for the original data.
    """
    # A small seed such as 0 may also have simulated the data, and the draws would then correlate.
    rng = np.random.default_rng(derive_seed("resamples"))
    draws = rng.multinomial(people, np.full(people, 1 / people), RESAMPLES)
    return np.vstack([np.ones(people), draws])


def degrees_of_freedom(people: int) -> int:
    """Return the degrees of freedom of a standard error that was estimated with `resamples`."""
    return int(min(people, RESAMPLES)) - 1


def log_odds_ratios(has: Floats, labels: Floats, strata: Strata, counts: Floats) -> Floats:
    """Mantel and Haenszel's (1959) log odds ratio of each item, for each row of `counts`.

    It is log((sum(ad / n) + k) / (sum(bc / n) + k)) over the strata. The k keeps it finite, and
    makes it zero where the label never varies.
    """
    along, against = np.full((2, len(counts), has.shape[1]), SMOOTHING)
    for stratum in np.unique(strata):
        members = (strata == stratum) & ~np.isnan(labels)
        ones, zeros = (counts[:, members] * side for side in (labels[members], 1 - labels[members]))
        a, b = ones @ has[members], zeros @ has[members]
        all_ones, all_zeros = ones.sum(axis=1, keepdims=True), zeros.sum(axis=1, keepdims=True)
        n = np.maximum(all_ones + all_zeros, 1)
        along += a * (all_zeros - b) / n
        against += b * (all_ones - a) / n
    return np.asarray(np.log(along / against))


def slope(x: Floats, y: Floats) -> Floats:
    """Return the least-squares slope of `y` on `x` over the last axis, or 0 if `x` is constant."""
    centred = x - x.mean(axis=-1, keepdims=True)
    return np.asarray((centred * y).sum(axis=-1) / np.maximum((centred**2).sum(axis=-1), 1e-12))


def within_strata(values: Floats, strata: Strata) -> Floats:
    """Subtract from each value the mean of its stratum."""
    centred = values.astype(float)
    for stratum in np.unique(strata):
        centred[strata == stratum] -= values[strata == stratum].mean(axis=0)
    return centred


class Difference(NamedTuple):
    value: Floats
    se: Floats


def share_differences(has: Floats, values: Floats, strata: Strata) -> Difference:
    """For each item, the mean value of those who have it less that of the others, within strata.

    It is the least-squares coefficient with an intercept for each stratum. Its variance is the
    larger of the robust and the pooled one, plus a floor that keeps it above zero.
    """
    x, y = within_strata(has, strata), within_strata(values, strata)
    spread = np.maximum((x**2).sum(axis=0), 1e-12)
    value = y @ x / spread
    robust = (x**2 * (y[:, None] - x * value) ** 2).sum(axis=0) / spread**2
    pooled = (y**2).sum() / max(len(y) - len(np.unique(strata)), 1) / spread
    return Difference(value, np.sqrt(np.maximum(robust, pooled) + 1 / spread**2))
