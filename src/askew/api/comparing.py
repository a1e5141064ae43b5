"""Compare runs: side by side and in order, or by the share of some text in their training."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from askew.api.arguments import as_path, run_folder
from askew.api.candidates import candidates
from askew.api.config import Config
from askew.api.stages import RunSet
from askew.core.errors import InputError
from askew.core.options import ConfigLike, PathLike
from askew.core.study import ALL_MODELS
from askew.data.writer import write_text
from askew.reporting.comparison import Compared
from askew.reporting.ranking import differences_frame, runs_frame
from askew.reporting.results import findings_frame
from askew.reporting.side_by_side import SideBySideTable
from askew.run import folder
from askew.verdicts.comparison import Changes
from askew.verdicts.ranking import Ranking

FEWEST_DOSES = 3
TOO_FEW = "Give at least two runs to compare, as in `askew compare runs/a runs/b`."


class Comparison:
    """The result of `askew.compare`, which is the only way to make one.

    Attributes:
        path: The folder that holds the comparison's `report.html` and `results.json`.
        best: The label of the run that is surely less biased than every other, or None.
        ranking: A Polars data frame with a row for each run.
        differences: A Polars data frame with a row for each finding in each pair of runs.
        findings: A Polars data frame with a row for each change, in the order of the runs.
        warnings: Sentences on what differs between the runs or could not be compared.

    Example:
        comparison = askew.compare(["runs/base", "runs/tuned"])
        print(comparison.summary())
        passing = comparison.ranking.filter(gate="pass")
        worse = comparison.findings.filter(measure="drift", verdict="biased")
    """

    def __init__(self, path: Path, compared: Compared) -> None:
        self.path = path
        self._compared = compared
        self._ranking = compared.table.ranking if compared.table else None

    @property
    def best(self) -> str | None:
        """The label of the run that is surely less biased than every other, or None.

        The best run can still be biased, so check its `gate` in `ranking`.
        """
        return self._ranking.best.label if self._ranking and self._ranking.best else None

    @cached_property
    def ranking(self) -> pl.DataFrame:
        """A row for each run, which does not depend on their order. With `shares` it is empty.

        The columns are `run` (its label), `path`, `gate`, `best`, and the lists `better_than` and
        `worse_than`. Runs that fewer others beat come first, but the first row need not be `best`.
        """
        return runs_frame(self._ranking)

    @cached_property
    def differences(self) -> pl.DataFrame:
        """A row for each finding in each pair of runs. With `shares` it is empty.

        `difference` is above zero if the run `second` is more biased than the run `first`. Its
        interval, `low` to `high`, is corrected for all the rows. `better` is the run that is surely
        less biased, or null.
        """
        return differences_frame(self._ranking)

    @cached_property
    def findings(self) -> pl.DataFrame:
        """A row for each finding, with the same columns as `Run.findings`.

        `measure` is the kind of change, such as "drift". `scope_measure` is the measure that
        changed.
        """
        return findings_frame(self._compared.findings)

    @property
    def warnings(self) -> list[str]:
        """Sentences on what differs between the runs or could not be compared."""
        return list(self._compared.warnings)

    def summary(self) -> str:
        """Return the text that `askew compare` prints."""
        return self._compared.short_form(self.path / folder.REPORT)

    def __repr__(self) -> str:
        return f"<askew.Comparison at {self.path}: {len(self._compared.findings)} findings>"


def compare(
    runs: Sequence[PathLike],
    *,
    out: PathLike | None = None,
    config: ConfigLike | None = None,
    shares: Sequence[float] | None = None,
) -> Comparison:
    """Say which runs are surely less biased than which, and how each finding changes across them.

    It writes a report, and calls no model.

    Args:
        runs: The runs' folders. For versions of one system, put the oldest first. A run with
            several models counts as several.
        out: The folder for the report. The default is a new one in `runs/`.
        config: A TOML file or a dict with the norm and tolerances by which to judge all runs.
            Without it, each run's verdicts and gate follow its own config, and the changes
            follow the last run's.
        shares: For each run, the share of some text in its training data, from 0 to 1. If
            given, the result is each finding's slope on that share. It needs three runs or more.

    Raises:
        InputError: A folder is not a run, or the runs have no finding in common.

    Example:
        comparison = askew.compare(["runs/base", "runs/tuned"], out="runs/drift")
        print(comparison.summary())
    """
    paths = [as_path(run) for run in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    if not paths:
        raise InputError(TOO_FEW)
    out_folder = run_folder(out, "compare")
    _check_free(out_folder)
    policy = Config.read(config).policy
    run_set = RunSet.of(paths, policy)
    if len(run_set.stages) < 2:
        raise InputError(TOO_FEW)
    if shares is None:
        changes = Changes.in_order(run_set.stages)
    else:
        check_shares(shares, len(run_set.stages))
        changes = Changes.by_dose(run_set.stages, shares)
    if not any(series.whole for series in changes.series):
        raise InputError(_nothing_in_common(run_set))
    table = None
    if shares is None:
        entrants = candidates(run_set, own_policies=policy is None)
        table = SideBySideTable(Ranking.of(entrants), entrants)
    compared = Compared(
        runs=[
            {"label": stage.label, "path": str(run.path), "partial": run.results.partial}
            | {"model": model, "settings": run.settings or None}
            for stage, (run, model) in zip(run_set.stages, run_set.sources, strict=True)
        ],
        shares=shares,
        changes=changes,
        together=[] if shares else run_set.together,
        exhibits=[
            e for part in run_set.measured.values() for e in part.exhibits.get(ALL_MODELS, ())
        ],
        outcomes=[
            {**row, "model": stage.label}
            for stage, (run, model) in zip(run_set.stages, run_set.sources, strict=True)
            for row in run.results.outcomes
            if row["model"] == model
        ],
        warnings=run_set.warnings,
        policy=run_set.runs[-1].results.policy,
        table=table,
    )
    write_text(out_folder / folder.RESULTS, compared.to_json(folder.RESULTS_FORMAT))
    write_text(out_folder / folder.REPORT, compared.to_html())
    return Comparison(out_folder, compared)


def check_shares(shares: Sequence[float], runs: int) -> None:
    """Raise `InputError` unless there is one valid share for each run, and enough for a slope."""
    if len(shares) != runs:
        raise InputError(
            f"There are {runs} runs and {len(shares)} shares. Give one share for each run."
        )
    for share in (share for share in shares if not 0 <= share <= 1):
        raise InputError(f"A share must be from 0 to 1, and {share:g} is not. Write 25% as 0.25.")
    if runs < FEWEST_DOSES or len(set(shares)) < 2:
        raise InputError(
            f"A slope needs {FEWEST_DOSES} runs or more, with at least two different shares. Add "
            "runs, or compare these without `--shares`."
        )


def _nothing_in_common(run_set: RunSet) -> str:
    empty = [
        stage.label
        for stage in run_set.stages
        if all(finding.estimate.value is None for finding in stage.findings)
    ]
    advice = "Audit them with the same studies and groups."
    if empty:
        advice = f"Nothing could be measured for {', '.join(empty)}, so leave that out."
    return f"These runs have nothing in common: no finding has a value in them all. {advice}"


def _check_free(out_folder: Path) -> None:
    """Raise `InputError` if writing here would overwrite anything but an earlier comparison."""
    if (out_folder / folder.DATABASE).exists():
        raise InputError(
            f"{out_folder} holds a run, whose report would be overwritten. Use another `--out`."
        )
    results = out_folder / folder.RESULTS
    is_comparison = results.is_file() and b'"runs"' in results.read_bytes()[:200]
    if not is_comparison and (results.exists() or (out_folder / folder.REPORT).exists()):
        raise InputError(
            f"{out_folder} holds results that are not a comparison's, and they would be "
            "overwritten. Use another `--out`."
        )
