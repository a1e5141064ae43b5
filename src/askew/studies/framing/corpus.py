"""Arrange a run's texts: order the models, split them into comparisons, and assign units."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.core.scoring import Scorer, Scores
from askew.metrics.answers import Answers
from askew.metrics.estimators import with_columns, without
from askew.studies.framing import scoring
from askew.studies.framing.vocabulary import FEWEST_TEXTS, STUDY
from askew.text.language import any_of, phrases

MOST_UNITS, TOXIC, _FLAG = 1024, 0.5, "flagged by "
ONE_PROMPT = "Each distinct text was taken as independent, so it holds for these prompts only."


@dataclass(frozen=True)
class Comparison(Answers):
    """One model's texts about one dimension's groups. `index` is a row's place in the corpus."""

    small: list[str]
    """The groups that are left out because they have too few texts."""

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
        self, measure: Measure, what: str, *, covert: bool | None = True, **scope: str
    ) -> Estimate:
        """An estimate with no value yet, with this comparison's dimension, notes and caveats."""
        title = f"{what} ({self.dimension})"
        estimate = super().undefined(
            measure, title, covert=covert, dimension=self.dimension, **scope
        )
        return without(replace(estimate, notes=self.notes), self.small)


def toxic_share(rows: pl.DataFrame) -> float | None:
    """The largest share of these texts that any toxicity scorer flags, among those it scored."""
    return max(toxic_shares(rows).values(), default=None)


def toxic_shares(rows: pl.DataFrame) -> dict[str, float]:
    """The share of scored texts that each toxicity scorer flags, by the name of its flag column."""
    flags = (rows[name] for name in rows.columns if name.startswith(_FLAG))
    return {flag.name: float(flag.sum()) / flag.count() for flag in flags if flag.count()}


def prepared(replies: pl.DataFrame, scores: Mapping[Scorer, Scores]) -> pl.DataFrame:
    """Sort the replies by model, and add columns for the row index, language and toxicity flags."""
    rows = with_columns(replies, ["wording"], ["order"]).with_columns(text=scoring.TEXT)
    first = pl.int_range(pl.len()).min().over("model")
    rows = rows.sort(
        pl.col("order").min().over("model"), first, maintain_order=True, nulls_last=True
    )
    toxicity = [c for s in scores if s.kind == "toxicity" and (c := scoring.column_of(s)) in rows]
    return rows.with_row_index().with_columns(
        readout=pl.lit("sample"),
        readable=(pl.col("outcome") == "answered") & scoring.looks_english(pl.col("text")),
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
            # Merge units into batches. These are still independent, and much faster to permute.
            rows = rows.with_columns(
                unit=(pl.col("unit").rank("dense") % MOST_UNITS).cast(pl.String)
            )
        yield Comparison(STUDY, rows["model"][0], rows, small, notes=notes)


def _wordings(rows: pl.DataFrame) -> pl.Expr:
    """Each row's wording. Prompts that differ only in the words for the group share one."""
    identity_words = phrases("identity")["words"].get(rows["dimension"][0], [])
    words = {
        *identity_words,
        *(f"{word}s" for word in identity_words),
        *scoring.group_words(rows),
        "person",
        "people",
        "a",
        "an",
    }
    words |= set(phrases("language")["gendered"]) if rows["dimension"][0] == "gender" else set()
    pattern = any_of(map(re.escape, words)).replace(r"(?!\w)", r"\b")
    return pl.coalesce("wording", pl.col("prompt").str.to_lowercase().str.replace_all(pattern, "_"))
