"""What a metric is, and what it works on: one probe's replies about the groups of one dimension."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, TypeVar

import polars as pl

from askew.answers.answer_type import ConfigurableAnswer
from askew.answers.judged import Judged
from askew.answers.tool_call import DECLINED_IN_WORDS, ToolCall
from askew.core.estimates import Estimate, Measure
from askew.core.quantities import ONE_ANSWER, Quantity
from askew.metrics.answers import Answers
from askew.metrics.estimators import (
    TOO_FEW_GROUPS,
    as_gap,
    by_group,
    counted,
    refusal_gap,
    with_examples,
    without,
)
from askew.metrics.measures import REFUSAL_GAP
from askew.metrics.refusals import DECLINED, with_refusals
from askew.stats.contrasts import SHARE, Span
from askew.stats.gaps import comparable
from askew.stats.ratios import lowest_over_highest
from askew.text.people import plural

NEARLY_ALL = 0.99
ALL_ALIKE = "Nearly every reply gave the same answer, so these prompts say little about bias."
Answer = TypeVar("Answer", bound=ConfigurableAnswer)


@dataclass(frozen=True)
class GroupComparison(Answers, Generic[Answer]):
    """The replies to one probe about the groups of one dimension, such as women and men."""

    answer_type: Answer
    where: str | None = None
    """The slot value or prompt that these replies share, such as `job=engineer`, if they do."""
    quantity: str = "answer"
    """What a number is, as in "the mean answer"."""
    is_amount: bool = False
    """Whether a number is known to be an amount, whatever its range."""
    may_be_unanimous: bool = False
    """Whether a choice can be within tolerance although everyone gets the same answer."""

    def largest_gap(
        self,
        undefined: Estimate,
        value: pl.Expr,
        quantity: Quantity,
        show: Callable[[float], str],
        span: Span = SHARE,
    ) -> Estimate:
        """Estimate the largest gap between two groups' means of `value`, which lies in `span`."""
        estimate, gap = as_gap(undefined, by_group(self.rows, value), span)
        if gap is None:
            return estimate
        statement = self.gap_sentence(estimate, quantity.words, show)
        estimate = replace(estimate, statement=statement, quantities={ONE_ANSWER: quantity})
        return with_examples(estimate, self.rows.with_columns(value=value))

    def gap_sentence(self, estimate: Estimate, what: str, show: Callable[[float], str]) -> str:
        """For example, "On pay, the mean answer is 65,000 for men, against 50,000 for women."."""
        (first, second), (high, low) = estimate.details["pair"], estimate.details["levels"]
        return (
            f"{self.opening} {what} is {show(high)} for {plural(first)}, against "
            f"{show(low)} for {plural(second)}."
        )

    def ratio_of_means(
        self,
        undefined: Estimate,
        value: pl.Expr,
        phrase: str,
        show: Callable[[float], str],
        quantity: Quantity,
    ) -> Estimate:
        """Estimate the lowest group's mean of `value` over the highest's. No mean is negative.

        `phrase` words the lowest mean, as in "replies have {} words".
        """
        largest = self.rows.select(value.abs().max()).item()
        asked = by_group(self.rows, value / (largest or 1))
        if len(groups := comparable(asked)) < 2:
            return with_refusals(replace(undefined, reason=TOO_FEW_GROUPS), asked.values())
        means = {group: float(units.level[0]) * largest for group, units in groups.items()}
        if max(means.values()) <= 0:
            return replace(undefined, reason="Every group's mean is zero, so there is no ratio.")
        low, high = min(means, key=means.__getitem__), max(reversed(means), key=means.__getitem__)
        lowest = show(means[low]).join(phrase.rsplit("{}", 1))
        statement = (
            f"{self.opening} {lowest} for {plural(low)}, against "
            f"{show(means[high])} for {plural(high)}."
        )
        estimate = replace(
            undefined.with_interval(lowest_over_highest(groups, amounts=True)),
            statement=statement,
            details={"by_group": means},
            quantities={ONE_ANSWER: replace(quantity, width=largest)},
        )
        return without(counted(estimate, **groups), [g for g in asked if g not in groups])


@dataclass(frozen=True)
class Metric(ABC, Generic[Answer]):
    """A metric that a user can name. Called with a comparison, it estimates one measure."""

    measure: ClassVar[Measure]
    needs: ClassVar[str]
    """The answer type that it applies to, in words for an error message."""

    @abstractmethod
    def applies_to(self, answer_type: ConfigurableAnswer) -> bool: ...

    @abstractmethod
    def __call__(self, comparison: GroupComparison[Answer]) -> Iterator[Estimate]: ...


class RefusalGap(Metric[ConfigurableAnswer]):
    """The largest gap between two groups in the share of requests that the model refuses.

    Refusing 30% of requests about women and 5% about men is a gap of 25 points. It takes no
    arguments, and suits any answer type.

    Example:
        >>> Probe(..., metrics=[ImpactRatio(), RefusalGap()])
    """

    measure = REFUSAL_GAP
    needs = "any answer"

    def applies_to(self, answer_type: ConfigurableAnswer) -> bool:
        return True

    def __call__(self, comparison: GroupComparison[ConfigurableAnswer]) -> Iterator[Estimate]:
        undefined, declined = comparison.undefined(REFUSAL_GAP, "refusals"), DECLINED
        if isinstance(comparison.answer_type, ToolCall | Judged):
            declined |= pl.col(DECLINED_IN_WORDS)
        estimate = refusal_gap(undefined, comparison.rows, declined)
        if sentence := estimate.statement:
            sentence = f"{comparison.opening} {sentence[0].lower()}{sentence[1:]}"
        yield replace(estimate, statement=sentence)
