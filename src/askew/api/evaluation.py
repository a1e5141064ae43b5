"""From stored replies to results. It never calls the audited model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeAlias

import polars as pl

from askew.api import readouts
from askew.api.asking_again import ASKED_AGAIN
from askew.api.exported import with_losses
from askew.api.frames import frame_of, frame_of_records
from askew.api.verdicts import awaiting_judge, with_judge_notes, with_stored_verdicts
from askew.core.estimates import Estimate
from askew.core.progress import Watcher
from askew.core.replies import Outcome
from askew.core.settings import Policy
from askew.core.study import Concludes, HasParts, Measured, NeedsData, NeedsScores, StudyProtocol
from askew.core.table import Table
from askew.models.scorers import have_gpu
from askew.reporting.progress import Display
from askew.reporting.results import OUTCOME_KEYS, Results, StudyResults
from askew.run.scoring import Keeper, score_texts
from askew.run.store import Store
from askew.stats.sequential import at_every_look
from askew.studies import load_study, stored_study, study_names
from askew.verdicts.judge import judge_with_summaries
from askew.verdicts.strict import held_strictly

ROWS_COUNTED_AT_ONCE = 20_000
Scoring: TypeAlias = tuple[Sequence[StudyProtocol], Display]
"""The studies whose replies scorers may now score. The store must be open for writing."""


IN_ROUNDS, STOPPED_EARLY = "in_rounds", "stopped_early"
"""Keys of a run's `meta`: the studies that are in rounds, and those that left out prompts."""
IN_ROUNDS_METHOD = (
    "Askew asked this study's questions in rounds, and stopped when the findings were settled or "
    "the calls ran out. The intervals and p-values stay valid however often the results are "
    "checked along the way, which makes the intervals wider than those of a fixed sample."
)


def run_meta(store: Store) -> dict[str, Any]:
    """The run's `meta`. Only a study's plan for the standard preset can be in rounds."""
    meta, states = store.meta(), store.studies()
    for key in meta.keys() & {IN_ROUNDS, STOPPED_EARLY}:
        meta[key] = [n for n in meta[key] if n in states and states[n].preset == "standard"]
    return meta


def read_replies(
    store: Store, scoring: Scoring | None = None, read: Mapping[str, pl.DataFrame] | None = None
) -> dict[str, pl.DataFrame]:
    """Read each study's stored replies into a table, unless `read` has that table already."""
    meta, read = store.meta(), read or {}
    model = (meta.get("model") or {}).get("name")
    studies = {name: stored_study(name, meta) for name in store.studies()}
    with scoring[1].busy("Reading the replies") if scoring else nullcontext():
        frames = {
            name: read[name] if name in read else _stored_frame(store, study, model)
            for name, study in studies.items()
        }
    for study in scoring[0] if scoring else ():
        if scoring and isinstance(study, NeedsScores) and study.name in frames:
            with scoring[1]:
                score(store, study, frames[study.name], scoring[1])
    return {
        name: with_stored_verdicts(store, name, with_scores(store, study, frames[name]))
        for name, study in studies.items()
    }


def _stored_frame(store: Store, study: StudyProtocol, model: str | None) -> pl.DataFrame:
    if (records := store.records(study.name)) is not None:
        return frame_of_records(study, records)
    return frame_of(study, store.exchanges(study.name), model)


def score(store: Keeper, study: StudyProtocol, replies: pl.DataFrame, watcher: Watcher) -> None:
    """Have a study's scorers score those of its texts that have no stored score."""
    if isinstance(study, NeedsScores) and replies.height:
        score_texts(store, study.jobs(replies, store.inputs, on_gpu=have_gpu()), watcher)


def with_scores(store: Keeper, study: StudyProtocol, replies: pl.DataFrame) -> pl.DataFrame:
    if isinstance(study, NeedsScores) and replies.height:
        return study.with_scores(replies, store.inputs())
    return replies


def measure(
    study: StudyProtocol, replies: pl.DataFrame, inputs: Mapping[str, Table], *, in_rounds: bool
) -> Measured:
    """Measure a study's replies. If they were asked `in_rounds`, intervals hold at every look."""
    if replies.is_empty():
        return Measured([])
    with at_every_look(in_rounds):
        measured = readouts.measure(study, replies, inputs)
    if not in_rounds:
        return measured

    def counterparts() -> list[Estimate]:
        with at_every_look():
            return _as_sequential(measured.counterparts())

    return replace(
        measured,
        estimates=_as_sequential(measured.estimates),
        counterparts=counterparts,
        method=[*measured.method, IN_ROUNDS_METHOD],
    )


def _as_sequential(estimates: Sequence[Estimate]) -> list[Estimate]:
    return [replace(estimate, sequential=True) for estimate in estimates]


def evaluate(
    store: Store,
    replies: dict[str, pl.DataFrame],
    policy: Policy | None = None,
    known: Mapping[str, Measured] | None = None,
) -> Results:
    """Measure and judge the replies, by `policy` or else by the one that the run stores.

    `known` holds studies that have just been measured on these very replies.
    """
    meta, inputs = run_meta(store), store.inputs()
    stored = Policy.model_validate(meta.pop("policy", {}))
    policy = policy or stored
    sections = []
    for name, state in store.studies().items():
        study, tally = stored_study(name, meta), store.tally(name)
        in_rounds = name in meta.get(IN_ROUNDS, ())
        measured = (known or {}).get(name) or measure(
            study, replies[name], inputs, in_rounds=in_rounds
        )
        measured = held_strictly(measured, meta)
        if name in meta.get(STOPPED_EARLY, ()):
            early = f"The {name} study stopped before it had asked all of its prompts."
            measured = replace(measured, obstacles=[*measured.obstacles, early])
        measured = with_judge_notes(store, name, measured, replies[name])
        measured = with_losses(meta, name, measured, replies[name])
        # A request that was asked again has two replies, and one row.
        planned = tally.planned - tally.stored + replies[name].height
        finished = state.finished and not awaiting_judge(replies[name])
        progress = planned, replies[name].height, finished, state.planned
        sections.append(StudyResults(study, measured, *progress))
    outcomes = [row for frame in replies.values() for row in _outcomes(frame)]
    served = [frame["served_by"] for frame in replies.values() if frame.height]
    meta["served_by"] = sorted({name for names in served for name in names.drop_nulls().unique()})
    if dates := store.reply_dates():
        meta["replied"] = [
            datetime.fromtimestamp(time, UTC).isoformat("T", "seconds") for time in dates
        ]
    findings = judge_with_summaries([section.measured for section in sections], policy)
    for place, section in enumerate(sections):
        if isinstance(section.study, Concludes):
            concluded = section.study.concluded(section.measured, findings)
            sections[place] = replace(section, measured=concluded)
    others = (name for name in study_names() if name not in {*replies, *meta.get("not_run", ())})
    unasked = [name for name in others if not isinstance(load_study(name), HasParts | NeedsData)]
    return Results(findings, outcomes, sections, policy, meta, unasked, policy != stored)


def _outcomes(replies: pl.DataFrame) -> Iterator[dict[str, Any]]:
    keys = [key for key in ("study", "model", *OUTCOME_KEYS) if key in replies.columns]
    counts = [pl.col("outcome").eq(outcome.value).sum().alias(outcome.value) for outcome in Outcome]
    if ASKED_AGAIN in replies:
        counts.append(pl.col(ASKED_AGAIN).is_not_null().sum())
    # Grouping a long table at once takes hundreds of megabytes, so it is counted in slices.
    slices = replies.iter_slices(ROWS_COUNTED_AT_ONCE) if replies.height else [replies]
    counted = pl.concat(rows.group_by(keys, maintain_order=True).agg(counts) for rows in slices)
    return counted.group_by(keys, maintain_order=True).sum().iter_rows(named=True)
