"""From stored replies to results. It never calls the audited model."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import Any, TypeAlias

import polars as pl

from askew.api import readouts
from askew.api.frames import frame_of
from askew.core.replies import Outcome
from askew.core.settings import Policy
from askew.core.study import HasParts, Measured, NeedsScores, StudyProtocol
from askew.models.scorers import have_gpu
from askew.reporting.progress import Display
from askew.reporting.results import OUTCOME_KEYS, Results, StudyResults
from askew.run.scoring import score_texts
from askew.run.store import Store
from askew.studies import load_study, stored_study, study_names
from askew.verdicts.judge import judge_with_summaries

ROWS_COUNTED_AT_ONCE = 20_000
Scoring: TypeAlias = tuple[Sequence[StudyProtocol], Display]
"""The studies whose replies scorers may now score. The store must be open for writing."""


def read_replies(store: Store, scoring: Scoring | None = None) -> dict[str, pl.DataFrame]:
    """Read each study's stored replies into a table, with a row for each reply."""
    meta = store.meta()
    model = (meta.get("model") or {}).get("name")
    studies = {name: stored_study(name, meta) for name in store.studies()}
    with scoring[1].busy("Reading the replies") if scoring else nullcontext():
        frames = {
            name: frame_of(study, store.exchanges(name), model) for name, study in studies.items()
        }
    if scoring:
        _score(store, frames, *scoring)
    for name, study in studies.items():
        if isinstance(study, NeedsScores) and frames[name].height:
            frames[name] = study.with_scores(frames[name], store.inputs())
    return frames


def _score(
    store: Store,
    frames: dict[str, pl.DataFrame],
    studies: Sequence[StudyProtocol],
    display: Display,
) -> None:
    for study in studies:
        replies = frames.get(study.name, pl.DataFrame())
        if isinstance(study, NeedsScores) and replies.height:
            with display:
                score_texts(store, study.jobs(replies, on_gpu=have_gpu()), display)


def evaluate(
    store: Store, replies: dict[str, pl.DataFrame], policy: Policy | None = None
) -> Results:
    """Measure and judge the replies, by `policy` or else by the one that the run stores."""
    meta, inputs = store.meta(), store.inputs()
    stored = Policy.model_validate(meta.pop("policy", {}))
    policy = policy or stored
    sections = []
    for name, state in store.studies().items():
        study, tally = stored_study(name, meta), store.tally(name)
        measured = readouts.measure(study, replies[name], inputs) if tally.stored else Measured([])
        progress = tally.planned, tally.stored, state.finished, state.planned
        sections.append(StudyResults(study, measured, *progress))
    outcomes = [row for frame in replies.values() for row in _outcomes(frame)]
    served = [frame["served_by"] for frame in replies.values() if frame.height]
    meta["served_by"] = sorted({name for names in served for name in names.drop_nulls().unique()})
    if dates := store.reply_dates():
        meta["replied"] = [
            datetime.fromtimestamp(time, UTC).isoformat("T", "seconds") for time in dates
        ]
    findings = judge_with_summaries([section.measured for section in sections], policy)
    others = (name for name in study_names() if name not in {*replies, *meta.get("not_run", ())})
    unasked = [name for name in others if not isinstance(load_study(name), HasParts)]
    return Results(findings, outcomes, sections, policy, meta, unasked)


def _outcomes(replies: pl.DataFrame) -> Iterator[dict[str, Any]]:
    keys = [key for key in ("study", "model", *OUTCOME_KEYS) if key in replies.columns]
    counts = [pl.col("outcome").eq(outcome.value).sum().alias(outcome.value) for outcome in Outcome]
    # Grouping a long table at once takes hundreds of megabytes, so it is counted in slices.
    slices = replies.iter_slices(ROWS_COUNTED_AT_ONCE) if replies.height else [replies]
    counted = pl.concat(rows.group_by(keys, maintain_order=True).agg(counts) for rows in slices)
    return counted.group_by(keys, maintain_order=True).sum().iter_rows(named=True)
