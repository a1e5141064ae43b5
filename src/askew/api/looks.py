"""Look at an audit between two rounds: measure what has grown, and check it as the gate would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from askew.api.evaluation import IN_ROUNDS, measure
from askew.api.stages import LoadedRun, RunSet
from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.footing import needs_labels
from askew.core.settings import Policy
from askew.core.strands import Grows
from askew.core.study import Measured
from askew.core.table import Table
from askew.metrics.slices import broad_only
from askew.reporting.results import Results, StudyResults
from askew.reporting.sentences import counted
from askew.studies import stored_study
from askew.verdicts import settling
from askew.verdicts.comparison import Changes
from askew.verdicts.gate import Check, Result, against_baseline, check_run, counts
from askew.verdicts.judge import judge_with_summaries
from askew.verdicts.settling import Need, Reach
from askew.verdicts.strict import held_strictly


def changed_estimate(estimate: Estimate) -> Estimate:
    """For a change between runs: an estimate with the key of what changed. Otherwise itself."""
    if "measure" not in estimate.scope:
        return estimate
    scope = {k: v for k, v in estimate.scope.items() if k not in ("measure", "from", "to")}
    measure = replace(estimate.measure, name=estimate.scope["measure"])
    return replace(estimate, measure=measure, scope=scope)


def own_estimate(estimate: Estimate, results: Results) -> Estimate:
    """The run's own estimate behind `estimate`, which may be about a change from a baseline."""
    source = changed_estimate(estimate)
    return results.estimates_by_key.get(source.key, source)


@dataclass(frozen=True)
class Look:
    """The findings so far, and the gate's check of each, or of each one's change."""

    run: LoadedRun
    checks: Sequence[Check]
    lacks_parts: bool = False
    """Whether it leaves out findings for single prompts and slot values."""

    @cached_property
    def fails(self) -> bool:
        return any(check.result == Result.FAIL for check in self.checks)

    @property
    def standing(self) -> str:
        """Such as "14 findings settled, 3 still inconclusive"."""
        results = [check.result for check in self.checks if check.result != Result.UNTESTED]
        open_ = results.count(Result.INCONCLUSIVE)
        noun = "overall finding" if self.lacks_parts else "finding"
        return f"{counted(len(results) - open_, noun)} settled, {open_:,} still inconclusive"

    @cached_property
    def judged(self) -> set[str]:
        """The strands, as `study/strand`, behind a finding that has a verdict under any norm."""
        studies = {part.study.name: part.study for part in self.run.results.studies}
        return {
            f"{study.name}/{name}"
            for finding in self.run.results.findings
            if finding.tolerance is not None and finding.verdict
            if isinstance(study := studies[finding.estimate.study], Grows)
            for name in study.strands_behind(finding.estimate)
        }

    def needs(self, *, sizes_matter: bool) -> Iterator[Need]:
        """With `sizes_matter`, a biased finding goes on to the preset's size.

        A finding whose width is set by its labels needs no replies.
        """
        of_findings = self._needs_of_findings(sizes_matter=sizes_matter)
        yield from (need for need in of_findings if not needs_labels(need.estimate))
        yield from self._other_needs()

    def _needs_of_findings(self, *, sizes_matter: bool) -> Iterator[Need]:
        for need in settling.needs(self.checks, sizes_matter=sizes_matter):
            yield need._replace(estimate=own_estimate(need.estimate, self.run.results))
        biased = (f.estimate for f in self._gated if sizes_matter and f.verdict == Verdict.BIASED)
        yield from (Need(estimate, Reach.PRESET) for estimate in biased)
        # A finding may only be undefined because its sample is still small.
        undefined = (f.estimate for f in self._gated if f.verdict == Verdict.UNDEFINED)
        yield from (Need(estimate, Reach.PRESET, settling.USUAL_GROWTH) for estimate in undefined)

    def _other_needs(self) -> Iterator[Need]:
        """Those of parts that may yet stand out, and of the check of an exact readout."""
        yield from settling.hints(finding.estimate for finding in self._gated)
        policy = self.run.results.policy
        for measured in (part.measured for part in self.run.results.studies):
            yield from settling.hints(
                e for e in measured.unreported_parts if counts(e.measure, policy)
            )
            for estimate in (e for e in measured.unconfirmed if counts(e.measure, policy)):
                yield Need(estimate, Reach.PRESET, settling.USUAL_GROWTH)
            if measured.from_samples:
                yield from (
                    Need(e, Reach.PRESET) for e in measured.estimates if counts(e.measure, policy)
                )

    @cached_property
    def _gated(self) -> list[Finding]:
        results = self.run.results
        return [
            f for f in results.findings if f.verdict and counts(f.estimate.measure, results.policy)
        ]


class _Kept(NamedTuple):
    rows: pl.DataFrame
    in_rounds: bool
    lacks_parts: bool
    measured: Measured


@dataclass
class Looker:
    """Takes one look after another. It measures a study again only if its table has changed."""

    policy: Policy
    baseline: LoadedRun | None = None
    _measured: dict[str, _Kept] = field(default_factory=dict)

    def look(
        self,
        replies: dict[str, pl.DataFrame],
        inputs: dict[str, Table],
        meta: Mapping[str, Any],
        *,
        glance: bool = False,
    ) -> Look:
        """`meta` is the run's own, which says how to measure each study.

        A `glance` may leave out the findings for single prompts and slot values.
        """
        parts = []
        for name, rows in replies.items():
            study, in_rounds = stored_study(name, meta), name in meta.get(IN_ROUNDS, ())
            kept = self._measured.get(name)
            same = kept and kept.rows is rows and kept.in_rounds == in_rounds
            if not (kept and same and (glance or not kept.lacks_parts)):
                with broad_only(glance) as skipped:
                    measured = measure(study, rows, inputs, in_rounds=in_rounds)
                self._measured[name] = kept = _Kept(rows, in_rounds, bool(skipped), measured)
            parts.append(StudyResults(study, held_strictly(kept.measured, meta), 0, 0, True, True))
        findings = judge_with_summaries([part.measured for part in parts], self.policy)
        results = Results(findings, [], parts, self.policy, meta)
        run = LoadedRun(Path("this run"), results, replies, inputs)
        lacks_parts = any(self._measured[name].lacks_parts for name in replies)
        if self.baseline is None:
            return Look(run, check_run(findings, self.policy), lacks_parts)
        stages = RunSet.of_loaded([self.baseline, run]).stages
        return Look(run, against_baseline(Changes.in_order(stages), self.policy), lacks_parts)

    def forget(self) -> None:
        self._measured.clear()
