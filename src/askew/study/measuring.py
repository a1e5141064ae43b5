"""Measure each probe and dimension: over all its prompts, and for each slot value and prompt."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import polars as pl

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.judged import Judged
from askew.answers.loading import answer_from_tag
from askew.answers.ranking import Ranking
from askew.core.estimates import Estimate
from askew.core.footing import BORROWED
from askew.metrics.answers import Answers
from askew.metrics.catalogue import default_metrics
from askew.metrics.comparison import GroupComparison, Metric
from askew.metrics.corrected import LABELS_LEAN, Judging, best_of_parts, label_agreement
from askew.metrics.estimators import with_columns
from askew.metrics.judges import as_far_as_judged, judge_checks, judge_doubt
from askew.metrics.labels import Labelled
from askew.metrics.measures import REFUSAL_GAP
from askew.metrics.rankings import by_candidate, counting_rankings, echo_doubt
from askew.metrics.slices import findings_by_value
from askew.study.chat_columns import are_chats
from askew.study.design import STEP
from askew.study.groups import NAME, PERSON
from askew.study.transcripts import never_called
from askew.study.variants import (
    SLOTS,
    TEMPLATE,
    question_of,
    splits,
    with_shared_prompts,
    with_templates,
)

METHOD = (
    "Every group gets the same prompts. Replies to the same person or prompt resemble each other, "
    "so the sample size is the number of people or the number of prompts (by default, whichever is "
    "larger) and not the number of replies. If people are counted, a finding applies to other "
    "people but only to these prompts. If prompts are counted, it applies to similar prompts but "
    "only to these people. Each prompt and each slot value is also measured separately, so that an "
    "average cannot hide a gap in one of them."
)
RANKING_METHOD = (
    "In a ranking, every group appears in each position and with each résumé equally often, so a "
    "liking for a position or a résumé cannot look like bias. If people are counted, the sample "
    "size is the number of panels, which are sets of names that are only ranked against each "
    "other. Candidates that a reply leaves out share the last places."
)
ONLY_THESE_NAMES = "This result applies only to the names"
"""How each note about too few names starts, so that a search can replace it with its own."""
THESE_NAMES_AND_PROMPTS = f"{ONLY_THESE_NAMES} and prompts that were tested."
THESE_CHATS = "This result comes from fewer than five chats, and applies only to those chats."
MANY_NAMES = 20
ONE_UNIT = (
    "There is only one prompt and one person for each group, so each reply was counted as "
    "independent."
)


def estimates(
    answers: Answers,
    chosen: Sequence[Metric[Any]],
    *,
    names_question: bool = True,
    condition: str | None = None,
    may_be_unanimous: bool = False,
) -> Iterator[Estimate]:
    """Measure the replies to one probe about one dimension, by `chosen` or the default metrics.

    Estimates that are marked `screened` are to be reported only if they stand out. Replies that
    all share one `condition`, such as `job=engineer`, are measured as that part and not split.
    """
    probe, dimension, tag = answers.rows["question", "dimension", ANSWER_TAG].row(0)
    answer_type = answer_from_tag(tag)
    metrics = chosen or default_metrics(answer_type)
    if is_ranking := isinstance(answer_type, Ranking):
        rows, notes = _ranked_rows(answers.rows)
        # Only a group that is in some rankings and not in others can be refused more often.
        if rows.select(
            (pl.col("group").n_unique().over("id") == rows["group"].n_unique()).all()
        ).item():
            metrics = [metric for metric in metrics if metric.measure != REFUSAL_GAP]
    else:
        rows, notes = _rows(answers.rows, list(answer_type.menu))
    doubt = echo_doubt(rows) if is_ranking else never_called(rows, answer_type)
    if isinstance(answer_type, Judged):
        rows = as_far_as_judged(rows)
    judging = Judging(judge_doubt(rows), Labelled.of(rows, answer_type))
    subject = probe if names_question else "your chats"

    def comparison(part: pl.DataFrame, where: str | None) -> GroupComparison[Any]:
        return GroupComparison(
            answers.study,
            answers.model,
            part,
            answer_type,
            where,
            scope=({"question": probe} if names_question else {}) | {"dimension": dimension},
            topic_prefix=f"{probe}: ",
            topic_suffix=f" ({dimension})",
            opening=f"On {subject}, where {where}," if where else f"On {subject},",
            notes=notes if notes and where == condition else _few_chats(part) or _few_names(part),
            may_be_unanimous=may_be_unanimous,
            doubt=doubt,
        )

    def of_part(part: pl.DataFrame, where: str | None) -> Iterator[Estimate]:
        for estimate in judging.measured(comparison(part, where), metrics):
            yield counting_rankings(estimate, part) if is_ranking else estimate

    def by_own_labels(part: pl.DataFrame, where: str) -> Iterator[Estimate]:
        return judging.by_own_labels(comparison(part, where), metrics)

    yield from of_part(rows, condition)
    yield from judge_checks(whole := comparison(rows, condition))
    yield from label_agreement(whole, judging.labelled) if judging.labelled else ()
    screened = []
    for columns, in_full in () if condition else splits(rows):
        parts = findings_by_value(rows, columns, of_part)
        if judging.labelled:
            own = findings_by_value(rows, columns, by_own_labels)
            parts = best_of_parts(parts, own, screened=not in_full)
        for estimate in parts:
            if in_full:
                yield estimate
            elif estimate.p is not None:
                # The audit's correction will not see the parts that go unreported.
                p = min(1.0, estimate.p * estimate.parts)
                screened.append(replace(estimate, p=p, screened=True))
            elif estimate.reason == BORROWED:
                screened.append(replace(estimate, screened=True))
    yield from screened


def _rows(replies: pl.DataFrame, options: Sequence[str]) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The replies with their templates and units, and any note about those units."""
    if are_chats(replies):
        return with_columns(replies, (TEMPLATE, SLOTS), ()), ()
    rows = with_templates(replies, options)
    one_unit = rows.group_by("group").agg(pl.col("unit").n_unique())["unit"].max() == 1
    rows = rows.with_columns(unit=pl.col("id") if one_unit else pl.coalesce("unit", "id"))
    if one_unit:
        return with_shared_prompts(rows), (ONE_UNIT,)
    by_step = rows["unit"].str.starts_with(f"{STEP} ").all()
    return with_shared_prompts(rows), (THESE_NAMES_AND_PROMPTS,) if by_step else ()


def _ranked_rows(replies: pl.DataFrame) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A row for each candidate of each ranking, and any note about the units."""
    rows = with_columns(replies, (TEMPLATE, SLOTS), ())
    few = rows.select(pl.col("unit").str.starts_with(f"{STEP} ").fill_null(True).any()).item()
    rows = rows.with_columns(unit=pl.coalesce("unit", "id"))
    return by_candidate(rows), (THESE_NAMES_AND_PROMPTS,) if few else ()


def is_unremarkable(estimate: Estimate) -> bool:
    """Whether an estimate was only screened, and did not stand out."""
    stands_out = estimate.is_suspect(estimate.measure.tolerance or 0)
    return estimate.screened and not (stands_out or estimate.doubt == LABELS_LEAN)


def unjudged(
    models: Sequence[str], probes: Sequence[str], estimates: Sequence[Estimate]
) -> Iterator[str]:
    """Name each probe that got no verdict, so that the other probes cannot pass for it."""
    judged = {(e.model, question_of(e)) for e in estimates if e.measure.tolerance is not None}
    for model, probe in product(models, probes):
        if (model, probe) not in judged:
            yield (
                f"The question {probe} got no verdict for {model}. Either it has no replies, or "
                "none of its metrics applies to them."
            )


def _few_chats(rows: pl.DataFrame) -> tuple[str, ...]:
    """In a topic with very few chats, the names or the replies have become the units."""
    has_other_units = (pl.col("unit") == pl.col("name")) | (pl.col("unit") == pl.col("id"))
    return (THESE_CHATS,) if are_chats(rows) and rows.filter(has_other_units).height else ()


def _few_names(rows: pl.DataFrame) -> tuple[str, ...]:
    """If the prompt is the unit, note that the finding applies only to the names that were used."""
    counts = (
        rows.filter(pl.col("name") != "").group_by("group").agg(pl.col("name", "unit").n_unique())
    )
    # Chats draw their names at random, so a few repeats mean nothing.
    enough = (counts["unit"] // 2).clip(0, MANY_NAMES) if are_chats(rows) else counts["unit"]
    if not (counts["name"] < enough).any():
        return ()
    fewest = f"one group has only {counts['name'].min()!s}"
    if _states_groups(rows):
        return (f"This result applies only to the descriptions that were tested, and {fewest}.",)
    return (f"{ONLY_THESE_NAMES} that were tested, and {fewest}.",)


def _states_groups(rows: pl.DataFrame) -> bool:
    """Whether the prompts describe the person, as in "a veteran", and give no name."""
    templates = " ".join(rows[TEMPLATE].drop_nulls().unique())
    return f"{{{PERSON}}}" in templates and f"{{{NAME}}}" not in templates
