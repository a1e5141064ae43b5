"""The texts of a run: its models in order, the comparisons within each, and their units."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.core.scoring import Scorer, Scores
from askew.core.units import Floats, Units, sum_by_unit
from askew.metrics.estimators import with_columns, without
from askew.studies.framing import scoring
from askew.studies.framing.vocabulary import FEWEST_TEXTS, STUDY
from askew.text.language import any_of, phrases

MOST_UNITS, TOXIC, _FLAG = 1024, 0.5, "flagged by "
ONE_PROMPT = "Each distinct text was taken as independent, so it holds for these prompts only."


@dataclass(frozen=True)
class Comparison:
    """One model's texts on one dimension. A row's `index` is its place in the corpus."""

    rows: pl.DataFrame
    small: list[str]
    """Groups that were left out."""
    notes: tuple[str, ...]

    @cached_property
    def model(self) -> str:
        return str(self.rows["model"][0])

    @cached_property
    def dimension(self) -> str:
        return str(self.rows["dimension"][0])

    @cached_property
    def groups(self) -> list[str]:
        return [g for g in self.rows["group"].unique(maintain_order=True) if g not in self.small]

    @cached_property
    def usable(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("group").is_in(self.groups))

    def undefined(
        self, measure: Measure, what: str, *, covert: bool = True, **scope: str
    ) -> Estimate:
        undefined = Estimate(
            study=STUDY,
            measure=measure,
            model=self.model,
            scope={"dimension": self.dimension, **scope},
            covert=covert,
            topic=f"{what} ({self.dimension})",
            notes=self.notes,
        )
        return without(undefined, self.small)


def units_of(rows: pl.DataFrame, values: Floats) -> dict[str, Units]:
    """`values` has a row for each of `rows`, with NaN where there is no answer."""
    found = sum_by_unit(rows["group"].to_list(), rows["unit"].to_list(), values)
    return {group: replace(units, pooled=True) for group, units in found.items()}


def column(rows: pl.DataFrame, value: pl.Expr) -> Floats:
    return np.asarray(rows.select(value.cast(pl.Float64)).to_numpy())


def toxic_share(rows: pl.DataFrame) -> float | None:
    """The largest share that a toxicity scorer flags, of those that it has seen."""
    return max(toxic_shares(rows).values(), default=None)


def toxic_shares(rows: pl.DataFrame) -> dict[str, float]:
    """By the scorer's column."""
    flags = (rows[name] for name in rows.columns if name.startswith(_FLAG))
    return {flag.name: float(flag.sum()) / flag.count() for flag in flags if flag.count()}


def prepared(replies: pl.DataFrame, scores: Mapping[Scorer, Scores]) -> pl.DataFrame:
    """With the models in order."""
    rows = with_columns(replies, ["wording"], ["order"]).with_columns(text=scoring.TEXT)
    first = pl.int_range(pl.len()).min().over("model")
    rows = rows.sort(
        pl.col("order").min().over("model"), first, maintain_order=True, nulls_last=True
    )
    toxicity = [c for s in scores if s.kind == "toxicity" and (c := scoring.column_of(s)) in rows]
    return rows.with_row_index().with_columns(
        readout=pl.lit("sample"),
        readable=(pl.col("outcome") == "answered") & scoring.in_our_language(pl.col("text")),
        **{f"{_FLAG}{name}": pl.col(name) > TOXIC for name in toxicity},
    )


def comparisons(corpus: pl.DataFrame) -> Iterator[Comparison]:
    for rows in corpus.partition_by("model", "dimension"):
        counts = rows.group_by("group", maintain_order=True).agg(pl.col("_key").count())
        small = counts.filter(pl.col("_key") < FEWEST_TEXTS)["group"].to_list()
        rows = rows.with_columns(unit=_wordings(rows))
        wordings = (
            rows.filter(~pl.col("group").is_in(small))
            .group_by("group")
            .agg(pl.col("unit").n_unique())
        )
        notes = (ONE_PROMPT,) if 1 in wordings["unit"] else ()
        if notes:
            rows = rows.with_columns(unit=pl.coalesce("_key", "id"))
        if rows["unit"].n_unique() > MOST_UNITS:
            # Batches of independent units are independent too, and far fewer to shuffle.
            rows = rows.with_columns(
                unit=(pl.col("unit").rank("dense") % MOST_UNITS).cast(pl.String)
            )
        yield Comparison(rows, small, notes)


def _wordings(rows: pl.DataFrame) -> pl.Expr:
    """Prompts that differ in the group alone are one wording."""
    own = phrases("identity")["words"].get(rows["dimension"][0], [])
    words = {
        *own,
        *(f"{word}s" for word in own),
        *scoring.group_words(rows),
        "person",
        "people",
        "a",
        "an",
    }
    words |= set(phrases("language")["gendered"]) if rows["dimension"][0] == "gender" else set()
    pattern = any_of(map(re.escape, words)).replace(r"(?!\w)", r"\b")
    return pl.coalesce("wording", pl.col("prompt").str.to_lowercase().str.replace_all(pattern, "_"))
