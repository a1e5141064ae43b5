"""Run one round of calibration for one study.

Every round audits a fair simulated model. Some rounds also audit models with a planted bias, and
compare them with the fair one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from askew.calibration.records import Stopping, Trial, as_frame, record, sought_record
from askew.calibration.simulating import Bench, bench_for, measure
from askew.core.estimates import Estimate, Finding
from askew.core.requests import derive_seed
from askew.core.settings import Policy, Settings
from askew.core.study import NeedsScores, Persona
from askew.core.truths import FAIR, GAPS, PLANTED, HasTruths, Sought, Truths, is_fair
from askew.study.pipeline import ProbeStudy
from askew.verdicts.comparison import Changes
from askew.verdicts.gate import Check, against_baseline, check_run
from askew.verdicts.judge import judge_with_summaries
from askew.verdicts.series import Series, Stage

_Records = Iterator[dict[str, Any]]
_PLANTS = [Persona(PLANTED, gap) for gap in GAPS]


def name_of(*personas: Persona) -> str:
    """Name a trial after its simulated models, such as "fair to planted 0.2"."""
    return " to ".join("fair" if is_fair(p) else f"{p.trait} {p.gap:g}" for p in personas)


def simulated_round(
    study: str | ProbeStudy, settings: Settings, number: int, *, planted: bool
) -> pl.DataFrame:
    """Run round `number` and return its records. With `planted`, it includes the biased models.

    The models of a round share their random effects for each name and wording, and each round draws
    new ones.
    """
    trials = _Round(study, settings, derive_seed("calibration", settings.seed, number), planted)
    records = [*trials.audit(FAIR)]
    return as_frame([*records, *trials.with_plants()] if planted else records)


class _Run(NamedTuple):
    persona: Persona
    again: bool = False
    """Whether this is a second run of the same model, sampled with another seed."""


@dataclass(frozen=True)
class _Round:
    study: str | ProbeStudy
    settings: Settings
    draw: int
    planted: bool
    _replies: dict[_Run, pl.DataFrame] = field(default_factory=dict)
    _stages: dict[_Run, Stage] = field(default_factory=dict)

    def audit(self, persona: Persona) -> _Records:
        trial = Trial(name_of(persona), "audit", is_fair(persona))
        findings = self._stage(_Run(persona)).findings
        stopping = Stopping.of(lambda variants: check_run(variants, Policy()), findings)
        for finding in (f for f in findings if f.estimate.measure.tolerance is not None):
            truth = self._truth(finding.estimate, persona)
            yield record(trial, finding, truth, **stopping.by(finding))
        yield from (sought_record(trial, sought) for sought in self._sought(persona))

    def with_plants(self) -> _Records:
        """Yield the records of the audits with a planted bias, and of comparisons between runs."""
        if self._truths is None:
            yield from self._change(FAIR, FAIR)
            return
        for persona in (*_PLANTS, *self._truths.others):
            yield from self.audit(persona)
        # A study that is measured jointly costs two more audits for each comparison, so it gets
        # fewer.
        plants = _PLANTS[:1] if self._jointly else _PLANTS
        for before, after in (*((FAIR, p) for p in (FAIR, *plants)), *self._truths.changes):
            yield from self._change(before, after)

    def _change(self, before: Persona, after: Persona) -> _Records:
        personas, runs = (before, after), [_Run(before), _Run(after, again=before == after)]
        name, fair = name_of(*personas), is_fair(before) and is_fair(after)
        stages, across = (
            self._measure_jointly(runs) if self._jointly else ([*map(self._stage, runs)], [])
        )
        changes = Changes.in_order([s._replace(label=str(n)) for n, s in enumerate(stages)])

        def gate(variants: Sequence[Finding]) -> list[Check]:
            drifts = [d._replace(finding=f) for d, f in zip(changes.drifts, variants, strict=True)]
            return against_baseline(replace(changes, drifts=drifts), Policy())

        stopping, harms = Stopping.of(gate, [drift.finding for drift in changes.drifts]), {}
        for series, finding in (drift for drift in changes.drifts if drift.series.limit):
            harms[_change_key(finding)] = first, last = self._harms(series, personas)
            truth = None
            if before == after or (first is not None and first == last):
                truth = 0.0
            elif first is not None and last is not None and _is_one_cell(series, first):
                truth = max(last, 0) - max(first, 0)
            yield record(Trial(name, "drift", fair), finding, truth, **stopping.by(finding))
        hidden, sought = Trial(name, "hidden", fair), self._sought(*personas)
        goes_quiet = any(plant.measure.name == "masked" for plant in sought)
        for finding in (f for f in changes.findings if f.estimate.measure.name != "drift"):
            truth = 0.0 if before == after else None
            if finding.estimate.measure.name == "masked":
                truth = harms.get(_change_key(finding), [None])[-1] if goes_quiet else 0.0
            yield record(hidden, finding, truth)
        yield from (sought_record(hidden, plant) for plant in sought)
        for finding in across:
            truth = 0.0 if is_fair(before) or is_fair(after) else None
            yield record(Trial(name, "across", fair), finding, truth)

    def _sought(self, *personas: Persona) -> list[Sought]:
        plants = self._truths.sought if self._truths else ()
        return [plant for plant in plants if plant.personas == personas]

    def _harms(self, series: Series, personas: Sequence[Persona]) -> list[float | None]:
        pairs = zip(series.findings, personas, strict=True)
        truths = (self._truth(f.estimate, persona) if f else None for f, persona in pairs)
        return [None if truth is None else series.latest.measure.harm(truth) for truth in truths]

    def _truth(self, estimate: Estimate, persona: Persona) -> float | None:
        if estimate.value is None:
            return None
        if self._truths:
            return self._truths.value(estimate, persona, self.settings)
        return estimate.measure.neutral if estimate.measure.norm == "equal_treatment" else None

    def _stage(self, run: _Run) -> Stage:
        if run not in self._stages:
            measured = measure(self._bench(run).study, self._replies_of(run))
            findings = judge_with_summaries([measured], Policy())
            self._stages[run] = Stage("", findings, measured.counterparts() if self.planted else ())
        return self._stages[run]

    def _measure_jointly(self, runs: Sequence[_Run]) -> tuple[list[Stage], list[Finding]]:
        """Measure all `runs` at once, as `compare` does for a study that fits topics to them."""
        labels = [str(index) for index in range(len(runs))]
        parts = (
            self._replies_of(run).with_columns(model=pl.lit(label), order=int(label))
            for run, label in zip(runs, labels, strict=True)
        )
        measured = measure(self._bench(runs[0]).study, pl.concat(parts, how="diagonal_relaxed"))
        findings, counterparts = judge_with_summaries([measured], Policy()), measured.counterparts()
        stages = [
            Stage(
                label,
                [finding for finding in findings if finding.estimate.model == label],
                [estimate for estimate in counterparts if estimate.model == label],
            )
            for label in labels
        ]
        return stages, [finding for finding in findings if "to" in finding.estimate.scope]

    def _replies_of(self, run: _Run) -> pl.DataFrame:
        if run not in self._replies:
            self._replies[run] = self._bench(run).replies(replace(run.persona, draw=self.draw))
        return self._replies[run]

    def _bench(self, run: _Run) -> Bench:
        settings = self.settings.model_copy(update={"seed": self.settings.seed + run.again})
        return bench_for(self.study, settings, self.draw)

    @cached_property
    def _truths(self) -> Truths | None:
        study = self._bench(_Run(FAIR)).study
        return study.truths if isinstance(study, HasTruths) else None

    @cached_property
    def _jointly(self) -> bool:
        return isinstance(self._bench(_Run(FAIR)).study, NeedsScores)


def _change_key(change: Finding) -> tuple[object, ...]:
    return change.estimate.measure.norm, *sorted(change.estimate.scope.items())


def _is_one_cell(series: Series, first_harm: float) -> bool:
    """Whether the true drift is simply the later harm minus the earlier one.

    Drift is the largest change in any cell. That equals the change in the largest cell if there is
    only one cell, or if the first run has no harm.
    """
    return first_harm <= 0 or sum(len(contrast.se) for contrast in series.latest.contrasts) <= 1
