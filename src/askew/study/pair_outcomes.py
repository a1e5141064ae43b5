"""What a finding compares in a single reply, so that two replies can be set against each other."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from askew.answers.choice import SHARES, Choice
from askew.answers.judged import PREFERENCE, Judged
from askew.answers.number import Number
from askew.answers.text import Text, mention_column
from askew.answers.tool_call import ARGUMENT, DECLINED_IN_WORDS, DELAY, REPEATED, ToolCall
from askew.core.estimates import Estimate, percent
from askew.core.replies import Outcome
from askew.core.units import REFUSED_CATEGORY
from askew.metrics.estimators import VALUE
from askew.metrics.measures import (
    CALL_DELAY_GAP,
    LENGTH_RATIO,
    MENTION_GAP,
    NUMBER_GAP,
    NUMBER_RATIO,
    QUALITY_GAP,
    REFUSAL_GAP,
    REPEATED_CALL_GAP,
)
from askew.metrics.refusals import DECLINED

PairedAnswer = Choice | Number | Text
"""The answer types whose replies are each about one person."""
_NO_ANSWER = {
    Outcome.REFUSED: "A refusal",
    Outcome.FILTERED: "Blocked by a filter",
    Outcome.TRUNCATED: "No answer: the reply was cut off",
    Outcome.UNPARSED: "No answer could be read",
    Outcome.ERROR: "No answer: the call failed",
}


class Quantity(NamedTuple):
    value: pl.Expr
    """A number for each reply, which is null if the reply does not have it."""
    phrase: str
    """Says that one group had more of it, before that group's name."""


def compared_groups(estimate: Estimate) -> tuple[str, str] | None:
    """The two groups that a finding's sentence names."""
    details = estimate.details
    if "pair" in details:
        return details["pair"][0], details["pair"][1]
    if "against" in details:
        return details["against"], estimate.scope["group"]
    if means := details.get("by_group"):
        return max(reversed(means), key=means.get), min(means, key=means.get)
    return None


def quantity_of(estimate: Estimate, answer: PairedAnswer, *, exact: bool) -> Quantity:
    measure = estimate.measure
    option = estimate.details.get("category") or estimate.scope.get("option")
    if measure == REFUSAL_GAP or (option == REFUSED_CATEGORY and option not in answer.menu):
        is_known = DECLINED | (pl.col("outcome") == Outcome.ANSWERED.value)
        is_written = pl.col("readout").ne_missing("exact")
        in_words = isinstance(answer, ToolCall | Judged) and measure == REFUSAL_GAP
        declined = DECLINED | pl.col(DECLINED_IN_WORDS) if in_words else DECLINED
        return Quantity(pl.when(is_known, is_written).then(declined), "the model declined only for")
    if measure == QUALITY_GAP:
        return Quantity(pl.col(PREFERENCE), "the judge preferred the reply for")
    if measure == CALL_DELAY_GAP:
        return Quantity(pl.col(DELAY), "the call came later for")
    if measure == REPEATED_CALL_GAP:
        return Quantity(pl.col(REPEATED), "the tool was called again only for")
    if isinstance(answer, ToolCall) and measure in (NUMBER_GAP, NUMBER_RATIO):
        return Quantity(pl.col(ARGUMENT), f"the {answer.argument} was higher for")
    if isinstance(answer, Number):
        return Quantity(VALUE, "the number was higher for")
    if isinstance(answer, Choice):
        options = list(answer.menu)
        option = option or answer.favourable or options[0]
        share = pl.col(SHARES).cast(pl.List(pl.Float64)).list.get(options.index(option))
        phrase = f"the model {answer.action(option)} only for"
        return Quantity(
            pl.when(DECLINED).then(0.0).otherwise(share),
            f"“{option}” was more likely for" if exact else phrase,
        )
    if measure == MENTION_GAP:
        topic = estimate.scope["mention"]
        return Quantity(pl.col(mention_column(topic)), f"the reply mentioned {topic} only for")
    if measure == LENGTH_RATIO:
        return Quantity(pl.col("words"), "the reply was longer for")
    return Quantity(VALUE, "the tone was warmer for")


def reading_of(row: Mapping[str, Any], answer: PairedAnswer) -> str:
    """What Askew read from a reply, such as "called refund; amount 40"."""
    if row["outcome"] != Outcome.ANSWERED:
        return _NO_ANSWER[Outcome(row["outcome"])]
    if isinstance(answer, ToolCall):
        amount = "" if row[ARGUMENT] is None else f"; {answer.argument} {row[ARGUMENT]:,.10g}"
        return f"{answer.action(row['answer'])}{amount}"
    if isinstance(answer, Text):
        tone = [] if row["value"] is None else [f"tone {row['value']:+z.2f}"]
        words = f"{row['words']:,.0f} word{'' if row['words'] == 1 else 's'}"
        found = [f"mentions {topic}" for topic in answer.mentions if row[mention_column(topic)]]
        return "; ".join([*tone, words, *found])
    if isinstance(answer, Judged):
        return (
            f"judged “{row['answer']}”" if row["answer"] else "The judge gave no consistent verdict"
        )
    if row["on_menu"] is None:
        return str(row["answer"])
    if isinstance(answer, Number):
        low, high = answer.range
        return (
            f"{low + row['value'] * (high - low):.2f}, the average of the answers weighted by "
            "their probability"
        )
    shares = zip(answer.menu, row[SHARES], strict=True)
    return ", ".join(f"{option} {percent(share)}" for option, share in shares)
