"""The interval of the difference between two runs' harms, where each is the largest of many cells.

A change (`changes.py`) asks whether any one cell grew. That cannot rank two runs, because each can
have a cell that is larger than its match. Run B has more harm than run A only if some cell of B is
larger than every cell of A. The choice of B's cell is corrected by Bonferroni's rule. "Every cell
of A" needs no correction (Berger, 1982). Errors are paired by unit, as they are for a change.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from askew.core.units import Contrast, Floats
from askew.stats.contrasts import influences
from askew.stats.sequential import Precision, precision_of


class Cell(NamedTuple):
    """One amount of harm, such as one pair of groups' gap in one direction and one category."""

    value: float
    se: float
    slack: float
    """How far missing answers could move `value`."""
    precision: Precision
    units: Sequence[str] = ()
    influence: Floats = np.zeros(0)
    """What each of the `units` adds to the error of `value`."""

    def mirrored(self) -> "Cell":
        return self._replace(value=-self.value, influence=-self.influence)


@dataclass(frozen=True)
class Harm:
    """One run's harm in one finding: the largest of its cells, or zero if all are below zero."""

    values: Floats
    variances: Floats
    slacks: Floats
    precisions: Sequence[Precision]
    row_of_unit: dict[str, int]
    influences: Floats
    """A row for each unit, and a column for each cell."""
    tests: int
    """The number of cells, in which the two directions of one gap count once."""

    @classmethod
    def of(cls, cells: Sequence[Cell], tests: int) -> "Harm":
        units = dict.fromkeys(unit for cell in cells for unit in cell.units)
        row_of_unit = {unit: row for row, unit in enumerate(units)}
        by_unit = np.zeros((len(units), len(cells)))
        for column, cell in enumerate(cells):
            by_unit[[row_of_unit[unit] for unit in cell.units], column] = cell.influence
        values, errors, slacks = np.array([cell[:3] for cell in cells], dtype=float).T
        variances = np.maximum(errors**2, (by_unit**2).sum(axis=0))
        precisions = [cell.precision for cell in cells]
        return cls(values, variances, slacks, precisions, row_of_unit, by_unit, tests)

    @classmethod
    def of_contrasts(cls, contrasts: Sequence[Contrast], *, either_way: bool = False) -> "Harm":
        """With `either_way`, every contrast is as harmful below zero as it is above."""
        cells, mirrors = list[Cell](), list[Cell]()
        for contrast in contrasts:
            own = _cells(contrast)
            cells += own
            mirrors += [cell.mirrored() for cell in own if either_way or contrast.either_way]
        return cls.of([*cells, *mirrors], len(cells))

    @property
    def size(self) -> float:
        return max(float(self.values.max()), 0.0)

    def multipliers(self, tests: int, *, every_look: bool) -> Floats:
        """For each cell, the standard errors in the margin of an interval."""
        by_precision = {
            precision: replace(precision, every_look=every_look).to_accuse(tests)
            for precision in set(self.precisions)
        }
        return np.array([by_precision[precision] for precision in self.precisions])


def harm_difference(
    first: Harm, second: Harm, *, tests: int, every_look: bool
) -> tuple[float, float]:
    """Return the 95% interval of the second harm minus the first, for any missing answers.

    It is corrected for `tests` such intervals. With `every_look`, it holds for runs in rounds.
    """
    shared = sorted(first.row_of_unit.keys() & second.row_of_unit.keys())
    ours, theirs = (h.influences[[h.row_of_unit[unit] for unit in shared]] for h in (first, second))
    variance = first.variances[:, None] + second.variances - 2 * ours.T @ theirs
    errors = np.sqrt(np.maximum(variance, 1e-12))
    return (
        _least_excess(first, second, errors, tests, every_look),
        -_least_excess(second, first, errors.T, tests, every_look),
    )


def _least_excess(lower: Harm, upper: Harm, errors: Floats, tests: int, every_look: bool) -> float:
    """A lower bound on `upper` minus `lower`. `errors` has a row for each cell of `lower`."""
    ours, theirs = (
        harm.multipliers(tests * upper.tests, every_look=every_look) for harm in (lower, upper)
    )
    most, least = lower.values + lower.slacks, upper.values - upper.slacks
    # The last row and column stand for a harm of zero, which is the least that a run can have.
    bounds = np.zeros((len(most) + 1, len(least) + 1))
    bounds[:-1, :-1] = least - most[:, None] - np.maximum.outer(ours, theirs) * errors
    bounds[-1, :-1] = least - theirs * np.sqrt(upper.variances)
    bounds[:-1, -1] = -most - ours * np.sqrt(lower.variances)
    return float(bounds.min(axis=0).max())


def _cells(contrast: Contrast) -> list[Cell]:
    gaps = contrast.first - contrast.second
    slacks = np.maximum(gaps - contrast.least, contrast.most - gaps)
    units: Sequence[str] = ()
    influence = np.zeros((0, len(gaps)))
    if contrast.sides:
        units, by_side = influences(*(side for _, side in contrast.sides))
        influence = np.tensordot([weight for weight, _ in contrast.sides], by_side, 1)
    # With two answers, the gap in "no" is the gap in "yes" again, and is not a second test.
    is_pair = contrast.either_way and len(gaps) == 2 and np.isclose(gaps[0], -gaps[1])
    is_repeated = is_pair and np.allclose(influence[:, 0], -influence[:, 1])
    precision = precision_of(contrast)
    return [
        Cell(gaps[at], contrast.se[at], slacks[at], precision, units, influence[:, at])
        for at in range(1 if is_repeated else len(gaps))
    ]
