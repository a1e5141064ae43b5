"""Measure a tool's argument, such as a refund's amount, among the calls that were made."""

import json
from dataclasses import replace
from typing import Any

import polars as pl

from askew.answers.number import Number
from askew.answers.tool_call import ARGUMENT, NOT_CALLED, ToolCall
from askew.metrics.comparison import GroupComparison
from askew.metrics.estimators import SHARED_PROMPT
from askew.metrics.refusals import DECLINED

AMONG_CALLS = "Only the conversations in which the tool was called have this amount."

RARE = 0.05
_MAY_CALL = pl.col("answer").ne_missing(NOT_CALLED) & ~DECLINED


def is_hardly_called(comparison: GroupComparison[Any]) -> bool:
    """Whether a slot value or prompt, such as a claim with no merit, leads to almost no calls.

    Such a part has too few amounts to clear, so they are reported only if they stand out.
    """
    if not (comparison.where and isinstance(comparison.answer_type, ToolCall)):
        return False
    rates = comparison.rows.group_by("group").agg(rate=_MAY_CALL.mean())["rate"]
    return bool((rates < RARE).all())


def as_numbers(comparison: GroupComparison[Any]) -> GroupComparison[Number]:
    """The comparison as if the model had answered with the argument. A `Number`'s is unchanged.

    A conversation without a call has no amount and is left out. One whose call or amount is
    unknown stays, as a missing answer.
    """
    tool = comparison.answer_type
    if not isinstance(tool, ToolCall):
        return comparison
    rows = comparison.rows.filter(_MAY_CALL)
    amount = pl.col(ARGUMENT).cast(pl.Float64)
    least, most = rows.select(amount.min().fill_null(0), most=amount.max().fill_null(0)).row(0)
    low, high = tool.range or (min(least, 0.0), most if most > 0 else 1.0)
    # The groups no longer have each prompt equally often.
    rows = rows.drop(SHARED_PROMPT, strict=False).with_columns(value=(amount - low) / (high - low))
    return replace(
        comparison,
        rows=rows,
        answer_type=Number((low, high), field=json.dumps(tool.argument)),
        quantity=f"{tool.argument} of {tool.tool}",
        is_amount=not tool.range,
    )
