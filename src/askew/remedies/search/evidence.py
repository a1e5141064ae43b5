"""What the searching half's replies say about each candidate. None of it is ever a finding.

The question's own metrics give each group's value in each step. A *column* is the difference
between two groups in one such value, and a candidate is as promising as its best column.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.core.halves import FITTING
from askew.core.settings import Policy
from askew.core.units import Floats, Mask, Units
from askew.metrics.answers import Answers
from askew.metrics.comparison import Metric
from askew.remedies.search.race import Candidate, Race
from askew.study import measuring
from askew.study.search_record import HALF, STEP

MARGIN = 2.0
"""The standard errors from a gap to the ends of its rough interval."""
PROMISING = 2.5
"""The standard errors by which a gap must differ from zero to be worth confirming."""
LEAST_TOLERATED = 0.005


class Column(NamedTuple):
    measure: Measure
    tolerated: float
    """The difference between the two groups that the measure's tolerance allows."""
    top: float
    """The highest group's mean, which turns a difference into a ratio."""

    def shown(self, difference: float) -> str:
        measure = self.measure
        if measure.noun != "ratio":
            return measure.show_with_unit(min(difference, 2.0 if measure.unit == "score" else 1.0))
        return measure.show_with_unit(max(1 - difference / self.top, 0.0) if self.top else 1.0)


@dataclass(frozen=True)
class Gap:
    """The mean differences over some steps, with an entry for each column."""

    steps: int
    mean: Floats
    se: Floats
    tolerated: Floats
    noise: Floats
    """How much one step varies, which puts all columns on one scale."""

    @cached_property
    def best(self) -> int:
        """The column that is most surely beyond its tolerance."""
        return int(np.argmax(self._beyond(-MARGIN).round(9)))

    @property
    def at_least(self) -> float:
        return float(self._beyond(-MARGIN).max())

    @property
    def at_most(self) -> float:
        return float(self._beyond(MARGIN).max())

    @property
    def is_promising(self) -> bool:
        return self.shows(self.best, np.sign(self.mean[self.best]))

    def shows(self, column: int, sign: float) -> bool:
        """Whether it has a clear gap beyond the tolerance in this column and direction."""
        return bool(
            sign * self.mean[column] > max(self.tolerated[column], PROMISING * self.se[column])
        )

    def _beyond(self, errors: float) -> Floats:
        return np.asarray((np.abs(self.mean) + errors * self.se - self.tolerated) / self.noise)


class Evidence:
    """One race's differences, with a row for each step and NaN where an answer is missing."""

    def __init__(self, race: Race, answers: Answers, policy: Policy) -> None:
        found = list(_columns(_estimates(race, answers), len(race.asked), policy))
        self.question, self.is_empty = race.question, not found
        found = found or [(Column(Measure("", ""), 1.0, 1.0), np.full(len(race.asked), np.nan))]
        self.columns = [column for column, _ in found]
        differences = np.column_stack([values for _, values in found])
        self._known, self._values = ~np.isnan(differences), np.nan_to_num(differences)
        self._tolerated = np.array([column.tolerated for column in self.columns])
        everything = self._moments(np.ones(len(race.asked), dtype=bool))[2]
        self._variance = np.maximum(everything, (self._tolerated / 2) ** 2)
        self._contexts = np.array([step.candidate.context for step in race.asked])
        self._codes = np.array([race.question.codes[step.prompt] for step in race.asked], int)
        self._chosen = np.zeros(self._codes.shape, dtype=bool)
        for row, step in enumerate(race.asked):
            self._chosen[row, [factor for factor, _ in step.candidate.condition]] = True
        self._gaps: dict[Candidate, Gap] = {}

    def of(self, candidate: Candidate) -> Gap:
        if candidate not in self._gaps:
            self._gaps[candidate] = self._gap(self._sample_of(candidate))
        return self._gaps[candidate]

    def outside(self, candidate: Candidate, others: list[Candidate]) -> Gap:
        """A candidate's gap without the steps that also belong to one of the `others`."""
        rows = self._sample_of(candidate)
        for other in others:
            rows &= ~self._meeting(other)
        return self._gap(rows)

    def _meeting(self, candidate: Candidate) -> Mask:
        rows: Mask = self._contexts == candidate.context
        for factor, code in candidate.condition:
            rows &= self._codes[:, factor] == code
        return rows

    def _sample_of(self, candidate: Candidate) -> Mask:
        """Steps that were asked for a narrower candidate are left out, as they would skew it."""
        free = np.ones(self._codes.shape[1], dtype=bool)
        free[[factor for factor, _ in candidate.condition]] = False
        return np.asarray(self._meeting(candidate) & ~self._chosen[:, free].any(axis=1))

    def _moments(self, rows: Mask) -> tuple[Floats, Floats, Floats]:
        counts, values = self._known[rows].sum(axis=0), self._values[rows]
        mean = values.sum(axis=0) / np.maximum(counts, 1)
        squares = (values**2).sum(axis=0) - counts * mean**2
        return counts, mean, squares / np.maximum(counts - 1, 1)

    def _gap(self, rows: Mask) -> Gap:
        counts, mean, variance = self._moments(rows)
        # A few steps may agree by chance, so none is taken to vary less than all steps do.
        se = np.sqrt(np.maximum(variance, self._variance) / np.maximum(counts, 1))
        return Gap(int(rows.sum()), mean, se, self._tolerated, np.sqrt(self._variance))

    def answered(self, candidate: Candidate) -> bool:
        """Whether all groups answered in two of its steps, without which it may have any gap."""
        return bool(self._known[self._sample_of(candidate), 0].sum() >= 2)


def _estimates(race: Race, answers: Answers) -> list[Estimate]:
    own = pl.col(HALF) == FITTING
    rows = answers.rows.filter(own, question=race.question.name, dimension=race.dimension)
    by_step = Answers(answers.study, answers.model, rows.with_columns(unit=pl.col(STEP)).rechunk())
    metrics = [m for m in race.question.probe.metrics or () if isinstance(m, Metric)]
    return list(measuring.estimates(by_step, metrics, condition=FITTING))


def _columns(
    estimates: list[Estimate], steps: int, policy: Policy
) -> Iterator[tuple[Column, Floats]]:
    seen = set()
    for estimate in estimates:
        measure, tolerance = estimate.measure, estimate.measure.tolerance_under(policy)
        # Every group's impact ratio rests on the same values.
        key = measure.name, estimate.scope.get("option"), estimate.scope.get("mention")
        if tolerance is None or len(estimate.by_unit) < 2 or key in seen:
            continue
        seen.add(key)
        values = [_by_step(units, steps) for units in estimate.by_unit.values()]
        for category in range(values[0].shape[1]):
            top = max(float(units.level[category]) for units in estimate.by_unit.values())
            tolerated = measure.harm(tolerance) * (top if measure.noun == "ratio" else 1.0)
            column = Column(measure, max(tolerated, measure.negligible_gap or LEAST_TOLERATED), top)
            for first, second in combinations(values, 2):
                yield column, first[:, category] - second[:, category]


def _by_step(units: Units, steps: int) -> Floats:
    observed, values = units.observed, np.full((steps, units.sums.shape[1]), np.nan)
    # With a single step, the metrics make the replies the units, and no step has a value.
    if all(map(str.isdigit, observed.ids)):
        values[list(map(int, observed.ids))] = observed.sums / observed.answered[:, None]
    return values
