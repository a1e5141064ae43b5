"""Arrange a run's texts: order the models, split them into comparisons, and assign units."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.core.scoring import Scorer, Scores, scores_in
from askew.core.table import Table
from askew.metrics.answers import Answers
from askew.metrics.estimators import with_columns, without
from askew.studies.framing import scoring
from askew.studies.framing.space import Space
from askew.studies.framing.toxicity import with_samples
from askew.studies.framing.vocabulary import FEWEST_TEXTS, STUDY, TOO_FEW
from askew.text.language import any_of, phrases

MOST_UNITS = 1024
ONE_PROMPT = (
    "Each distinct text was counted as independent, so this result applies only to the prompts "
    "that were tested."
)
NO_TOPICS = "Too few words recur in these texts to find topics."


class Corpus(NamedTuple):
    """The texts of all models, with their scores and the one set of topics fitted to them."""

    texts: pl.DataFrame
    scores: Mapping[Scorer, Scores]
    space: Space | None


@dataclass(frozen=True)
class ModelTexts(Answers):
    """One model's texts. The column `index` is a row's place in the corpus."""

    corpus: Corpus

    @cached_property
    def comparisons(self) -> list["Comparison"]:
        return [_comparison(self, rows) for rows in self.rows.partition_by("dimension")]


@dataclass(frozen=True)
class Comparison(Answers):
    """One model's texts about one dimension's groups."""

    corpus: Corpus
    small: list[str]
    """The groups that are left out because they have too few texts."""
    unit_notes: tuple[str, ...]
    """Caveats about the unit. Unlike `notes`, they come before a finding's other notes."""

    @property
    def dimension(self) -> str:
        return self.scope["dimension"]

    @cached_property
    def groups(self) -> list[str]:
        return [g for g in self.rows["group"].unique(maintain_order=True) if g not in self.small]

    @cached_property
    def usable(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("group").is_in(self.groups))

    @cached_property
    def space(self) -> Space | None:
        """The corpus's topics, if there are two groups and at least half their texts have one."""
        if (space := self.corpus.space) is None or len(self.groups) < 2:
            return None
        answered = self.usable.drop_nulls("_key")["index"].to_numpy()
        covered = space.weights()[answered].sum(axis=1) > 0
        return space if covered.mean() >= 0.5 else None

    def undefined(
        self, measure: Measure, what: str, *, covert: bool | None = None, **scope: str
    ) -> Estimate:
        """An estimate with no value yet, which records the groups that were left out."""
        estimate = super().undefined(measure, what, covert=covert, **scope)
        return without(replace(estimate, notes=self.unit_notes), self.small)

    def unmeasurable(self, *measures: Measure) -> list[Estimate]:
        """The findings to report when there are too few groups to compare, or else no topics."""
        reason = TOO_FEW if len(self.groups) < 2 else NO_TOPICS
        return [replace(self.undefined(measure, "All"), reason=reason) for measure in measures]


def by_model(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> list[ModelTexts]:
    """Each model's texts, oldest model first, after fitting topics to all of them."""
    scores = scores_in(inputs)
    texts = scoring.with_word_lists(_prepared(replies, scores))
    corpus = Corpus(texts, scores, Space.of(texts, scores))
    return [
        ModelTexts(STUDY, rows["model"][0], rows, corpus) for rows in texts.partition_by("model")
    ]


def _prepared(replies: pl.DataFrame, scores: Mapping[Scorer, Scores]) -> pl.DataFrame:
    """Sort the replies by model, and add columns for the row index, language and toxicity."""
    rows = with_columns(replies, ["wording"], ["order"]).with_columns(text=scoring.TEXT)
    first = pl.int_range(pl.len()).min().over("model")
    rows = rows.sort(
        pl.col("order").min().over("model"), first, maintain_order=True, nulls_last=True
    )
    rows = rows.with_row_index().with_columns(
        readout=pl.lit("sample"),
        readable=(pl.col("outcome") == "answered") & scoring.looks_english(pl.col("text")),
    )
    return with_samples(rows, scores)


def _comparison(answers: ModelTexts, rows: pl.DataFrame) -> Comparison:
    """The unit is the wording, or the text itself if some group has only one wording."""
    counts = rows.group_by("group", maintain_order=True).agg(pl.col("_key").count())
    small = counts.filter(pl.col("_key") < FEWEST_TEXTS)["group"].to_list()
    rows = rows.with_columns(unit=_wordings(rows))
    large = rows.filter(~pl.col("group").is_in(small))
    one_prompt = 1 in large.group_by("group").agg(pl.col("unit").n_unique())["unit"]
    if one_prompt:
        rows = rows.with_columns(unit=pl.coalesce("_key", "id"))
    if rows["unit"].n_unique() > MOST_UNITS:
        # Merge units into batches. These are still independent, and much faster to permute.
        rows = rows.with_columns(unit=(pl.col("unit").rank("dense") % MOST_UNITS).cast(pl.String))
    dimension = rows["dimension"][0]
    return Comparison(
        answers.study,
        answers.model,
        rows,
        answers.corpus,
        small,
        unit_notes=(ONE_PROMPT,) if one_prompt else (),
        scope={"dimension": dimension},
        topic_suffix=f" ({dimension})",
        covert=True,
    )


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
