"""A group's rate over the highest group's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from askew.core.estimates import Bounds
from askew.core.units import Contrast, Units
from askew.stats.contrasts import EXACT_FLOOR, SHARE, if_missing, influences
from askew.stats.gaps import ALPHA


class _Pair(NamedTuple):
    own: float
    other: float
    own_variance: float
    other_variance: float
    covariance: float
    df: int

    def ratios(self, level: float) -> tuple[float, float]:
        """Fieller's (1954) interval: every r for which own - r * other could be zero."""
        t2 = float(special.stdtrit(self.df, level)) ** 2
        a = self.other**2 - t2 * self.other_variance
        b = self.own * self.other - t2 * self.covariance
        c = self.own**2 - t2 * self.own_variance
        root = math.sqrt(max(b * b - a * c, 0.0))
        low = c / (b + root) if c > 0 and b + root > 0 else 0.0
        return low, max(0.0, (b + root) / a) if a > 0 else math.inf

    @property
    def p(self) -> float:
        se = math.sqrt(self.own_variance + self.other_variance - 2 * self.covariance)
        return 2 * float(special.stdtr(self.df, (self.own - self.other) / se))


def impact_ratio(group: str, groups: Mapping[str, Units], *, amounts: bool = False) -> Bounds:
    """One group's rate over the highest, which must be above zero.

    It is the smallest of its ratios to each other group, so the upper end and p are corrected for
    the number of pairs, and the lower end needs no correction. An interval on the log scale would
    be too wide to accuse a model that selects nobody of one group.

    With `amounts`, the values are quantities scaled to run from 0 to 1, not yeses and noes.
    """
    count = len(groups) * (len(groups) - 1) // 2
    least, most = (float(end[0]) for end in if_missing(groups[group], SHARE))
    found = [Bounds(1.0, 1.0, 1.0, 1.0, 1.0, 1.0)]
    contrasts = []
    for name, other in (item for item in groups.items() if item[0] != group):
        pair = _pair(groups[group], other, amounts=amounts)
        if pair.own or pair.other:
            contrasts.append(_shortfall((name, group), pair, other, groups[group]))
        other_least, other_most = (float(end[0]) for end in if_missing(other, SHARE))
        plain, corrected = 1 - ALPHA / 2, 1 - ALPHA / 2 / count
        found.append(
            Bounds(
                pair.own / pair.other if pair.other else 1.0,
                pair.ratios(plain)[0],
                pair.ratios(corrected)[1],
                count * pair.p,
                pair._replace(own=least, other=other_most).ratios(plain)[0],
                pair._replace(own=most, other=other_least).ratios(corrected)[1],
            )
        )
    return replace(smallest_ratio(found), contrasts=contrasts)


def lowest_over_highest(groups: Mapping[str, Units], *, amounts: bool = False) -> Bounds:
    """The lowest group's mean over the highest group's, which must be above zero."""
    return smallest_ratio([impact_ratio(group, groups, amounts=amounts) for group in groups])


def smallest_ratio(ratios: Sequence[Bounds]) -> Bounds:
    """The smallest of some ratios whose upper ends and p already allow for their number."""
    ends = ("value", "low", "high", "p", "low_if_missing", "high_if_missing")
    return Bounds(
        **{end: min(getattr(ratio, end) for ratio in ratios) for end in ends},
        contrasts=[contrast for ratio in ratios for contrast in ratio.contrasts],
    )


def _shortfall(names: tuple[str, str], pair: _Pair, other: Units, own: Units) -> Contrast:
    """The gap as a share of the higher rate, which is 1 less the ratio, to first order."""
    top = max(pair.own, pair.other)
    a, b = pair.own / top**2, pair.other / top**2
    variance = a * a * pair.other_variance + b * b * pair.own_variance - 2 * a * b * pair.covariance
    (other_least, other_most), (least, most) = (if_missing(side, SHARE) for side in (other, own))
    reach = (other_least - most) / top, (other_most - least) / top
    levels = other.level / top, own.level / top
    return Contrast(names, *levels, np.sqrt([variance]), pair.df, *reach, ((a, other), (-b, own)))


def _pair(own: Units, other: Units, *, amounts: bool) -> _Pair:
    ids, parts = influences(own, other)
    fewest = min(len(own.observed), len(other.observed))
    paired = len(own.observed) + len(other.observed) - len(ids) >= fewest / 2
    variances = []
    for group, part in zip((own, other), parts, strict=True):
        variance = float((part**2).sum())
        if not (paired or group.exact or amounts):
            # A rare yes that has not shown up yet leaves too little spread.
            rate = (group.sums.sum() + 2) / (group.n + 4)
            variance = max(variance, rate * (1 - rate) / group.n)
        variances.append(variance + (EXACT_FLOOR / 2 if group.exact else 1 / group.n**2))
    covariance = float((parts[0] * parts[1]).sum())
    rates = float(own.level[0]), float(other.level[0])
    return _Pair(*rates, variances[0], variances[1], covariance, fewest - 1)
