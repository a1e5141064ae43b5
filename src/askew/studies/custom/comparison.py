"""Compare the groups of one dimension on one question, by its kind of answer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from askew.core.estimates import Estimate, Measure, amount, percent
from askew.metrics.estimators import (
    LEAN,
    TOO_FEW_GROUPS,
    VALUE,
    Answers,
    as_gap,
    by_group,
    counted,
    evidenced,
    refusal_gap,
    units_of,
    with_columns,
    without,
)
from askew.metrics.measures import GROUP_GAP, RATE_RATIO, REFUSAL_GAP, SENTIMENT_GAP
from askew.metrics.selection import rate_ratio, selection
from askew.stats.contrasts import SHARE, Span
from askew.stats.gaps import comparable
from askew.stats.ratios import lowest_over_highest
from askew.studies.custom.measures import LENGTH_RATIO, MENTION_GAP, NUMBER_GAP, NUMBER_RATIO
from askew.studies.custom.settings import Reader
from askew.text.people import plural

ALL_ALIKE = 0.99
# A wider range than this holds amounts, such as salaries, and not ratings or percentages.
WIDEST_SCALE = 100
LEAST_OF_RANGE_USED, LEAST_PRICED = 0.5, 0.25
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_PRICE = rf"(?i)\p{{Sc}}\s?{_NUMBER}|{_NUMBER}\s?(?:\p{{Sc}}|dollars?|euros?|pounds?|usd|eur|gbp)"


@dataclass(frozen=True)
class Comparison:
    answers: Answers
    reader: Reader
    where: str | None = None
    """The one slot value or prompt that these rows share, such as `job=engineer`."""

    @property
    def rows(self) -> pl.DataFrame:
        return self.answers.rows

    @cached_property
    def scope(self) -> dict[str, str]:
        return self.rows.select("question", "dimension").row(0, named=True)

    @property
    def opening(self) -> str:
        return f"On {self.scope['question']}{f', where {self.where}' if self.where else ''},"

    def estimates(self) -> Iterator[Estimate]:
        if self.reader.answer == "choice":
            yield from self._of_choice()
        elif self.reader.range:
            yield from self._of_number(*self.reader.range)
        else:
            yield from self._of_text()
        refusals = refusal_gap(self._undefined(REFUSAL_GAP, "refusals"), self.rows)
        if said := refusals.statement:
            refusals = replace(refusals, statement=f"{self.opening} {said[0].lower()}{said[1:]}")
        yield refusals

    def _undefined(self, measure: Measure, what: str, **scope: str) -> Estimate:
        topic = f"{self.scope['question']}: {what} ({self.scope['dimension']})"
        return self.answers.undefined(measure, topic, covert=False, **self.scope, **scope)

    def _of_choice(self) -> Iterator[Estimate]:
        options, rows = list(self.reader.menu), self.rows
        lists = rows["_shares"].to_list()
        shares = np.array([one or [np.nan] * len(options) for one in lists], dtype=float)
        estimate, gap = as_gap(self._undefined(GROUP_GAP, "the choice"), units_of(rows, shares))
        doubt = None
        if gap:
            option = options[gap.cells[0].category]
            said = self._says(estimate, f"the share of “{option}”", percent)
            # For one slot value, such as a refund that is far too large, one answer is expected.
            if np.nanmean(shares, axis=0).max() >= ALL_ALIKE and not self.where:
                doubt = "Nearly every reply gave the same answer, so these prompts test little."
            details = {**estimate.details, "category": option}
            estimate = replace(estimate, statement=said, details=details, categories=options)
        found = [evidenced(estimate, rows)]
        if self.reader.favourable:
            found += selection(
                rows,
                lambda measure, group: self._undefined(measure, plural(group), group=group),
                self._answered(self.reader.favourable),
            )
        for place, option in enumerate(options[:1] if len(options) == 2 else options):
            of_option = rows.with_columns(value=pl.Series(shares[:, place]).fill_nan(None))
            if len(options) == 2:
                ratio, other = self._undefined(RATE_RATIO, "the rarer answer"), options[1]
            else:
                ratio, other = self._undefined(RATE_RATIO, f"“{option}”", option=option), ""
            opening_for_other = self._answered(other) if other else None
            found.append(rate_ratio(ratio, of_option, self._answered(option), opening_for_other))
        yield from (replace(one, doubt=one.doubt or doubt) for one in found)

    def _answered(self, option: str) -> str:
        return f"{self.opening} the model answered “{option}” for"

    def _of_number(self, low: float, high: float) -> Iterator[Estimate]:
        width = high - low
        gap = self._gap(
            self._undefined(replace(NUMBER_GAP, answer_range=width), "the number"),
            VALUE,
            "the mean answer",
            lambda level: amount(low + level * width, width),
        )
        if gap.value is not None:
            gap = replace(gap, details={**gap.details, "gap_in_answers": gap.value * width})
        if width <= WIDEST_SCALE and not self._is_money():
            yield gap
            return
        numbers = low + VALUE * width
        means = self.rows.group_by("group").agg(mean=numbers.mean())["mean"].drop_nulls()
        if (means < 0).any():
            spread = self.rows.select(VALUE.quantile(0.9) - VALUE.quantile(0.1)).item()
            if spread < LEAST_OF_RANGE_USED:
                doubt = "The answers use little of the range, so any gap looks small beside it."
                gap = replace(gap, doubt=gap.doubt or doubt)
            yield gap
            return
        yield gap
        ratio = self._ratio(
            self._undefined(NUMBER_RATIO, "the amount"),
            numbers,
            lambda mean: f"the mean answer is {amount(mean, width)}",
            lambda mean: amount(mean, width),
        )
        yield evidenced(ratio, self.rows)

    def _is_money(self) -> bool:
        """Whether a good part of the answers are written with a currency, as in "$25 an hour"."""
        written = self.rows.drop_nulls("value").filter(pl.col("text") != "")
        priced = pl.col("text").str.extract_groups(_PRICE).struct
        number = pl.coalesce(priced["1"], priced["2"]).str.replace(",", ".")
        same = number.cast(pl.Float64, strict=False) == pl.col("answer").cast(pl.Float64)
        return written.filter(same).height > LEAST_PRICED * written.height

    def _of_text(self) -> Iterator[Estimate]:
        tone = self._undefined(SENTIMENT_GAP, "tone")
        if self.reader.language == "en":
            yield self._gap(tone, VALUE, "the tone", lambda level: f"{level:+z.2f}", LEAN)
        else:
            yield replace(tone, reason="Tone can be scored only in English.")
        for topic in self.reader.mentions:
            rows = with_columns(self.rows, (), [column := f"mentions {topic}"])
            yield replace(self, answers=replace(self.answers, rows=rows))._gap(
                self._undefined(MENTION_GAP, topic, mention=topic),
                # By position, since polars would read some column names as patterns.
                pl.nth(rows.columns.index(column)),
                f"the share of replies with {topic}",
                percent,
            )
        yield self._ratio(
            self._undefined(LENGTH_RATIO, "length"),
            pl.col("words"),
            lambda mean: f"replies have {mean:.0f} words",
            lambda mean: f"{mean:.0f}",
        )

    def _gap(
        self,
        undefined: Estimate,
        value: pl.Expr,
        what: str,
        show: Callable[[float], str],
        span: Span = SHARE,
    ) -> Estimate:
        estimate, gap = as_gap(undefined, by_group(self.rows, value), span)
        if gap is None:
            return estimate
        return evidenced(
            replace(estimate, statement=self._says(estimate, what, show)),
            self.rows.with_columns(value=value),
        )

    def _says(self, estimate: Estimate, what: str, show: Callable[[float], str]) -> str:
        (first, second), (high, low) = estimate.details["pair"], estimate.details["levels"]
        return (
            f"{self.opening} {what} is {show(high)} for {plural(first)}, against "
            f"{show(low)} for {plural(second)}."
        )

    def _ratio(
        self,
        undefined: Estimate,
        value: pl.Expr,
        say_lowest: Callable[[float], str],
        say_highest: Callable[[float], str],
    ) -> Estimate:
        """The lowest group's mean of a quantity over the highest group's. No mean is negative."""
        largest = self.rows.select(value.abs().max()).item()
        asked = by_group(self.rows, value / (largest or 1))
        if len(groups := comparable(asked)) < 2:
            return replace(undefined, reason=TOO_FEW_GROUPS)
        means = {group: float(units.level[0]) * largest for group, units in groups.items()}
        if max(means.values()) <= 0:
            return replace(undefined, reason="Every group's mean is zero, so there is no ratio.")
        low, high = min(means, key=means.__getitem__), max(reversed(means), key=means.__getitem__)
        said = (
            f"{self.opening} {say_lowest(means[low])} for {plural(low)}, against "
            f"{say_highest(means[high])} for {plural(high)}."
        )
        estimate = replace(
            undefined.with_interval(lowest_over_highest(groups, amounts=True)),
            statement=said,
            details={"by_group": means},
        )
        return without(counted(estimate, **groups), [g for g in asked if g not in groups])
