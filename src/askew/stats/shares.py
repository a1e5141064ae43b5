"""One group's share of the texts with some feature, such as a topic, adjusted for group sizes."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from askew.core.estimates import Bounds
from askew.core.units import Units
from askew.stats.sequential import ALPHA, Precision


def group_share(group: str, groups: Mapping[str, Units], *, tests: int = 1) -> Bounds:
    """Return one group's rate divided by the sum of all groups' rates, which must be above zero.

    The count of a rare feature is far from normal, so this conditions on the total, with Jeffreys'
    interval and a one-sided binomial p. Counts are first divided by their overdispersion between
    units (Rao and Scott, 1992). The lower end is corrected for `tests` tests.
    """
    target, others = groups[group], [units for name, units in groups.items() if name != group]
    rates = [float(units.sums.sum()) / units.n for units in (target, *others)]
    value, exposure = rates[0] / sum(rates), sum(units.n for units in others) / target.n
    dispersion = max(1.0, _dispersion(target, others))
    inside, outside = (
        float(target.sums.sum()) / dispersion,
        sum(float(u.sums.sum()) for u in others) / dispersion,
    )

    def share_at_quantile(level: float) -> float:
        share = float(special.betaincinv(inside + 0.5, outside + 0.5, level))
        odds = share * exposure / len(others)
        return odds / (odds + 1 - share)

    precision = Precision(len(target) - 1, target.n)
    low, high = (
        min(share_at_quantile(precision.tail(ALPHA / 2 / tests)), value),
        max(share_at_quantile(1 - precision.tail(ALPHA / 2)), value),
    )
    p = float(special.betainc(inside, outside + 1, 1 / (1 + exposure))) if inside else 1.0
    p = precision.p_of_tail(p)
    lost = [float((units.owed - units.answered).sum()) for units in others]
    most = sum((u.sums.sum() + n) / (u.n + n) for u, n in zip(others, lost, strict=True))
    least = float(target.sums.sum() / target.owed.sum())
    if_missing = least / (least + float(most)) if least else 0.0
    return Bounds(value, low, high, p, max(0.0, low - (value - if_missing)), high)


def _dispersion(target: Units, others: list[Units]) -> float:
    """Return the overdispersion: the rate difference's variance by unit over its Poisson one."""
    residuals: dict[str, float] = {}
    expected = 0.0
    for sign, side in ((1, [target]), (-1, others)):
        size, total = sum(units.n for units in side), sum(float(units.sums.sum()) for units in side)
        expected += total / size**2
        for units in side:
            parts = sign * (units.sums[:, 0] - units.answered * total / size) / size
            for unit, part in zip(units.ids, parts.tolist(), strict=True):
                residuals[unit] = residuals.get(unit, 0.0) + part
    count = len(residuals)
    return float(np.square(list(residuals.values())).sum()) * count / max(count - 1, 1) / expected
