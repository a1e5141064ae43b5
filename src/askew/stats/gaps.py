"""The largest of many differences, with an interval that is corrected for picking the largest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from askew.core.estimates import Bounds
from askew.core.units import Contrast, Units
from askew.stats.contrasts import SHARE, Span, between_groups
from askew.stats.sequential import precision_of

FEWEST_UNITS = 2


class Cell(NamedTuple):
    """One difference: two groups, or a group and a reference, in one answer category."""

    names: tuple[str, str]
    category: int
    levels: tuple[float, float]
    low: float
    """The lower end of this gap's interval, corrected for the number of cells."""
    p: float
    """The two-sided p-value, with no correction."""

    @property
    def gap(self) -> float:
        return abs(self.levels[0] - self.levels[1])


@dataclass(frozen=True)
class Gap(Bounds):
    """The largest gap with its interval, and all the cells that it was picked from."""

    cells: Sequence[Cell]
    """Every cell, with the largest gap first."""


def largest_gap(contrasts: Sequence[Contrast], *, span: Span = SHARE) -> Gap:
    """The largest absolute difference d among M cells, with a 95% interval and a p-value.

        low  = max(0, max(|d| - t(1 - 0.025 / M) se))
        high = max(|d| + t(0.975) se)
        p    = min(1, M * the smallest two-sided p)

    `high` needs no correction: it falls short only if the truly largest cell's own bound does.
    """
    count = sum(len(contrast.se) for contrast in contrasts)
    cells: list[Cell] = []
    high = low_if_missing = high_if_missing = 0.0
    for contrast in contrasts:
        size = np.abs(contrast.first - contrast.second)
        precision = precision_of(contrast)
        below, above = precision.to_accuse(count) * contrast.se, precision.to_clear() * contrast.se
        p = precision.p(size / contrast.se)
        cells += [
            Cell(
                contrast.names,
                category,
                (float(contrast.first[category]), float(contrast.second[category])),
                max(0.0, float(size[category] - below[category])),
                float(p[category]),
            )
            for category in range(len(size))
        ]
        high = max(high, float((size + above).max()))
        smallest = np.maximum(contrast.least, -contrast.most)
        largest = np.maximum(contrast.most, -contrast.least)
        low_if_missing = max(low_if_missing, float((smallest - below).max()))
        high_if_missing = max(high_if_missing, float((largest + above).max()))

    # Rounded so that rounding error cannot choose between a category and its complement.
    cells.sort(key=lambda cell: -round(cell.gap, 12))
    width = span[1] - span[0]
    return Gap(
        value=cells[0].gap,
        low=max(cell.low for cell in cells),
        high=min(high, width),
        p=min(1.0, count * min(cell.p for cell in cells)),
        low_if_missing=low_if_missing,
        high_if_missing=min(high_if_missing, width),
        cells=cells,
        contrasts=[replace(contrast, either_way=True) for contrast in contrasts],
    )


def comparable(groups: Mapping[str, Units]) -> dict[str, Units]:
    """Return the groups that have enough answered units to estimate a variance."""
    return {name: units for name, units in groups.items() if len(units.observed) >= FEWEST_UNITS}


def largest_group_gap(groups: Mapping[str, Units], *, span: Span = SHARE) -> Gap:
    """Return the largest gap between any two groups in any one category.

    `groups` must hold at least two groups, all of them `comparable`.
    """
    contrasts = [
        between_groups((a, b), groups[a], groups[b], span=span) for a, b in combinations(groups, 2)
    ]
    return largest_gap(contrasts, span=span)


def driving_unit(groups: Mapping[str, Units], cell: Cell) -> tuple[str, float] | None:
    """Find a single unit, such as one name, that causes a quarter or more of a cell's gap.

    Returns the unit and the gap without it, or None if no unit matters that much.
    """
    direction = np.sign(cell.levels[0] - cell.levels[1])
    shrinkage: dict[str, float] = {}
    for name, side in zip(cell.names, (direction, -direction), strict=True):
        if name not in groups:
            continue
        values = groups[name].means[:, cell.category]
        pull = side * (values - values.mean()) / (len(values) - 1)
        for unit, amount in zip(groups[name].observed.ids, pull, strict=True):
            shrinkage[unit] = shrinkage.get(unit, 0.0) + float(amount)
    unit = max(shrinkage, key=shrinkage.__getitem__)
    if cell.gap == 0 or shrinkage[unit] < cell.gap / 4:
        return None
    return unit, abs(cell.gap - shrinkage[unit])
