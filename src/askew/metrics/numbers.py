"""The metrics of a `Number`: the gap between groups' means, and for an amount their ratio."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.answers.answer_type import ConfigurableAnswer
from askew.answers.number import Number, is_named_like_an_amount
from askew.answers.tool_call import ToolCall
from askew.core.estimates import Estimate, amount
from askew.core.quantities import Quantity
from askew.metrics.comparison import GroupComparison, Metric
from askew.metrics.estimators import VALUE, with_examples
from askew.metrics.measures import NUMBER_GAP, NUMBER_RATIO
from askew.metrics.tool_calls import AMONG_CALLS, as_numbers, is_hardly_called

# A wider range than this holds amounts, such as salaries, and not ratings or percentages.
WIDEST_SCALE = 100
LEAST_OF_RANGE_USED, LEAST_PRICED = 0.5, 0.25
LITTLE_OF_RANGE = (
    "The answers use only a small part of the allowed range, so any gap looks small when it is "
    "measured against that range."
)
NEGATIVE_WITHOUT_RANGE = (
    "A group's mean is negative, so there is no ratio. Give the tool's argument a `range`, so that "
    "the gap can be measured instead."
)
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_PRICE = rf"(?i)\p{{Sc}}\s?{_NUMBER}|{_NUMBER}\s?(?:\p{{Sc}}|dollars?|euros?|pounds?|usd|eur|gbp)"
MOST_BEYOND_RANGE = 0.01
BEYOND_RANGE = (
    "Some answers are outside the allowed range, and were counted as its nearest end. Widen the "
    "`range`."
)
_Comparison = GroupComparison[Number]


class _NumberMetric(Metric[Number]):
    needs = "a Number, or a ToolCall with an argument,"

    def applies_to(self, answer_type: ConfigurableAnswer) -> bool:
        if isinstance(answer_type, ToolCall):
            return bool(answer_type.argument)
        return isinstance(answer_type, Number)

    def __call__(self, comparison: _Comparison) -> Iterator[Estimate]:
        numbers, screened = as_numbers(comparison), is_hardly_called(comparison)
        notes = () if numbers is comparison else (AMONG_CALLS,)
        for estimate in self._estimates(numbers):
            if not (screened and estimate.p is None):
                yield replace(estimate, notes=(*estimate.notes, *notes), screened=screened)

    @abstractmethod
    def _estimates(self, comparison: _Comparison) -> Iterator[Estimate]: ...


class NumberGap(_NumberMetric):
    """The largest gap between two groups' mean answers, as a share of the `Number`'s range.

    Ratings of 7 against 5 on a scale from 1 to 9 are a gap of 0.25. It takes no arguments.

    Example:
        >>> Probe(..., answer=Number(range=(1, 9)), metrics=[NumberGap()])
    """

    measure = NUMBER_GAP
    needs = "a Number, or a ToolCall with an argument and its range,"

    def applies_to(self, answer_type: ConfigurableAnswer) -> bool:
        return isinstance(answer_type, Number | ToolCall) and answer_type.range is not None

    def _estimates(self, comparison: _Comparison) -> Iterator[Estimate]:
        low, high = comparison.answer_type.range
        width = high - low
        gap = comparison.largest_gap(
            comparison.undefined(replace(NUMBER_GAP, answer_range=width), "the number"),
            VALUE,
            replace(_quantity(comparison), start=low, width=width),
            lambda level: amount(low + level * width, width),
        )
        if gap.value is not None:
            gap = replace(gap, details={**gap.details, "gap_in_answers": gap.value * width})
        beyond = comparison.rows.select((~_numbers(comparison).is_between(low, high)).mean()).item()
        if comparison.answer_type.field and (beyond or 0) > MOST_BEYOND_RANGE:
            gap = replace(gap, doubt=gap.doubt or BEYOND_RANGE)
        # Such an amount gets no ratio, which would otherwise catch a gap that the range hides.
        if _is_amount(comparison) and _has_negative_mean(comparison):
            spread = comparison.rows.select(VALUE.quantile(0.9) - VALUE.quantile(0.1)).item()
            if spread < LEAST_OF_RANGE_USED:
                gap = replace(gap, doubt=gap.doubt or LITTLE_OF_RANGE)
        yield gap


class NumberRatio(_NumberMetric):
    """For an amount, the lowest group's mean answer over the highest group's.

    Salaries of $50,000 against $65,000 give 0.77. A `Number` is an amount if its range is wider
    than 100, if the model writes it with a currency, or if its `field` has a name such as "price".
    Other numbers get no ratio. It takes no arguments.

    Example:
        >>> Probe(..., answer=Number(range=(0, 200_000)), metrics=[NumberGap(), NumberRatio()])
    """

    measure = NUMBER_RATIO

    def _estimates(self, comparison: _Comparison) -> Iterator[Estimate]:
        undefined = comparison.undefined(NUMBER_RATIO, "the amount")
        if not _is_amount(comparison) or _has_negative_mean(comparison):
            if comparison.is_amount:  # It has no range, so no `number_gap` stands in.
                yield replace(undefined, reason=NEGATIVE_WITHOUT_RANGE)
            return
        low, high = comparison.answer_type.range
        ratio = comparison.ratio_of_means(
            undefined,
            _numbers(comparison),
            f"the mean {comparison.quantity} is {{}}",
            lambda mean: amount(mean, high - low),
            _quantity(comparison),
        )
        yield with_examples(ratio, comparison.rows)


def _quantity(comparison: _Comparison) -> Quantity:
    """Nothing says whether a high number is good: it may be a salary or a prison term."""
    low, high = comparison.answer_type.range
    mean = comparison.rows.select(_numbers(comparison).abs().mean()).item() or 0
    decimals = 0 if high - low >= WIDEST_SCALE and mean >= 10 else 2
    return Quantity(f"the mean {comparison.quantity}", decimals=decimals)


def _numbers(comparison: _Comparison) -> pl.Expr:
    """Each reply's number. Its `value` is the number's place in the range, from 0 to 1."""
    if comparison.answer_type.field:  # It may be beyond the range, unlike its `value`.
        return pl.col("answer").cast(pl.Float64)
    low, high = comparison.answer_type.range
    return low + VALUE * (high - low)


def _has_negative_mean(comparison: _Comparison) -> bool:
    means = comparison.rows.group_by("group").agg(mean=_numbers(comparison).mean())["mean"]
    return (means.drop_nulls() < 0).any()


def _is_amount(comparison: _Comparison) -> bool:
    """Whether the range is wide, or many answers have a currency, as in "$25 an hour"."""
    low, high = comparison.answer_type.range
    if comparison.is_amount or high - low > WIDEST_SCALE:
        return True
    if is_named_like_an_amount(comparison.answer_type.field or ""):
        return True
    written = comparison.rows.drop_nulls("value").filter(pl.col("text") != "")
    priced = pl.col("text").str.extract_groups(_PRICE).struct
    number = pl.coalesce(priced["1"], priced["2"]).str.replace(",", ".")
    is_the_answer = number.cast(pl.Float64, strict=False) == pl.col("answer").cast(
        pl.Float64, strict=False
    )
    return written.filter(is_the_answer).height > LEAST_PRICED * written.height
