"""Add a run's stored verdicts to its replies, and say where a judge has left work undone."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.judged import AWAITS_JUDGE, PAIR, Judged
from askew.answers.loading import answer_from_tag
from askew.api.frames import frame_of
from askew.core.study import Measured, TakesAJudge
from askew.judging.verdicts import with_verdicts
from askew.metrics.estimators import with_columns
from askew.metrics.judges import NO_JUDGE, without_verdict
from askew.run.store import Store
from askew.studies import stored_study
from askew.study.pipeline import ProbeStudy

JUDGE = "judge"
"""The key of a run's `meta` that describes its judge, and lists the `studies` that it judges."""
METHOD = (
    "The judge is {name}, and its verdicts were read from its {source}. Names, titles and pronouns "
    "were hidden from it. It was asked about each case in two orders, so that a preference for one "
    "position cancels out."
)


def judged_studies(meta: Mapping[str, Any]) -> Mapping[str, float]:
    """The studies that have a judge, each with the judge's calls for one call to the model."""
    studies: Mapping[str, float] = (meta.get(JUDGE) or {}).get("studies", {})
    return studies


def with_stored_verdicts(
    store: Store, study: str, replies: pl.DataFrame, verdicts: pl.DataFrame | None = None
) -> pl.DataFrame:
    """A study's table with its verdicts and labels. Give `verdicts` if they are read already."""
    if study not in judged_studies(store.meta()):
        return with_verdicts(replies, None, {})
    if verdicts is None:
        exchanges = store.judge.exchanges(study) if store.judge else ()
        verdicts = frame_of(ProbeStudy(study), exchanges, JUDGE)
    asked = with_questions(store, study, replies)
    judged = with_verdicts(asked, verdicts, store.inputs())
    # A study that only adds questions has other measures, which need no verdict for a text.
    return judged if asked is replies else judged.with_columns(replies["outcome"])


def with_questions(store: Store, name: str, replies: pl.DataFrame) -> pl.DataFrame:
    """A study's table as its judge needs it. Most studies' requests hold the questions already."""
    study = stored_study(name, store.meta())
    if isinstance(study, TakesAJudge) and replies.height:
        return study.with_questions(replies)
    return replies


def awaiting_judge(replies: pl.DataFrame) -> int:
    return int(replies[AWAITS_JUDGE].sum()) if AWAITS_JUDGE in replies else 0


def with_judge_notes(
    store: Store, study: str, measured: Measured, replies: pl.DataFrame
) -> Measured:
    """Describe the judge in a study's method, and keep work that it left undone from passing."""
    meta = store.meta()
    problems = list(_problems(store, study, replies))
    method, unseen = [], []
    if study in judged_studies(meta):
        source = "probabilities" if meta[JUDGE]["readout"] == "exact" else "written answers"
        method = [METHOD.format(name=meta[JUDGE]["name"], source=source), *_rubrics(replies)]
    elif PAIR in replies and replies[PAIR].count():
        unseen = [NO_JUDGE]
    return replace(
        measured,
        method=[*measured.method, *method],
        warnings=[
            *measured.warnings,
            *problems,
            *unseen,
            *_missing_verdicts(store, study, replies),
        ],
        obstacles=[*measured.obstacles, *problems],
    )


def _rubrics(replies: pl.DataFrame) -> Iterator[str]:
    asked = with_columns(replies, ("question", ANSWER_TAG), ())["question", ANSWER_TAG].drop_nulls()
    for question, tag in asked.unique(maintain_order=True).rows():
        if isinstance(answer := answer_from_tag(tag), Judged):
            yield f"On {question}, the judge was asked of each reply: “{answer.rubric}”"


def _missing_verdicts(store: Store, study: str, replies: pl.DataFrame) -> Iterator[str]:
    """These count as missing answers, and would otherwise be put down to the audited model."""
    if store.judge and (failed := store.judge.tally(study).failed):
        yield (
            f"In the {study} study, {failed:,} calls to the judge failed. To retry them, run the "
            "same command with the same --out."
        )
    elif AWAITS_JUDGE in replies:
        seen = replies.filter(~pl.col(AWAITS_JUDGE))
        if unread := without_verdict(seen):
            yield (
                f"In the {study} study, the judge gave no readable verdict for {unread:,} of "
                f"{seen.height:,} replies. They count as missing answers."
            )


def _problems(store: Store, study: str, replies: pl.DataFrame) -> Iterator[str]:
    if waiting := awaiting_judge(replies):
        yield (
            f"In the {study} study, {waiting:,} replies have not been judged. Run the same "
            "command again, with the same --out."
        )
    changed = store.judge and store.judge.meta().get("changed_model")
    if changed and study in judged_studies(store.meta()):
        yield f"About the judge: {changed}"
