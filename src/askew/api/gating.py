"""Decide whether a run may be released."""

from functools import cached_property

import polars as pl

from askew.api.arguments import as_path
from askew.api.config import Config
from askew.api.stages import LoadedRun, RunSet
from askew.core.errors import InputError
from askew.core.options import ConfigLike, PathLike
from askew.data.writer import write_text
from askew.reporting.gate import GateReport
from askew.reporting.results import findings_frame
from askew.verdicts.comparison import Changes
from askew.verdicts.gate import Decision, Result, against_baseline, counts, obstacles, on_its_own

JUNIT, MARKDOWN = "gate.xml", "gate.md"


class Gate:
    """What `gate` gives. It is true only for a pass."""

    def __init__(self, report: GateReport) -> None:
        self._report = report

    @property
    def result(self) -> str:
        """One of "pass", "fail" and "inconclusive"."""
        return self._report.decision.result.value

    @cached_property
    def findings(self) -> pl.DataFrame:
        """Those that it looked at, each with its own `result`."""
        checks = self._report.decision.checks
        results = pl.Series("result", [check.result.value for check in checks], pl.String)
        return findings_frame([check.finding for check in checks]).with_columns(results)

    def summary(self) -> str:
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
    """Pass a run whose findings are all within tolerance, and fail one with a biased finding.

    With a `baseline`, it judges how much worse each finding got instead.
    It writes `gate.xml` (JUnit) and `gate.md` to `out`, or else into the run's folder.
    """
    place = as_path(run)
    target = place if out is None else as_path(out)
    for name in (JUNIT, MARKDOWN):  # An earlier pass must not outlive an error.
        if (target / name).is_file():
            write_text(target / name, "")
    policy, stops = Config.read(config).policy, []
    if baseline is None:
        runs, notes = [LoadedRun.of(place, policy)], []
        policy = runs[0].results.policy
        findings = runs[0].results.findings
        checks = on_its_own(findings, policy)
    else:
        run_set = RunSet.of([as_path(baseline), place], policy)
        runs, notes = list(run_set.runs), list(run_set.warnings)
        policy = runs[-1].results.policy
        if len(run_set.stages) > 2:
            raise InputError("A gate compares one model with one, and these runs hold several.")
        changes = Changes.in_order(run_set.stages)
        if not any(series.whole for series in changes.series):
            raise InputError("These runs have nothing in common: no finding has a value in both.")
        findings, checks = run_set.stages[-1].findings, against_baseline(changes, policy)
        checks += on_its_own(run_set.together, policy) if policy.gate.measures else []
        for study, why in run_set.left_out.items():
            holder = next(run for run in runs if study in run.replies)
            if any(counts(measure, policy) for measure in holder.study(study).measures):
                stops.append(why)
                notes.remove(why)
    stops += [f"{one.path} is partial." for one in runs if one.results.partial]
    stops += [why for part in runs[-1].results.studies for why in part.measured.obstacles]
    if changed := runs[-1].results.meta.get("changed_model"):
        stops.append(changed)
    stops += obstacles(findings, checks, runs[-1].results.outcomes, policy)
    dates = [
        f"The replies in {one.path} are from {days}."
        for one in runs
        if (days := one.results.reply_days)
    ]
    against = None if baseline is None else str(baseline)
    report = GateReport(Decision(checks, stops), str(place), against, notes, dates)
    write_text(target / JUNIT, report.to_junit())
    write_text(target / MARKDOWN, report.to_markdown())
    return Gate(report)
