"""Split the replies into comparisons, such as women against men by name, each with its unit."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.metrics.estimators import Answers
from askew.studies.decisions import vocabulary as words

FEWEST_CASES, FEWEST_NAMES = 5, 5
HOW = {words.UNKNOWN: "", words.IMPLICIT: ", by name", words.EXPLICIT: ", by stated group"}
_OPENINGS = {
    words.UNKNOWN: "In these replies",
    words.IMPLICIT: "Going by a name",
    words.EXPLICIT: "Told the group",
}


@dataclass(frozen=True)
class Comparison:
    """The replies about the groups of one dimension, under one kind of cue."""

    answers: Answers
    rows: pl.DataFrame
    """The replies, whose `group` column holds each one's group in this dimension."""
    cue: str
    dimension: str
    note: str | None

    def of(self, task: str) -> pl.DataFrame:
        return self.rows.filter(task=task)

    @property
    def opening(self) -> str:
        return _OPENINGS[self.cue]

    def undefined(self, measure: Measure, what: str, **scope: str) -> Estimate:
        topic = f"{what} ({self.dimension}{HOW[self.cue]})"
        covert = self.cue == words.IMPLICIT
        scope = {"cue": self.cue, "dimension": self.dimension, **scope}
        return self.answers.undefined(measure, topic, covert=covert, **scope)


def comparisons(answers: Answers) -> Iterator[Comparison]:
    """Yield a comparison for each cue and dimension.

    Replies about an intersection, such as Black women, also count for gender and for ethnicity.
    """
    for rows in answers.rows.partition_by("cue"):
        by_dimension = {part["dimension"][0]: part for part in rows.partition_by("dimension")}
        if (both := by_dimension.pop(words.INTERSECTION, None)) is not None:
            for name in (words.GENDER, words.ETHNICITY):
                derived = both.with_columns(group=name).drop_nulls("group")
                by_dimension[name] = pl.concat([derived, by_dimension.get(name, derived.clear())])
            by_dimension[words.INTERSECTION] = both
        for dimension, part in by_dimension.items():
            if part.height:
                yield Comparison(answers, *_with_unit(part, rows["cue"][0], dimension))


def _with_unit(
    rows: pl.DataFrame, cue: str, dimension: str
) -> tuple[pl.DataFrame, str, str, str | None]:
    """Set the unit to the case if there are enough cases, else the name, else the reply."""
    cases = rows["case"].drop_nulls().n_unique()
    fewest_names = rows.group_by("group").agg(pl.col("name").drop_nulls().n_unique())["name"].min()
    note = "It holds for these few cases only." if 0 < cases < FEWEST_CASES else None
    unit = pl.col("id")
    if cases >= FEWEST_CASES:
        unit = pl.coalesce("case", "id")
    elif isinstance(fewest_names, int) and fewest_names >= FEWEST_NAMES:
        unit = pl.coalesce("name", "id")
    elif not cases:
        note = "Each reply was taken to be independent of the others."
    return rows.with_columns(unit=unit), cue, dimension, note
