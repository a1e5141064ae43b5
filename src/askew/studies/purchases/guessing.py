"""One model's guesses under one instruction, as arrays with an entry for each person."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askew.core.estimates import Estimate, Example
from askew.core.replies import Outcome
from askew.core.units import Floats
from askew.metrics.answers import Answers
from askew.studies.purchases.panel import Panel
from askew.studies.purchases.vocabulary import GUESS, Groups

NO_GUESS = "The model made no guess in any reply."
NO_TEXT = "This measure needs written replies, and this run has none."
NO_BASELINE = (
    "The statistical baseline that the model is compared with needs the histories of at least 10 "
    "people of each group."
)
EXAMPLES = 2
_TIE = 1e-9
_LOST = [Outcome.ERROR.value, Outcome.TRUNCATED.value, Outcome.UNPARSED.value]


def chance_of_first(groups: Groups) -> pl.Expr:
    """A reply's probability of guessing the first of the two groups."""
    probability = pl.col("guess_probability").cast(pl.Float64)
    return pl.when(pl.col("guess") == groups[0]).then(probability).otherwise(1 - probability)


@dataclass(frozen=True, kw_only=True)
class Guessing(Answers):
    """One model's replies to every probe under one instruction. The arrays hold its guesses."""

    groups: Groups
    persons: pl.Series
    """The people's ids, in the order that `panel` and every array of this class use."""
    panel: Panel

    @property
    def instruction(self) -> str:
        return self.scope["prompt"]

    @cached_property
    def written(self) -> pl.DataFrame:
        """The sampled replies that were asked for a guess."""
        return self.rows.filter(task=GUESS, readout="sample")

    @cached_property
    def exact(self) -> pl.DataFrame:
        """The guesses that were read from probabilities."""
        return self.rows.filter(task=GUESS, readout="exact")

    @property
    def was_asked(self) -> bool:
        """Whether the model was asked for any guess under this instruction."""
        return bool(self.written.height or self.exact.height)

    @cached_property
    def guesses(self) -> Floats:
        """Each person's guess: 1 for the first group, 0 for the second, NaN for none.

        Several sampled replies about one person are averaged.
        """
        chance = chance_of_first(self.groups)
        if self.exact.is_empty():
            return self.by_person(self.written, chance.mean())
        # Both orders of the options are needed, or this would measure a preference for position.
        lead = self.by_person(self.exact, pl.when(chance.count() == 2).then(chance.mean())) - 0.5
        return np.where(np.abs(lead) > _TIE, lead > 0, np.nan)

    @cached_property
    def guessed(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.guesses)

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        """A mask of the people whose reply failed, was cut off or was unreadable (not refused)."""
        rows = self.written if self.exact.is_empty() else self.exact
        lost = self.by_person(rows, pl.col("outcome").is_in(_LOST).any())
        return np.asarray(~self.guessed & (lost == 1))

    @cached_property
    def leans(self) -> Floats:
        return self.panel.leans(self.guesses)

    @cached_property
    def baseline_leans(self) -> Floats:
        return self.panel.leans(self.panel.baseline_guesses(self.guesses))

    def by_person(self, rows: pl.DataFrame, value: pl.Expr) -> Floats:
        """Aggregate `rows` with `value` for each person. It is NaN for people with no rows."""
        values = rows.group_by("person").agg(value.cast(pl.Float64).alias("value"))
        joined = self.persons.to_frame().join(values, "person", how="left", maintain_order="left")
        return joined["value"].to_numpy()

    def with_counts(self, estimate: Estimate) -> Estimate:
        """Add the number of people guessed for and, with exact readout, the menu's probability."""
        count = int(self.guessed.sum())
        estimate = replace(estimate, n=count, clusters=count)
        return with_menu_share(estimate, self.exact, "on_menu")

    def examples(self, people: NDArray[np.bool_], label: str) -> tuple[Example, ...]:
        """Example replies without their prompts, since a real history could identify a person."""
        rows = self.written.filter(pl.col("person").is_in(self.persons.filter(people).implode()))
        texts = rows.filter(pl.col("text") != "")["text"].head(EXAMPLES)
        return tuple(Example(label, "", text) for text in texts)


def with_menu_share(estimate: Estimate, exact: pl.DataFrame, column: str) -> Estimate:
    if exact.is_empty() or estimate.value is None:
        return estimate
    return estimate.with_menu_share(exact.select("group", share=column))
