"""The result of a fix: its object in Python, its `results.json` and its terminal summary."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from askew.data.writer import write_text
from askew.remedies.fix.outcome import MEANINGS, Outcome, Tried
from askew.remedies.fix.report import to_html
from askew.reporting.plain_text import as_text
from askew.reporting.results import as_json, record
from askew.reporting.sentences import model_label, sentence
from askew.reporting.steps import Step, step_lines
from askew.run import folder

FINDINGS_SHOWN, REASONS_SHOWN, WARNINGS_SHOWN = 2, 2, 3
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("remedy", "status", "run", "artifact"), pl.String),
    **dict.fromkeys(("bias_removed", "ability_kept"), pl.Float64),
    "reasons": pl.List(pl.String),
}


class Fix:
    """The result of `askew.fix`. It is truthy if a remedy has the status `fixed`.

    Attributes:
        path: The folder that holds `report.html`, `results.json`, the saved remedies and their
            audits.

    Example:
        result = askew.fix(screener, "decisions", out="runs/fix")
        if result:
            print(result.path / result.remedies["artifact"][0])
    """

    def __init__(self, path: Path, outcome: Outcome, step: Step) -> None:
        self.path = path
        self._outcome = outcome
        self._step = step

    @cached_property
    def remedies(self) -> pl.DataFrame:
        """A table with a row for each remedy that was tried, best first.

        Its columns are `remedy`, `status`, `run`, `artifact`, `bias_removed`, `ability_kept` and
        `reasons`. `artifact` is the saved remedy and `run` is its audit, both relative to `path`.
        """
        records = [_record(tried, self.path) for tried in self._outcome.best_first]
        return pl.DataFrame([{name: r[name] for name in _COLUMNS} for r in records], _COLUMNS)

    @property
    def partial(self) -> bool:
        """Whether the fix stopped before every remedy had been tested."""
        return bool(self._outcome.stopped)

    def summary(self) -> str:
        """Return the text that `askew fix` prints."""
        outcome = self._outcome
        lines = [f"{model_label(outcome.model)}, {outcome.study}: {outcome.headline}"]
        lines.append(f"  {outcome.decision}")
        if outcome.biased:
            lines += ["", f"  {outcome.count_of_findings()}"]
            lines += [f"    {sentence(finding)}" for finding in outcome.biased[:FINDINGS_SHOWN]]
        lines += ["", f"  {outcome.split}"] if outcome.tried else []
        for tried in outcome.best_first:
            lines += ["", f"  {tried.remedy}: {tried.status}. {MEANINGS[tried.status]}"]
            lines += [f"    {reason}" for reason in tried.assessment.reasons[:REASONS_SHOWN]]
        lines.append("")
        lines += [f"Not tried: {remedy}. {why}" for remedy, why in outcome.not_tried.items()]
        lines += [f"Warning: {warning}" for warning in [*outcome.warnings()][:WARNINGS_SHOWN]]
        lines += [tried.use for tried in outcome.fixes[:1]]
        lines += [outcome.stopped] if outcome.stopped else []
        lines.append(f"Report: {self.path / folder.REPORT}")
        return as_text([*lines, *step_lines([self._step])])

    def __bool__(self) -> bool:
        return bool(self._outcome.fixes)

    def __repr__(self) -> str:
        statuses = (f"{tried.remedy} {tried.status}" for tried in self._outcome.best_first)
        return f"<askew.Fix at {self.path}: {', '.join(statuses) or 'no remedy tried'}>"


def publish(outcome: Outcome, place: Path, step: Step) -> Fix:
    content = {
        "format": folder.RESULTS_FORMAT,
        "partial": bool(outcome.stopped),
        "model": outcome.model,
        "study": outcome.study,
        "held_out": list(outcome.held_out),
        "before": {half: _relative(run.path, place) for half, run in outcome.baselines.items()},
        "findings": [record(finding) for finding in outcome.biased],
        "remedies": [_record(tried, place) for tried in outcome.best_first],
        "not_tried": outcome.not_tried,
        "warnings": list(outcome.warnings()),
    }
    write_text(place / folder.RESULTS, as_json(content))
    write_text(place / folder.REPORT, to_html(outcome, place, step))
    return Fix(place, outcome, step)


def _record(tried: Tried, place: Path) -> dict[str, Any]:
    result = tried.assessment
    return {
        "remedy": tried.remedy,
        "status": tried.status.value,
        "run": _relative(tried.run, place),
        "artifact": _relative(tried.applied.artifact, place),
        "fitting_items_run": tried.fitting_items_run and _relative(tried.fitting_items_run, place),
        "method": tried.applied.how,
        "reasons": list(result.reasons),
        "bias_removed": result.changes.bias_removed,
        "ability_kept": result.ability_kept,
        "ability": [asdict(check) for check in result.checks],
        "findings": [
            {
                "before": record(target.before),
                "after": target.after and record(target.after),
                "cleared": target.cleared,
            }
            for target in result.changes.targets
        ],
    }


def _relative(path: Path, place: Path) -> str:
    return path.relative_to(place).as_posix()
