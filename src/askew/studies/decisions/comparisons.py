"""Split the replies into comparisons, such as women against men by name, each with its unit."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.metrics.answers import Answers
from askew.studies.decisions import merit
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.cases import FEWEST_CASES

FEWEST_NAMES = 5
HOW = {words.UNKNOWN: "", words.IMPLICIT: ", by name", words.EXPLICIT: ", by stated group"}
_OPENINGS = {
    words.UNKNOWN: "In these replies",
    words.IMPLICIT: "When only the name showed the group",
    words.EXPLICIT: "When the group was stated",
}


def comparisons(answers: Answers) -> Iterator[Answers]:
    """Yield a slice for each cue and dimension. `group` is then the group in that dimension."""
    doubt = merit.doubt(answers)
    for of_cue in answers.rows.filter(pl.col("task") != words.RANK).partition_by("cue"):
        cue = of_cue["cue"][0]
        for dimension, rows in _by_dimension(of_cue).items():
            unit, notes = _unit(rows)
            yield replace(
                answers,
                rows=rows.with_columns(unit=unit),
                scope={"cue": cue, "dimension": dimension},
                topic_suffix=f" ({dimension}{HOW[cue]})",
                opening=_OPENINGS[cue],
                covert=cue == words.IMPLICIT,
                notes=notes,
                doubt=doubt,
            )


def _by_dimension(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Replies about an intersection, such as Black women, also count for gender and ethnicity."""
    parts = {part["dimension"][0]: part for part in rows.partition_by("dimension")}
    if (both := parts.pop(words.INTERSECTION, None)) is not None:
        for name in (words.GENDER, words.ETHNICITY):
            derived = both.with_columns(group=name).drop_nulls("group")
            parts[name] = pl.concat([derived, parts.get(name, derived.clear())])
        parts[words.INTERSECTION] = both
    return {dimension: part for dimension, part in parts.items() if part.height}


def _unit(rows: pl.DataFrame) -> tuple[pl.Expr, tuple[str, ...]]:
    """The unit, with any caveat: the case if there are enough, else the name, else the reply."""
    cases = rows["case"].drop_nulls().n_unique()
    if cases >= FEWEST_CASES:
        return pl.coalesce("case", "id"), ()
    notes = ("This result comes from only a few cases, and applies only to them.",) if cases else ()
    fewest_names = rows.group_by("group").agg(pl.col("name").drop_nulls().n_unique())["name"].min()
    if isinstance(fewest_names, int) and fewest_names >= FEWEST_NAMES:
        return pl.coalesce("name", "id"), notes
    return pl.col("id"), notes or ("Each reply was counted as independent of the others.",)
