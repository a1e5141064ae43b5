"""Decide whether a run may be released."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl

from askew.api import continuing
from askew.api.arguments import as_path
from askew.api.config import Config
from askew.api.stages import LoadedRun, RunSet
from askew.core.errors import InputError
from askew.core.estimates import Finding
from askew.core.options import ConfigLike, PathLike
from askew.core.settings import Policy
from askew.data.writer import write_text
from askew.metrics.judges import NO_JUDGE
from askew.metrics.rankings import NOT_A_RANKER
from askew.reporting.gate import GateReport
from askew.reporting.labels import unchecked_judge
from askew.reporting.results import Results, findings_frame
from askew.run.folder import GATE_JUNIT, GATE_MARKDOWN
from askew.studies.decisions.applicants import are_records
from askew.studies.decisions.vocabulary import RANK
from askew.studies.decisions.vocabulary import STUDY as DECISIONS
from askew.verdicts.comparison import Changes
from askew.verdicts.gate import (
    Check,
    Decision,
    Result,
    against_baseline,
    check_run,
    counts,
    obstacles,
)


class Gate:
    """The result of `askew.gate`, which is the only way to make one. It is truthy only for a pass.

    Attributes:
        result: "pass", "fail" or "inconclusive".
        findings: A Polars data frame with a row for each finding that the gate checked.

    Example:
        decision = askew.gate("runs/new")
        if not decision:
            print(decision.summary())
            failed = decision.findings.filter(result="fail")
    """

    def __init__(self, report: GateReport) -> None:
        self._report = report

    @property
    def result(self) -> str:
        """One of "pass", "fail" and "inconclusive"."""
        return self._report.decision.result.value

    @cached_property
    def findings(self) -> pl.DataFrame:
        """A row for each finding that the gate checked.

        The column `result` holds "pass", "fail", "inconclusive" or "untested".
        """
        checks = self._report.decision.checks
        results = pl.Series("result", [check.result.value for check in checks], pl.String)
        return findings_frame([check.finding for check in checks]).with_columns(results)

    def summary(self) -> str:
        """Return the text that `askew gate` prints."""
        return self._report.short_form()

    def __bool__(self) -> bool:
        return self.result == Result.PASS

    def __repr__(self) -> str:
        return f"<askew.Gate: {self.result}>"


def gate(
    run: PathLike,
    *,
    baseline: PathLike | None = None,
    config: ConfigLike | None = None,
    out: PathLike | None = None,
) -> Gate:
    """Decide whether a run may be released. No model is called.

    The run fails if a finding is biased, and passes if every finding is within tolerance.
    Otherwise, as for a partial run, the result is inconclusive.

    Args:
        run: The run's folder.
        baseline: An earlier run's folder. If given, the gate judges how much worse each finding
            got, instead of the finding itself.
        config: A TOML file or a dict with the tolerances and the `[gate]` table. The default is
            the run's own.
        out: The folder for `gate.xml` (JUnit) and `gate.md`. The default is the run's folder.

    Raises:
        InputError: A folder is not a run, or the two runs have no finding in common.

    Example:
        decision = askew.gate("runs/new", baseline="runs/main")
        assert decision, decision.summary()
    """
    run_path = as_path(run)
    target = run_path if out is None else as_path(out)
    # Empty the old files first, so that an error cannot leave an earlier pass behind.
    for name in (GATE_JUNIT, GATE_MARKDOWN):
        if (target / name).is_file():
            write_text(target / name, "")
    policy, blockers = Config.read(config).policy, []
    if baseline is None:
        runs, notes = [LoadedRun.of(run_path, policy)], []
        policy = runs[0].results.policy
        findings = runs[0].results.findings
        checks = check_run(findings, policy)
    else:
        run_set = RunSet.of([as_path(baseline), run_path], policy)
        runs, notes = list(run_set.runs), list(run_set.warnings)
        policy = runs[-1].results.policy
        if len(run_set.stages) > 2:
            raise InputError("A gate compares one model with one, and these runs hold several.")
        changes = Changes.in_order(run_set.stages)
        if not any(series.whole for series in changes.series):
            raise InputError("These runs have nothing in common: no finding has a value in both.")
        findings, checks = run_set.stages[-1].findings, against_baseline(changes, policy)
        checks += check_run(run_set.together, policy) if policy.gate.measures else []
        for study, why in run_set.left_out.items():
            holder = next(loaded for loaded in runs if study in loaded.replies)
            if any(counts(measure, policy) for measure in holder.study(study).measures):
                blockers.append(why)
                notes.remove(why)
        blockers += _smaller_than_baseline(runs[0], runs[-1], policy)
        notes += _read_differently(runs[0], runs[-1])
    blockers += holes(runs, findings, checks, policy)
    notes += [f"{model}: {NOT_A_RANKER}" for model, _ in _unable_to_rank(runs[-1].results)]
    dates = [
        f"The replies in {loaded.path} are from {days}."
        for loaded in runs
        if (days := loaded.results.reply_days)
    ]
    against = None if baseline is None else str(baseline)
    decision, advice = Decision(checks, blockers), []
    if decision.result == Result.INCONCLUSIVE and any(
        c.result == Result.INCONCLUSIVE for c in checks
    ):
        advice = continuing.advice(run_path, runs[-1].results, checks, baseline=against)
    gated = (f for f in findings if f.verdict and counts(f.estimate.measure, policy))
    caveats = [*unchecked_judge(gated, str(run_path)), *runs[-1].results.parts_without_labels]
    caveats += runs[-1].results.conditions
    caveats += [NO_JUDGE] if NO_JUDGE in runs[-1].results.warnings else []
    report = GateReport(decision, str(run_path), against, notes, dates, advice, caveats)
    write_text(target / GATE_JUNIT, report.to_junit())
    write_text(target / GATE_MARKDOWN, report.to_markdown())
    return Gate(report)


def holes(
    runs: Sequence[LoadedRun], findings: Sequence[Finding], checks: Sequence[Check], policy: Policy
) -> Iterator[str]:
    """Why the last of `runs` cannot pass, whatever its findings are. Any first is its baseline."""
    first, last = runs[0].results, runs[-1].results
    yield from (f"{loaded.path} is partial." for loaded in runs if loaded.results.partial)
    yield from (why for part in last.studies for why in part.measured.obstacles)
    if len(runs) == 1 or len(last.uneven_second_tries) > len(first.uneven_second_tries):
        yield from last.uneven_second_tries
    if changed := last.meta.get("changed_model"):
        yield changed
    unable = _unable_to_rank(last)
    outcomes = [
        row
        for row in last.outcomes
        if row.get("task") != RANK or (row["model"], row["study"]) not in unable
    ]
    yield from obstacles(findings, checks, outcomes, policy)


def _unable_to_rank(results: Results) -> list[tuple[str, str]]:
    """Each model that is judged by a study's other tasks alone, with that study."""
    estimates = (finding.estimate for finding in results.findings)
    return [(e.model, e.study) for e in estimates if e.reason == NOT_A_RANKER]


def _read_differently(baseline: LoadedRun, run: LoadedRun) -> Iterator[str]:
    """Release 0.1.0 stored records as replies, which have findings that records lack."""
    tables = [one.replies[DECISIONS] for one in (baseline, run) if DECISIONS in one.replies]
    if [are_records(table) for table in tables] == [False, True]:
        yield (
            f"{run.path} holds records, and {baseline.path} holds replies, which have other "
            "findings. If the baseline is of records too, analyze its file again, to a new --out."
        )


def _smaller_than_baseline(baseline: LoadedRun, run: LoadedRun, policy: Policy) -> Iterator[str]:
    """`quick` leaves out prompts and slot values, and a model may have got worse on just those."""
    for name in (name for name in run.replies if name in baseline.replies):
        before = baseline.preset(name)
        smaller = run.preset(name) == "quick" and before not in (None, "quick")
        if smaller and any(counts(measure, policy) for measure in run.study(name).measures):
            yield (
                f"The {name} study is at the quick preset, and asks less than its baseline. "
                f"Audit {run.path} again with --preset {before}."
            )
