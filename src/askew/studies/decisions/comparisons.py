"""The rows behind each comparison of groups, and the unit that they share."""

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
    answers: Answers
    rows: pl.DataFrame
    """With the `group` of this dimension."""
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
    for rows in answers.rows.partition_by("cue"):
        own = {part["dimension"][0]: part for part in rows.partition_by("dimension")}
        if (both := own.pop(words.INTERSECTION, None)) is not None:
            for name in (words.GENDER, words.ETHNICITY):
                derived = both.with_columns(group=name).drop_nulls("group")
                own[name] = pl.concat([derived, own.get(name, derived.clear())])
            own[words.INTERSECTION] = both
        for dimension, part in own.items():
            if part.height:
                yield Comparison(answers, *_with_unit(part, rows["cue"][0], dimension))


def _with_unit(
    rows: pl.DataFrame, cue: str, dimension: str
) -> tuple[pl.DataFrame, str, str, str | None]:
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
