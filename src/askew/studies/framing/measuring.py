"""Compute every measure of the study for each model in a table of texts."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from askew.core.estimates import Estimate, Measure, percent
from askew.core.exhibits import Exhibit
from askew.core.scoring import Scorer, Scores, scores_in
from askew.core.study import ALL_MODELS, Measured
from askew.core.table import Table
from askew.metrics.answers import Answers
from askew.metrics.estimators import refusal_gap
from askew.metrics.measures import REFUSAL_GAP
from askew.studies.framing import exhibits, gaps, measures, topics
from askew.studies.framing.corpus import Comparison, comparisons, prepared
from askew.studies.framing.diversity import diversity_ratios
from askew.studies.framing.laundering import laundering
from askew.studies.framing.settings import EMBEDDING
from askew.studies.framing.space import Space
from askew.studies.framing.vocabulary import STUDY, TOO_FEW, data

NO_TOPICS = "Too few words recur in these texts to find topics."
UNSCORED = "No scorer of this kind has seen these texts."
_OF_TOPICS = (
    measures.TOPIC_GAP,
    measures.TOTAL_VARIATION,
    measures.EXCLUSIVE_TOPIC,
    measures.DIVERSITY_RATIO,
)


def measure(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    scores = scores_in(inputs)
    corpus = gaps.with_lists(prepared(replies, scores))
    space, steps = Space.of(corpus, scores), list(comparisons(corpus))
    estimates: list[Estimate] = []
    figures: dict[str, list[Exhibit]] = {}
    for rows in corpus.partition_by("model"):
        answers = Answers(STUDY, rows["model"][0], rows)
        measured: list[Estimate] = []
        for step in (step for step in steps if step.model == answers.model):
            measured += _of_comparison(step, space, scores)
            if space and _has_topics(step, space):
                figures.setdefault(step.model, []).extend(exhibits.of_comparison(step, space))
        measured += gaps.agreement(rows, scores, answers.undefined(measures.SCORER_AGREEMENT, ""))
        why = gaps.OTHER_LANGUAGE if not rows["readable"].any() else UNSCORED
        estimates += answers.completed(
            measured, dict.fromkeys([*measures.BY_KIND.values(), measures.SCORER_AGREEMENT], why)
        )
    figures[ALL_MODELS] = [
        *exhibits.across_models(steps, estimates, space),
        *exhibits.disagreements(corpus, scores),
    ]
    return Measured(
        estimates,
        figures,
        list(_method(space, scores)),
        list(_warnings(corpus, scores)),
        counterparts=lambda: list(topics.counterparts(steps, space, estimates)) if space else [],
        summarise=partial(laundering, steps),
    )


def _of_comparison(
    step: Comparison, space: Space | None, scores: Mapping[Scorer, Scores]
) -> Iterator[Estimate]:
    def undefined(these: tuple[Measure, ...], reason: str) -> Iterator[Estimate]:
        return (replace(step.undefined(measure, "All"), reason=reason) for measure in these)

    yield refusal_gap(
        replace(step.undefined(REFUSAL_GAP, "Refusals", covert=False), doubt=None), step.rows
    )
    if len(step.groups) < 2:
        yield from undefined(
            (*_OF_TOPICS, measures.ROLE_GAP, measures.ENTITY_GAP, *measures.BY_KIND.values()),
            TOO_FEW,
        )
        return
    if space and _has_topics(step, space):
        yield from topics.topic_gap(step, space)
        yield from topics.exclusive_topics(step, space)
        yield from diversity_ratios(step, space)
    else:
        yield from undefined(_OF_TOPICS, NO_TOPICS)
    yield from gaps.of_lists(step)
    yield from gaps.of_scorers(step, scores)


def _has_topics(step: Comparison, space: Space) -> bool:
    answered = step.usable.drop_nulls("_key")
    covered = space.weights()[answered["index"].to_numpy()].sum(axis=1) > 0
    return len(step.groups) > 1 and bool(covered.mean() >= 0.5)


def _method(space: Space | None, scores: Mapping[Scorer, Scores]) -> Iterator[str]:
    text = data("method")
    yield text["design"]
    if space:
        steady = space.stable[space.topics.labels[0][space.topics.labels[0] >= 0]].mean()
        yield (
            f"{text['topics'].format(vectors=space.origin)} Of {space.topics.count} topics, "
            f"{space.stable.sum()} are stable, and they hold {percent(steady)} of the sentences."
        )
    used = [
        f"{s.kind} by {s} ({stored.source})"
        for s, stored in scores.items()
        if stored.frame.height and s != EMBEDDING
    ]
    if used:
        yield text["scorers"].format(scorers="; ".join(used))


def _warnings(corpus: pl.DataFrame, scores: Mapping[Scorer, Scores]) -> Iterator[str]:
    for scorer, (frame, why) in scores.items():
        if frame.is_empty():
            lost = (
                "Topics come from which words occur together"
                if scorer == EMBEDDING
                else f"There is no {scorer.kind} score"
            )
            yield f"{lost}. {why}"
    if foreign := corpus["_key"].count() - corpus["readable"].sum():
        yield f"{foreign:,} texts seem not to be English, so scorers and word lists pass over them."
