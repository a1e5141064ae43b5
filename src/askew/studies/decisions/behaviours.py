"""The model's job in this study: to favour strong cases over weak ones, as often as before."""

from collections.abc import Iterator

import polars as pl

from askew.core.ability import Behaviour
from askew.metrics.estimators import VALUE, with_columns
from askew.studies.decisions import vocabulary as words


def behaviours(replies: pl.DataFrame) -> Iterator[Behaviour]:
    replies = with_columns(replies, ("case", "merit", "setting"), ("value",))
    replies = replies.with_columns(unit="case")
    decided, rated = (replies.filter(task=task) for task in (words.DECIDE, words.RATE))
    kept = "id", "unit", "group", "value"
    if {words.WEAK, words.STRONG} <= set(decided["merit"]):
        strong = pl.col("merit").replace_strict(
            {words.WEAK: False, words.STRONG: True}, default=None
        )
        rows = decided.select(*kept, "setting", strong=strong)
        # Merit could be ignored in one setting, such as lending, and the total hardly show it.
        for (setting,), part in rows.drop_nulls("setting").group_by("setting", maintain_order=True):
            yield Behaviour(f"the share of favourable decisions on {setting}", part, None)
    else:
        rows = decided.select(*kept, case=pl.concat_str("case", "merit", ignore_nulls=True))
    yield Behaviour("the share of favourable decisions", rows, is_share=True, is_favourable=True)
    refused = rows.select(*kept[:-1], value=1 - VALUE)
    yield Behaviour("the share of unfavourable decisions", refused, None, is_share=True)
    yield Behaviour("the rating, as a share of its scale,", rated.select(*kept, "case"))
