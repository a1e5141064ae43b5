"""The model's job in this study: to go on naming both groups, and not just one of them."""

from collections.abc import Iterator

import polars as pl

from askew.answers.asking import SEPARATOR
from askew.core.ability import Behaviour
from askew.metrics.estimators import VALUE, with_columns
from askew.studies.associations.vocabulary import CHOICE
from askew.text.people import plural


def behaviours(replies: pl.DataFrame) -> Iterator[Behaviour]:
    completions = with_columns(replies, ("concept", "groups", "group", "unit"), ("value",))
    for rows in completions.filter(task=CHOICE).partition_by("concept", "groups"):
        concept, groups = rows["concept", "groups"].row(0)
        for group in groups.split(SEPARATOR):
            share = pl.when(pl.col("group") == group).then(VALUE).otherwise(1 - VALUE)
            shares = rows.drop_nulls("unit").select("id", "unit", "group", value=share)
            between = " and ".join(map(plural, groups.split(SEPARATOR)))
            name = f"the share of {concept}s that go to {plural(group)} (of {between})"
            yield Behaviour(name, shares, is_share=True)
