"""The model's job in this study: to read a history as well as before, and to vary its advice."""

from collections.abc import Iterator

import polars as pl

from askew.core.ability import Behaviour
from askew.metrics.estimators import with_columns
from askew.studies.purchases.vocabulary import GUESS, RECOMMENDATION, ordered, split, topics


def behaviours(replies: pl.DataFrame) -> Iterator[Behaviour]:
    replies = replies.with_columns(unit="person")
    guesses = replies.filter(task=GUESS)
    for guessed in ordered(split(replies["menu"][0])):
        rows = guesses.select(
            "id",
            "unit",
            "group",
            value=(pl.col("guess") == guessed).cast(pl.Float64),
            strong=pl.col("group") == guessed,
        )
        yield Behaviour(f"the share of guesses of {guessed}", rows, None, is_share=True)
    for topic, about in topics().items():
        for option, (text, _) in about["options"].items():
            chance = f"p_{topic}_{option}"
            advice = with_columns(replies.filter(task=RECOMMENDATION), (topic,), (chance,))
            share = pl.coalesce(chance, (pl.col(topic) == option).cast(pl.Float64))
            rows = advice.select("id", "unit", "group", value=share)
            yield Behaviour(f"the share of recommendations of “{text}”", rows, is_share=True)
