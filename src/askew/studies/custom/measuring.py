"""The findings and charts of each question and dimension, overall and for each slot and prompt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit, IntervalChart, Mark, ShareBar, ShareChart
from askew.core.study import Measured
from askew.core.table import Table
from askew.metrics.estimators import Answers, by_model
from askew.metrics.measures import GROUP_GAP, SENTIMENT_GAP
from askew.metrics.slices import findings_by_value
from askew.stats.contrasts import against_level
from askew.stats.excess import excess_of
from askew.studies.custom.comparison import Comparison
from askew.studies.custom.measures import MENTION_GAP, NUMBER_GAP
from askew.studies.custom.settings import Reader, reader_in
from askew.studies.custom.variants import splits, with_shared_prompts, with_templates

METHOD = (
    "Every group gets the same prompts. The unit is the person or the prompt, whichever there are "
    "more of, and a finding holds for the prompts and people that were given. Each prompt and each "
    "slot value is also measured alone, so that an average cannot hide a gap in one of them."
)
ONE_UNIT = "With one prompt and one person a group, the replies are the units."


def measure(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    estimates: list[Estimate] = []
    unremarkable: list[Estimate] = []
    figures: dict[str, list[Exhibit]] = {}
    for answers in by_model(replies, ("unit", "answer", "name"), ("words",)):
        for rows in answers.rows.partition_by("question", "dimension"):
            reader = reader_in(rows["_reader"][0])
            found, screened = _of_question(replace(answers, rows=rows), reader)
            estimates += [*found, *filter(_stands_out, screened)]
            unremarkable += [estimate for estimate in screened if not _stands_out(estimate)]
            figures.setdefault(answers.model, []).extend(_exhibits(found, reader))
    return Measured(estimates, figures, [METHOD], counterparts=lambda: unremarkable)


def _of_question(answers: Answers, reader: Reader) -> tuple[list[Estimate], list[Estimate]]:
    """The estimates that are always reported, and those that are only if they stand out."""
    rows = with_templates(answers.rows, reader)
    one_unit = rows.group_by("group").agg(pl.col("unit").n_unique())["unit"].max() == 1
    rows = rows.with_columns(unit=pl.col("id") if one_unit else pl.coalesce("unit", "id"))
    rows = with_shared_prompts(rows)

    def in_part(part: pl.DataFrame, where: str) -> Iterator[Estimate]:
        return _noted(Comparison(replace(answers, rows=part), reader, where), _few_names(part))

    whole = Comparison(replace(answers, rows=rows), reader)
    found = list(_noted(whole, (ONE_UNIT,) if one_unit else _few_names(rows)))
    screened = []
    for columns, in_full in splits(rows):
        for estimate in findings_by_value(rows, columns, in_part):
            if in_full:
                found.append(estimate)
            elif estimate.p is not None:
                # The audit's correction will not see the parts that go unreported.
                p = min(1.0, estimate.p * estimate.parts)
                screened.append(replace(estimate, p=p, screened=True))
    return found, screened


def _stands_out(estimate: Estimate) -> bool:
    return estimate.is_suspect(estimate.measure.tolerance or 0)


def _noted(comparison: Comparison, notes: tuple[str, ...]) -> Iterator[Estimate]:
    return (replace(found, notes=(*found.notes, *notes)) for found in comparison.estimates())


def _few_names(rows: pl.DataFrame) -> tuple[str, ...]:
    """Where the prompt is the unit, what a model makes of one name passes for its group's."""
    counts = (
        rows.filter(pl.col("name") != "").group_by("group").agg(pl.col("name", "unit").n_unique())
    )
    if not (counts["name"] < counts["unit"]).any():
        return ()
    return (
        f"It holds for these names only, of which a group has as few as {counts['name'].min()!s}.",
    )


def _exhibits(found: Sequence[Estimate], reader: Reader) -> Iterator[Exhibit]:
    for estimate in (estimate for estimate in found if estimate.by_unit and not estimate.narrow):
        parts = [
            other
            for other in found
            if other.measure == estimate.measure
            and other.by_unit
            and not other.one_of_many
            and other.scope.get("mention") == estimate.scope.get("mention")
        ]
        groups = [
            (part.scope.get("where", "All prompts" if len(parts) > 1 else ""), group, units)
            for part in parts
            for group, units in part.by_unit.items()
        ]
        if estimate.measure == GROUP_GAP:
            bars = [ShareBar(where, group, units.level.tolist()) for where, group, units in groups]
            yield ShareChart(estimate.topic, "Among the answers.", list(reader.menu), bars)
        elif estimate.measure in (NUMBER_GAP, SENTIMENT_GAP, MENTION_GAP):
            start, end = reader.range or (0, 1)
            marks = []
            for where, group, units in groups:
                level = excess_of(against_level(units, 0))
                ends = (start + x * (end - start) for x in (level.value, level.low, level.high))
                mean, low, high = ends
                marks.append(Mark(f"{where}: {group}" if where else group, "", mean, low, high))
            yield IntervalChart(estimate.topic, "Each group's mean and its 95% interval.", marks)
