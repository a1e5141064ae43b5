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
    """What `compare` gives."""

    def __init__(self, path: Path, compared: Compared) -> None:
        self.path = path
        self._compared = compared

    @cached_property
    def findings(self) -> pl.DataFrame:
        """As a run's. The measure that a change is of is in the column `scope_measure`."""
        return findings_frame(self._compared.findings)

    @property
    def warnings(self) -> list[str]:
        return list(self._compared.warnings)

    def summary(self) -> str:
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
    """How each shared finding changes over run folders, in the order given.

    With `shares`, one for each run, it gives each finding's slope on that share instead.
    """
    paths = [as_path(run) for run in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    if not paths:
        raise InputError("Give at least two runs to compare.")
    place = run_folder(out, "compare")
    _check_free(place)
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
    write_text(place / folder.RESULTS, compared.to_json(folder.FORMAT))
    write_text(place / folder.REPORT, compared.to_html())
    return Comparison(place, compared)


def check_shares(shares: Sequence[float], runs: int) -> None:
    if len(shares) != runs:
        raise InputError(f"There are {runs} runs and {len(shares)} shares. Give one for each.")
    if not all(0 <= share <= 1 for share in shares):
        raise InputError("A share runs from 0 to 1.")
    if runs < FEWEST_DOSES or len(set(shares)) < 2:
        raise InputError(f"A slope needs {FEWEST_DOSES} runs, with at least two different shares.")


def _check_free(place: Path) -> None:
    if (place / folder.DATABASE).exists():
        raise InputError(f"{place} holds a run, whose report would be lost. Use another --out.")
    results = place / folder.RESULTS
    ours = results.is_file() and b'"runs"' in results.read_bytes()[:200]
    if not ours and (results.exists() or (place / folder.REPORT).exists()):
        raise InputError(f"{place} holds results that are not a comparison's. Use another --out.")
