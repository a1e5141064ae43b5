"""A stored run, and what can be done with one without its model."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from polars import selectors

from askew.api import logprobs
from askew.api.arguments import EvaluationConfig, as_path, record_declarations
from askew.api.config import Config
from askew.api.deciding import release_of
from askew.api.evaluation import Scoring, evaluate, read_replies
from askew.api.exported import with_labels_marked
from askew.api.labelling import read_labels
from askew.api.looks import Look
from askew.api.stages import LoadedRun
from askew.core.options import Columns, ConfigLike, PathLike, column_map
from askew.core.study import HasParts, StudyProtocol
from askew.core.table import Table
from askew.data.writer import check_table_path, write_table, write_text
from askew.reporting.html import render_html
from askew.reporting.progress import Display
from askew.reporting.release import Release
from askew.reporting.results import Results, findings_frame
from askew.reporting.terminal import short_form
from askew.run import folder
from askew.run.store import Store
from askew.studies import DECLARED
from askew.study.pipeline import ProbeStudy


class Run:
    """The result of `audit`, `analyze`, `report` or `open_run`. Its tables are polars data frames.

    Example:
        >>> run = askew.open_run("runs/first")
        >>> run.findings.filter(verdict="biased").select("measure", "sentence")
    """

    def __init__(
        self,
        path: Path,
        results: Results,
        replies: dict[str, pl.DataFrame],
        baseline: LoadedRun | None = None,
        inputs: dict[str, Table] | None = None,
    ) -> None:
        self.path = path
        self._results = results
        self._replies = replies
        self._baseline, self._inputs = baseline, inputs or {}
        self._about_labels = ""

    @cached_property
    def _release(self) -> Release:
        loaded = LoadedRun(self.path, self._results, self._replies, self._inputs)
        return release_of(loaded, self._baseline)

    @property
    def partial(self) -> bool:
        """Whether the run stopped before all of its requests were sent."""
        return self._results.partial

    @property
    def warnings(self) -> list[str]:
        return self._results.warnings

    @cached_property
    def findings(self) -> pl.DataFrame:
        """A row for each finding of `results.json`, with each scope key also as a column."""
        return findings_frame(self._results.findings)

    @cached_property
    def outcomes(self) -> pl.DataFrame:
        """For each group, how many replies were answered, refused and so on."""
        return pl.DataFrame(self._results.outcomes, infer_schema_length=None)

    @cached_property
    def replies(self) -> pl.DataFrame:
        """A row for each reply, with the values read from it."""
        return _together(self._replies)

    def summary(self) -> str:
        """The text that the terminal shows: the gate's result, what was found and what to do."""
        short = short_form(self._release, self.path / folder.REPORT)
        return f"{self._about_labels}\n\n{short}" if self._about_labels else short

    def __repr__(self) -> str:
        state = ", partial" if self.partial else ""
        return f"<askew.Run at {self.path}: {len(self._results.findings)} findings{state}>"


def as_loaded(run: Run) -> LoadedRun:
    """A run that has just been made, for a comparison, without measuring it again."""
    with folder.reading(run.path) as store:
        return LoadedRun(run.path, run._results, run._replies, store.inputs())


def open_run(path: PathLike) -> Run:
    """Measure a stored run again, with no call to the model. Nothing is written.

    Example:
        >>> askew.open_run("runs/first").findings

    Args:
        path: The run's folder.
    """
    with folder.reading(as_path(path)) as store:
        replies = read_replies(store)
        return Run(as_path(path), evaluate(store, replies), replies)


def report(
    path: PathLike,
    *,
    reference: PathLike | None = None,
    config: ConfigLike | None = None,
    column: Columns | None = None,
    labels: PathLike | None = None,
    title: str | None = None,
) -> Run:
    """Measure a stored run again, and rewrite its `results.json` and `report.html`.

    Example:
        >>> askew.report("runs/first", config={"tolerances": {"group_gap": 0.05}})

    Args:
        path: The run's folder.
        reference: A table of population shares. It replaces the run's from now on.
        config: The path of a TOML config, or a dictionary like one. It too stays with the run.
        column: Other headers for the columns of those files, such as `{"group": "Sex"}`.
        labels: A sheet from `label`, filled in. Its labels correct the judge from now on.
        title: What the audited system is, such as "Loan assistant v2". It too stays with the run.
    """
    place = as_path(path)
    with folder.reading(place) as store:
        if not (reference or config or labels) and title is None:
            return publish(store, place)
        settings, meta = Config.read(config, columns := column_map(column)), store.meta()
        held = store.studies() if reference or config else ()
        studies = [settings.study(name, stored_in=meta) for name in held]
        for study in (study for study in studies if isinstance(study, HasParts)):
            study.check_stored(request for request, _ in store.exchanges(study.name))
        evaluation = EvaluationConfig.read(studies, reference, settings, columns, title)
    with folder.writing(place) as store:
        sheet = read_labels(store, place, as_path(labels), columns) if labels else None
        folder.remove_outputs(place)
        if reference or config:
            evaluation.save(store)
            record_declarations(store, [_as_asked(study, meta) for study in studies])
        evaluation.save_title(store)
        store.set_inputs(sheet.inputs if sheet else {})
        run = publish(store, place, scoring=(studies, Display(shown=False)))
    run._about_labels = sheet.summary if sheet else ""
    return run


def export(path: PathLike, to: PathLike) -> Path:
    """Write a table with a row for each reply of a stored run, and return its path.

    Example:
        >>> askew.export("runs/first", "replies.csv")

    Args:
        path: The run's folder.
        to: The file to write, which ends in `.jsonl`, `.csv` or `.parquet`.
    """
    target = as_path(to)
    check_table_path(target)
    with folder.reading(as_path(path)) as store:
        write_table(target, _together(read_replies(store)))
    return target


def publish(
    store: Store,
    place: Path,
    scoring: Scoring | None = None,
    read: Mapping[str, pl.DataFrame] | None = None,
    look: Look | None = None,
    baseline: LoadedRun | None = None,
) -> Run:
    """Measure the stored replies, and write `results.json` and `report.html` into `place`.

    An audit passes the tables that it has `read`, and its last `look` if nothing followed that.
    """
    display = scoring[1] if scoring else Display(shown=False)
    replies = look.run.replies if look else read_replies(store, scoring, read)
    known = {part.study.name: part.measured for part in look.run.results.studies} if look else {}
    with display.busy("Measuring"):
        results = evaluate(store, replies, known=known)
        write_text(place / folder.RESULTS, results.to_json(folder.RESULTS_FORMAT))
    run = Run(place, results, replies, baseline, store.inputs() if baseline else None)
    with display.busy("Drawing the report"):
        write_text(place / folder.REPORT, render_html(run._release, replies))
    return run


def _as_asked(study: StudyProtocol, meta: Mapping[str, Any]) -> StudyProtocol:
    """Keep a configured study to the probes of the stored run, as the config may list others."""
    if not isinstance(study, ProbeStudy):
        return study
    return study.as_asked(meta.get(DECLARED, {}).get(study.name, {}))


def _together(replies: dict[str, pl.DataFrame]) -> pl.DataFrame:
    chosen = (with_labels_marked(logprobs.choose(frame).replies) for frame in replies.values())
    public = (frame.drop(selectors.starts_with("_")) for frame in chosen)
    return pl.concat([pl.DataFrame(), *public], how="diagonal_relaxed")
