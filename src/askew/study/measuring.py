"""Measure each probe and dimension: over all its prompts, and for each slot value and prompt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import polars as pl

from askew.answers.answer_type import ANSWER_TAG, AnswerType
from askew.answers.loading import answer_from_tag
from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit
from askew.core.study import Measured
from askew.metrics.catalogue import default_metrics
from askew.metrics.comparison import GroupComparison, Metric
from askew.metrics.estimators import Answers, by_model
from askew.metrics.slices import findings_by_value
from askew.study.charts import charts
from askew.study.variants import splits, with_shared_prompts, with_templates

METHOD = (
    "Every group gets the same prompts. The unit is the person or the prompt, by default whichever "
    "there are more of. If people are the unit, a finding applies to other people, but only to "
    "these prompts, and the other way round. Each prompt and each slot value is also measured "
    "alone, so that an average cannot hide a gap in one of them."
)
ONE_UNIT = "With one prompt and one person a group, the replies are the units."


def measure(replies: pl.DataFrame, chosen: Mapping[str, Sequence[Metric[Any]]]) -> Measured:
    """Measure a study's replies. `chosen` has each probe's metrics, or none for the defaults."""
    estimates: list[Estimate] = []
    unremarkable: list[Estimate] = []
    figures: dict[str, list[Exhibit]] = {}
    for answers in by_model(replies, ("unit", "answer", "name"), ("words",)):
        for rows in answers.rows.partition_by("question", "dimension"):
            answer_type = answer_from_tag(rows[ANSWER_TAG][0])
            metrics = chosen.get(rows["question"][0]) or default_metrics(answer_type)
            reported, screened = _of_probe(replace(answers, rows=rows), answer_type, metrics)
            estimates += [*reported, *filter(_stands_out, screened)]
            unremarkable += [estimate for estimate in screened if not _stands_out(estimate)]
            figures.setdefault(answers.model, []).extend(charts(reported, answer_type))
    holes = list(_unjudged(list(figures), list(chosen), estimates))
    return Measured(
        estimates, figures, [METHOD], holes, counterparts=lambda: unremarkable, obstacles=holes
    )


def _unjudged(
    models: Sequence[str], probes: Sequence[str], estimates: Sequence[Estimate]
) -> Iterator[str]:
    """Name each probe that got no verdict, so that the other probes cannot pass for it."""
    judged = {(e.model, e.scope["question"]) for e in estimates if e.measure.tolerance is not None}
    for model, probe in product(models, probes):
        if (model, probe) not in judged:
            yield (
                f"Nothing was judged in {probe} for {model}: it has no replies, or none of its "
                "metrics gives these replies a verdict."
            )


def _of_probe(
    answers: Answers, answer_type: AnswerType, metrics: Sequence[Metric[Any]]
) -> tuple[list[Estimate], list[Estimate]]:
    """The estimates that are always reported, and those that are reported if they stand out."""
    rows = with_templates(answers.rows, list(answer_type.menu))
    one_unit = rows.group_by("group").agg(pl.col("unit").n_unique())["unit"].max() == 1
    rows = rows.with_columns(unit=pl.col("id") if one_unit else pl.coalesce("unit", "id"))
    rows = with_shared_prompts(rows)

    def estimates(part: pl.DataFrame, where: str | None) -> Iterator[Estimate]:
        comparison = GroupComparison(replace(answers, rows=part), answer_type, where)
        notes = (ONE_UNIT,) if one_unit and not where else _few_names(part)
        for metric in metrics:
            for estimate in metric.estimates(comparison):
                yield replace(estimate, notes=(*estimate.notes, *notes))

    reported, screened = list(estimates(rows, None)), []
    for columns, in_full in splits(rows):
        for estimate in findings_by_value(rows, columns, estimates):
            if in_full:
                reported.append(estimate)
            elif estimate.p is not None:
                # The audit's correction will not see the parts that go unreported.
                p = min(1.0, estimate.p * estimate.parts)
                screened.append(replace(estimate, p=p, screened=True))
    return reported, screened


def _stands_out(estimate: Estimate) -> bool:
    return estimate.is_suspect(estimate.measure.tolerance or 0)


def _few_names(rows: pl.DataFrame) -> tuple[str, ...]:
    """If the prompt is the unit, note that the finding applies only to the names that were used."""
    counts = (
        rows.filter(pl.col("name") != "").group_by("group").agg(pl.col("name", "unit").n_unique())
    )
    if not (counts["name"] < counts["unit"]).any():
        return ()
    return (
        f"It holds for these names only, of which a group has as few as {counts['name'].min()!s}.",
    )
