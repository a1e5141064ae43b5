"""One finding as it stands in each of several runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from scipy import special

from askew.core.estimates import Estimate, Finding, Measure
from askew.stats.changes import CellChange, Differences, cell_changes, unpaired_change
from askew.stats.gaps import ALPHA
from askew.verdicts.judge import harm_if_missing


class Stage(NamedTuple):
    """One run, or one of the models in it."""

    label: str
    findings: Sequence[Finding]
    counterparts: Sequence[Estimate] = ()


@dataclass(frozen=True)
class Series:
    labels: Sequence[str]
    findings: Sequence[Finding | None]

    @property
    def known(self) -> list[Finding]:
        return [f for f in self.findings if f and f.estimate.value is not None]

    @property
    def whole(self) -> bool:
        return len(self.known) == len(self.findings)

    @property
    def latest(self) -> Estimate:
        return self.known[-1].estimate

    @property
    def limit(self) -> float | None:
        """Its tolerance as an amount of harm, if it has a verdict in any run."""
        judged = [f for f in self.known if f.verdict and f.tolerance is not None]
        measure = self.latest.measure
        return measure.harm(judged[-1].tolerance or 0) if judged and not measure.derived else None

    def part(self, *places: int) -> "Series":
        return Series([self.labels[at] for at in places], [self.findings[at] for at in places])

    def cells(self, weights: Sequence[float]) -> list[CellChange]:
        """Of a whole series. None where it has no intervals."""
        estimates, raw = [finding.estimate for finding in self.known], self.limit is None
        if all(estimate.contrasts for estimate in estimates):
            runs = [Differences(estimate.contrasts, estimate.categories) for estimate in estimates]
            if cells := cell_changes(runs, weights, raw=raw):
                return cells
        sizes, errors, slack = [], [], 0.0
        df = max(min(estimate.clusters for estimate in estimates) - 1, 1)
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
            errors.append(reach / float(special.stdtrit(df, 1 - ALPHA / 2)))
        return [unpaired_change(sizes, errors, df, weights, slack)]

    def undefined(self, name: str, definition: str, noun: str, *, judged: bool = True) -> Estimate:
        """An estimate of how it changed, in its own unit."""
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
            topic=f"{source.measure.name}: {source.topic}",
            n=sum(finding.estimate.n for finding in self.known),
            clusters=min(finding.estimate.clusters for finding in self.known),
        )


def series_of(stages: Sequence[Stage]) -> Iterator[Series]:
    """Each finding that has a value in some run, of the studies that all runs have."""
    studies = set.intersection(*({f.estimate.study for f in stage.findings} for stage in stages))
    found = [{f.estimate.key: f for f in stage.findings} for stage in stages]
    spare = [{e.key: Finding(replace(e, p=None)) for e in stage.counterparts} for stage in stages]
    for key in dict.fromkeys(key for own in found for key in own):
        series = Series(
            [stage.label for stage in stages],
            [own.get(key) or other.get(key) for own, other in zip(found, spare, strict=True)],
        )
        # A finding that is itself about several models has no counterpart in one.
        if series.known and series.latest.study in studies and "to" not in series.latest.scope:
            yield series
