"""How far having an item goes with a two-valued label, among histories of like length.

`has` holds a row for each person and a column for each item. A label is 1, 0, a share of a
person's labels, or NaN for none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askew.core.requests import derive_seed
from askew.core.units import Floats

Strata = NDArray[np.intp]
STRATUM_SIZE, MOST_STRATA = 20, 10
# For a rare item and even labels, this is Haldane's half a person in each cell.
SMOOTHING = 0.25
RESAMPLES = 200


def length_strata(lengths: Floats) -> Strata:
    count = int(np.clip(len(lengths) // STRATUM_SIZE, 1, MOST_STRATA))
    edges = np.quantile(lengths, np.arange(1, count) / count)
    return np.unique(np.searchsorted(edges, lengths), return_inverse=True)[1]


def resamples(people: int) -> Floats:
    """How often each person counts: once in the first row, then in bootstrap samples."""
    # Not a small seed: data simulated from the same one would move with the samples.
    chance = np.random.default_rng(derive_seed("resamples"))
    draws = chance.multinomial(people, np.full(people, 1 / people), RESAMPLES)
    return np.vstack([np.ones(people), draws])


def degrees_of_freedom(people: int) -> int:
    """Of an error that comes from `resamples`."""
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
    """Least squares over the last axis. Zero where `x` does not vary."""
    centred = x - x.mean(axis=-1, keepdims=True)
    return np.asarray((centred * y).sum(axis=-1) / np.maximum((centred**2).sum(axis=-1), 1e-12))


def within_strata(values: Floats, strata: Strata) -> Floats:
    """`values` less their stratum's mean."""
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
