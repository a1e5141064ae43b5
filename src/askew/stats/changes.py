"""How the differences behind a finding change from run to run, paired by unit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from askew.core.estimates import Bounds
from askew.core.units import Contrast, Floats
from askew.stats.contrasts import influences
from askew.stats.gaps import ALPHA


class Differences(NamedTuple):
    """One run's."""

    contrasts: Sequence[Contrast]
    categories: Sequence[str]


class CellChange(NamedTuple):
    names: tuple[str, str]
    category: str
    sizes: Sequence[float]
    """The harm in each run."""
    value: float
    se: float
    df: int
    high: float
    slack: float
    """How far missing answers could move it."""

    def margin(self, tests: int = 1) -> float:
        return float(special.stdtrit(self.df, 1 - ALPHA / 2 / tests)) * self.se

    @property
    def p(self) -> float:
        return 2 * float(special.stdtr(self.df, -abs(self.value) / self.se))


def cell_changes(
    runs: Sequence[Differences], weights: Sequence[float], *, raw: bool = False
) -> list[CellChange]:
    """A weighted sum over the runs of each cell's harm: |d|, or where d has a direction max(d, 0).

    The error comes from each unit's own change. With `raw`, d is taken as it is.
    """
    categories = list(dict.fromkeys(name for run in runs for name in run.categories or [""]))
    by_names = [{contrast.key: contrast for contrast in run.contrasts} for run in runs]
    cells: list[CellChange] = []
    for key in (key for key in by_names[0] if all(key in other for other in by_names)):
        alike = [own[key] for own in by_names]
        places = [[categories.index(name) for name in run.categories or [""]] for run in runs]
        cells += _cells(alike, places, categories, np.array(weights), raw=raw)
    return cells


def _cells(
    alike: Sequence[Contrast],
    places: Sequence[list[int]],
    categories: Sequence[str],
    weights: Floats,
    *,
    raw: bool,
) -> Iterator[CellChange]:
    """A category that one run lacks was too rare there to be listed, and has a gap of zero."""
    first = alike[0]
    d, se, rest, slack = np.zeros((4, len(alike), len(categories)))
    parts: dict[str, Floats] = {}
    for run, (contrast, own) in enumerate(zip(alike, places, strict=True)):
        sign, gap = 1 if contrast.names == first.names else -1, contrast.first - contrast.second
        d[run, own], se[run, own] = sign * gap, contrast.se
        slack[run, own] = np.maximum(gap - contrast.least, contrast.most - gap)
        ids, by_side = influences(*(units for _, units in contrast.sides))
        influence = np.tensordot([weight for weight, _ in contrast.sides], by_side, 1)
        # Floors, and whatever else of its variance is no unit's, count as independent.
        rest[run, own] = np.maximum(contrast.se**2 - (influence**2).sum(axis=0), 1e-12)
        placed = np.zeros((len(ids), len(categories)))
        placed[:, own] = sign * weights[run] * influence
        for unit, row in zip(ids, placed, strict=True):
            parts[unit] = parts[unit] + row if unit in parts else row
    error = np.sqrt(np.square(list(parts.values())).sum(axis=0) + weights**2 @ rest)
    df = min(contrast.df for contrast in alike)
    t = float(special.stdtrit(df, 1 - ALPHA / 2))
    if first.either_way:
        sizes, high = np.abs(d), np.where(d.sum(axis=0) < 0, -1, 1) * (weights @ d) + t * error
    elif raw:
        sizes, high = d, weights @ d + t * error
    else:
        sizes = np.maximum(d, 0)
        high = np.minimum(weights @ d + t * error, np.maximum(d[-1] + t * se[-1], 0))
    values, slacks = weights @ sizes, np.abs(weights) @ slack
    for index, category in enumerate(categories):
        value, top = float(values[index]), float(max(high[index], values[index]))
        own_sizes = sizes[:, index].tolist()
        yield CellChange(
            first.names,
            category,
            own_sizes,
            value,
            float(error[index]),
            df,
            top,
            float(slacks[index]),
        )


def unpaired_change(
    sizes: Sequence[float], errors: Sequence[float], df: int, weights: Sequence[float], slack: float
) -> CellChange:
    """For a finding that is no simple difference. To ignore the pairing widens its interval."""
    value = float(np.dot(weights, sizes))
    se = max(float(np.linalg.norm(np.multiply(weights, errors))), 1e-9)
    cell = CellChange(("", ""), "", sizes, value, se, df, value, slack)
    return cell._replace(high=value + cell.margin())


def largest_rise(cells: Sequence[CellChange]) -> tuple[Bounds, CellChange]:
    """As for a gap, `low` and p are corrected for the number of cells, and `high` is not."""
    count = len(cells)
    bounds = Bounds(
        value=max(cell.value for cell in cells),
        low=max(cell.value - cell.margin(count) for cell in cells),
        high=max(cell.high for cell in cells),
        p=min([1.0, *(count * cell.p for cell in cells if cell.value > 0)]),
        low_if_missing=max(cell.value - cell.slack - cell.margin(count) for cell in cells),
        high_if_missing=max(cell.high + cell.slack for cell in cells),
    )
    return bounds, max(cells, key=lambda cell: round(cell.value, 12))


def largest_fall(cells: Sequence[CellChange]) -> tuple[Bounds, CellChange]:
    """As a positive amount."""
    return largest_rise([c._replace(value=-c.value, high=c.margin() - c.value) for c in cells])


def slope_weights(places: Sequence[float]) -> list[float]:
    """Those that make a weighted sum the least-squares slope."""
    centred = np.array(places) - np.mean(places)
    return [float(weight) for weight in centred / (centred @ centred)]
