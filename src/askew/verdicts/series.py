"""Follow one finding through several runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from askew.core.estimates import Estimate, Finding, Measure
from askew.core.footing import Footing, footing_of
from askew.stats.changes import CellChange, Differences, cell_changes, unpaired_change
from askew.stats.sequential import Precision, at_every_look
from askew.verdicts.judge import harm_if_missing

UNLIKE_FOOTING = (
    "Your labels correct the judge's mistakes in only some of the runs, so a difference between "
    "the runs may only be the judge's error. Label {} runs with `askew label`."
)


class Stage(NamedTuple):
    """The findings of one model in one run: one step of a comparison."""

    label: str
    findings: Sequence[Finding]
    counterparts: Sequence[Estimate] = ()
    """Unreported estimates, to compare with a finding that only another run reports."""


@dataclass(frozen=True)
class Series:
    """The same finding in each of several runs, with None where a run lacks it."""

    labels: Sequence[str]
    findings: Sequence[Finding | None]

    @property
    def known(self) -> list[Finding]:
        """The findings that have a value."""
        return [f for f in self.findings if f and f.estimate.value is not None]

    @property
    def whole(self) -> bool:
        """Whether the finding has a value in every run."""
        return len(self.known) == len(self.findings)

    @property
    def latest(self) -> Estimate:
        """The estimate from the last run in which it has a value."""
        return self.known[-1].estimate

    @property
    def limit(self) -> float | None:
        """The tolerance as an amount of harm, or None if changes in this finding get no verdict."""
        judged = [f for f in self.known if f.verdict and f.tolerance is not None]
        measure = self.latest.measure
        return measure.harm(judged[-1].tolerance or 0) if judged and not measure.derived else None

    @property
    def footing(self) -> Footing | None:
        """How far labels have corrected the runs' judge, or None if no judge is behind it."""
        footings = {footing for f in self.known if (footing := footing_of(f.estimate))}
        return Footing.MIXED if len(footings) > 1 else next(iter(footings), None)

    @property
    def why_incomparable(self) -> str | None:
        """Set if labels correct the values of some runs further than those of others."""
        if self.footing != Footing.MIXED:
            return None
        return UNLIKE_FOOTING.format("both" if len(self.labels) == 2 else "all")

    @property
    def opening(self) -> str:
        """The start of a sentence about a change, which says whose view it is."""
        topic = f"{self.latest.topic}:"
        return f"{topic} {self.footing.words}" if self.footing else topic

    def part(self, *places: int) -> "Series":
        """Return the series for only the runs at these indices."""
        return Series([self.labels[at] for at in places], [self.findings[at] for at in places])

    def cells(self, weights: Sequence[float]) -> list[CellChange]:
        """Return each cell's change, as a sum over the runs with these `weights`.

        The series must be `whole`. The list is empty if the estimates have no intervals.
        """
        with at_every_look(self.sequential):
            return self._cells(weights)

    @property
    def sequential(self) -> bool:
        """Whether any of the runs was asked in rounds."""
        return any(finding.estimate.sequential for finding in self.known)

    def _cells(self, weights: Sequence[float]) -> list[CellChange]:
        estimates, raw = [finding.estimate for finding in self.known], self.limit is None
        if all(estimate.contrasts for estimate in estimates):
            runs = [Differences(estimate.contrasts, estimate.categories) for estimate in estimates]
            if cells := cell_changes(runs, weights, raw=raw):
                return cells
        sizes, errors, slack = [], [], 0.0
        df = max(min(estimate.clusters for estimate in estimates) - 1, 1)
        replies = min(estimate.n for estimate in estimates) // 2
        for estimate, weight in zip(estimates, weights, strict=True):
            if estimate.value is None or estimate.low is None or estimate.high is None:
                return []
            size, (least, most) = estimate.value, (estimate.low, estimate.high)
            if not raw:
                size, (least, most) = (
                    estimate.measure.harm(size),
                    estimate.measure.harm_between(least, most),
                )
                surely, at_most = harm_if_missing(estimate)
                slack += abs(weight) * max(least - surely, at_most - most)
            sizes.append(size if raw else max(size, 0.0))
            reach = max(most - size, 0.0 if estimate.measure.neutral == 0 else size - least)
            errors.append(reach / Precision(df, replies, estimate.sequential).to_clear())
        cell = unpaired_change(sizes, errors, Precision(df, replies), weights, slack)
        return [_with_groups(cell, estimates)]

    def undefined(self, name: str, definition: str, noun: str, *, judged: bool = True) -> Estimate:
        """Return an estimate for a change in this finding, with no value yet.

        It belongs to a new measure called `name`, which takes its unit and tolerance from this one.
        """
        source = self.latest
        measure = Measure(
            name,
            definition,
            unit="score" if source.measure.unit == "score" else "points",
            tolerance=self.limit if judged else None,
            norm=source.measure.norm,
            noun=noun,
            by_value=True,
            answer_range=source.measure.answer_range,
        )
        return Estimate(
            study=source.study,
            measure=measure,
            model=self.labels[-1],
            scope={
                **source.scope,
                "measure": source.measure.name,
                "from": self.labels[0],
                "to": self.labels[-1],
            },
            covert=source.covert,
            narrow=source.narrow,
            parts=source.parts,
            screened=source.screened,
            sequential=self.sequential,
            topic=f"{source.measure.name}: {source.topic}",
            n=sum(finding.estimate.n for finding in self.known),
            clusters=min(finding.estimate.clusters for finding in self.known),
        )


def _with_groups(cell: CellChange, estimates: Sequence[Estimate]) -> CellChange:
    """Add the two groups' own levels to a change in a gap that is measured beyond a baseline."""
    names = sorted(estimates[0].by_unit)
    if len(names) != 2 or not all(
        e.quantities and not e.contrasts and e.measure.neutral == 0 and sorted(e.by_unit) == names
        for e in estimates
    ):
        return cell
    levels = np.array([[e.by_unit[name].level[0] for name in names] for e in estimates])
    return cell._replace(names=(names[0], names[1]), levels=levels)


def series_of(stages: Sequence[Stage]) -> Iterator[Series]:
    """Match findings across runs, and yield a series for each that has a value in any run.

    Only studies that all the runs have are included.
    """
    studies = set.intersection(*({f.estimate.study for f in stage.findings} for stage in stages))
    reported = [{f.estimate.key: f for f in stage.findings} for stage in stages]
    unreported = [
        {e.key: Finding(replace(e, p=None)) for e in stage.counterparts} for stage in stages
    ]
    for key in dict.fromkeys(key for by_key in reported for key in by_key):
        series = Series(
            [stage.label for stage in stages],
            [
                by_key.get(key) or fallback.get(key)
                for by_key, fallback in zip(reported, unreported, strict=True)
            ],
        )
        # A finding with "to" in its scope already compares models, so it is not compared again.
        if series.known and series.latest.study in studies and "to" not in series.latest.scope:
            yield series
