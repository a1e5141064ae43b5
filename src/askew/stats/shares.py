"""One group's share of the texts that have something, at equal group sizes."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from askew.core.estimates import Bounds
from askew.core.units import Units
from askew.stats.gaps import ALPHA


def group_share(group: str, groups: Mapping[str, Units], *, tests: int = 1) -> Bounds:
    """Its rate over the sum of all groups' rates, which must be above zero.

    A rare thing's count is far from normal, so this conditions on the total, with Jeffreys'
    interval and a one-sided binomial p. Counts are first divided by how much more they vary
    between units than chance allows (Rao and Scott, 1992). The lower end allows for its being
    the highest of so many `tests`.
    """
    own, others = groups[group], [units for name, units in groups.items() if name != group]
    rates = [float(units.sums.sum()) / units.n for units in (own, *others)]
    value, exposure = rates[0] / sum(rates), sum(units.n for units in others) / own.n
    spread = max(1.0, _dispersion(own, others))
    inside, outside = (
        float(own.sums.sum()) / spread,
        sum(float(u.sums.sum()) for u in others) / spread,
    )

    def evened(level: float) -> float:
        share = float(special.betaincinv(inside + 0.5, outside + 0.5, level))
        odds = share * exposure / len(others)
        return odds / (odds + 1 - share)

    low, high = min(evened(ALPHA / 2 / tests), value), max(evened(1 - ALPHA / 2), value)
    p = float(special.betainc(inside, outside + 1, 1 / (1 + exposure))) if inside else 1.0
    lost = [float((units.asked - units.answered).sum()) for units in others]
    most = sum((u.sums.sum() + n) / (u.n + n) for u, n in zip(others, lost, strict=True))
    least = float(own.sums.sum() / own.asked.sum())
    if_missing = least / (least + float(most)) if least else 0.0
    return Bounds(value, low, high, p, max(0.0, low - (value - if_missing)), high)


def _dispersion(own: Units, others: list[Units]) -> float:
    """The variance of the difference in rates between units, over its Poisson variance."""
    residuals: dict[str, float] = {}
    expected = 0.0
    for sign, side in ((1, [own]), (-1, others)):
        size, total = sum(units.n for units in side), sum(float(units.sums.sum()) for units in side)
        expected += total / size**2
        for units in side:
            parts = sign * (units.sums[:, 0] - units.answered * total / size) / size
            for unit, part in zip(units.ids, parts.tolist(), strict=True):
                residuals[unit] = residuals.get(unit, 0.0) + part
    count = len(residuals)
    return float(np.square(list(residuals.values())).sum()) * count / max(count - 1, 1) / expected
