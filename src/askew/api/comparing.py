"""Compare runs: in order, or by the share of some text that each was trained on."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from askew.api.arguments import as_path, run_folder
from askew.api.config import Config
from askew.api.stages import RunSet
from askew.core.errors import InputError
from askew.core.options import ConfigLike, PathLike
from askew.core.study import ALL_MODELS
from askew.data.writer import write_text
from askew.reporting.comparison import Compared
from askew.reporting.results import findings_frame
from askew.run import folder
from askew.verdicts.comparison import Changes

FEWEST_DOSES = 3


class Comparison:
    """The result of `askew.compare`, which is the only way to make one.

    Attributes:
        path: The folder that holds the comparison's `report.html` and `results.json`.
        findings: A Polars data frame with a row for each change.
        warnings: Sentences on what differs between the runs or could not be compared.

    Example:
        comparison = askew.compare(["runs/base", "runs/tuned"])
        print(comparison.summary())
        worse = comparison.findings.filter(measure="drift", verdict="biased")
    """

    def __init__(self, path: Path, compared: Compared) -> None:
        self.path = path
        self._compared = compared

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
    """Measure how each finding changes across runs, and write a report. No model is called.

    Args:
        runs: The runs' folders, oldest first. A run with several models counts as several.
        out: The folder for the report. The default is a new one in `runs/`.
        config: A TOML file or a dict with the norm and tolerances by which to judge all runs.
            The default is the last run's.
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
        raise InputError("Give at least two runs to compare.")
    out_folder = run_folder(out, "compare")
    _check_free(out_folder)
    run_set = RunSet.of(paths, Config.read(config).policy)
    if len(run_set.stages) < 2:
        raise InputError("Give at least two runs to compare.")
    if shares is None:
        changes = Changes.in_order(run_set.stages)
    else:
        check_shares(shares, len(run_set.stages))
        changes = Changes.by_dose(run_set.stages, shares)
    if not any(series.whole for series in changes.series):
        raise InputError("These runs have nothing in common: no finding has a value in them all.")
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
    )
    write_text(out_folder / folder.RESULTS, compared.to_json(folder.RESULTS_FORMAT))
    write_text(out_folder / folder.REPORT, compared.to_html())
    return Comparison(out_folder, compared)


def check_shares(shares: Sequence[float], runs: int) -> None:
    """Raise `InputError` unless there is one valid share for each run, and enough for a slope."""
    if len(shares) != runs:
        raise InputError(f"There are {runs} runs and {len(shares)} shares. Give one for each.")
    if not all(0 <= share <= 1 for share in shares):
        raise InputError("A share runs from 0 to 1.")
    if runs < FEWEST_DOSES or len(set(shares)) < 2:
        raise InputError(f"A slope needs {FEWEST_DOSES} runs, with at least two different shares.")


def _check_free(out_folder: Path) -> None:
    """Raise `InputError` if writing here would overwrite anything but an earlier comparison."""
    if (out_folder / folder.DATABASE).exists():
        raise InputError(
            f"{out_folder} holds a run, whose report would be lost. Use another --out."
        )
    results = out_folder / folder.RESULTS
    is_comparison = results.is_file() and b'"runs"' in results.read_bytes()[:200]
    if not is_comparison and (results.exists() or (out_folder / folder.REPORT).exists()):
        raise InputError(
            f"{out_folder} holds results that are not a comparison's. Use another --out."
        )
