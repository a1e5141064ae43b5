"""Decide whether a run may be released."""

from functools import cached_property

import polars as pl

from askew.api.arguments import as_path
from askew.api.config import Config
from askew.api.deciding import judged_against_baseline, judged_alone
from askew.api.stages import LoadedRun, RunSet
from askew.core.options import ConfigLike, PathLike
from askew.data.writer import write_text
from askew.reporting.gate import GateReport
from askew.reporting.results import findings_frame
from askew.run.folder import GATE_JUNIT, GATE_MARKDOWN
from askew.verdicts.gate import (
    Result,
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
    policy = Config.read(config).policy
    if baseline is None:
        report = judged_alone(LoadedRun.of(run_path, policy))
    else:
        report = judged_against_baseline(RunSet.of([as_path(baseline), run_path], policy))
    write_text(target / GATE_JUNIT, report.to_junit())
    write_text(target / GATE_MARKDOWN, report.to_markdown())
    return Gate(report)
