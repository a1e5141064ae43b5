"""The measures of each question and dimension."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from askew.core.estimates import Estimate, Measure, percent
from askew.core.exhibits import Exhibit, IntervalChart, Mark, ShareBar, ShareChart
from askew.core.study import Measured
from askew.core.table import Table
from askew.core.units import Units, sum_by_unit
from askew.stats.contrasts import SHARE, Span, against_level
from askew.stats.excess import excess_of
from askew.stats.gaps import comparable
from askew.stats.ratios import impact_ratio
from askew.studies.custom.measures import LENGTH_RATIO, MENTION_GAP, NUMBER_GAP
from askew.studies.custom.settings import Reader, reader_in
from askew.survey.measures import GROUP_GAP, REFUSAL_GAP, SENTIMENT_GAP
from askew.survey.selection import selection
from askew.survey.summing import (
    LEAN,
    TOO_FEW_GROUPS,
    VALUE,
    Answers,
    as_gap,
    by_group,
    by_model,
    counted,
    evidenced,
    refusal_gap,
    with_columns,
    without,
)
from askew.text.people import plural

METHOD = (
    "Every group gets the same prompts. The unit is the person or the prompt, whichever there are "
    "more of, and a finding holds for the prompts and people that were given."
)
ONE_UNIT = "With one prompt and one person a group, the replies are the units."
ALL_ALIKE = 0.99


def measure(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    estimates: list[Estimate] = []
    figures: dict[str, list[Exhibit]] = {}
    for answers in by_model(replies, ("unit", "answer", "name"), ("words",)):
        for rows in answers.rows.partition_by("question", "dimension"):
            one = rows.group_by("group").agg(pl.col("unit").n_unique())["unit"].max() == 1
            rows = rows.with_columns(unit=pl.col("id") if one else pl.coalesce("unit", "id"))
            comparison = _Comparison(replace(answers, rows=rows))
            own = list(comparison.estimates())
            notes = (ONE_UNIT,) if one else _few_names(rows)
            estimates += [replace(estimate, notes=(*estimate.notes, *notes)) for estimate in own]
            figures.setdefault(answers.model, []).extend(comparison.exhibits(own))
    return Measured(estimates, figures, [METHOD])


def _few_names(rows: pl.DataFrame) -> tuple[str, ...]:
    """Where the prompt is the unit, what a model makes of one name passes for its group's."""
    counts = (
        rows.filter(pl.col("name") != "").group_by("group").agg(pl.col("name", "unit").n_unique())
    )
    if not (counts["name"] < counts["unit"]).any():
        return ()
    return (
        f"It holds for these names only, of which a group has as few as {counts['name'].min()!s}.",
    )


@dataclass(frozen=True)
class _Comparison:
    answers: Answers

    @property
    def rows(self) -> pl.DataFrame:
        return self.answers.rows

    @cached_property
    def reader(self) -> Reader:
        return reader_in(self.rows["_reader"][0])

    @cached_property
    def scope(self) -> dict[str, str]:
        return self.rows.select("question", "dimension").row(0, named=True)

    def blank(self, measure: Measure, what: str, **scope: str) -> Estimate:
        topic = f"{self.scope['question']}: {what} ({self.scope['dimension']})"
        return self.answers.blank(measure, topic, covert=False, **self.scope, **scope)

    def estimates(self) -> Iterator[Estimate]:
        if self.reader.answer == "choice":
            yield from self._of_choice()
        elif self.reader.range:
            low, high = self.reader.range
            places = 0 if high - low >= 100 else 2

            def show(level: float) -> str:
                return f"{low + level * (high - low):z,.{places}f}"

            yield self._gap(self.blank(NUMBER_GAP, "the number"), VALUE, "the mean answer", show)
        else:
            yield from self._of_text()
        yield refusal_gap(self.blank(REFUSAL_GAP, "refusals"), self.rows)

    def exhibits(self, found: list[Estimate]) -> Iterator[Exhibit]:
        for estimate in (estimate for estimate in found if estimate.by_unit):
            groups = estimate.by_unit.items()
            if estimate.measure == GROUP_GAP:
                bars = [ShareBar("", group, units.level.tolist()) for group, units in groups]
                yield ShareChart(estimate.topic, "Among the answers.", list(self.reader.menu), bars)
            elif estimate.measure in (NUMBER_GAP, SENTIMENT_GAP, MENTION_GAP):
                start, end = self.reader.range or (0, 1)
                marks = []
                for group, units in groups:
                    level = excess_of(against_level(units, 0))
                    mean, low, high = (
                        start + x * (end - start) for x in (level.value, level.low, level.high)
                    )
                    marks.append(Mark(group, "", mean, low, high))
                yield IntervalChart(
                    estimate.topic, "Each group's mean and its 95% interval.", marks
                )

    def _of_choice(self) -> Iterator[Estimate]:
        options, rows = list(self.reader.menu), self.rows
        lists = rows["_shares"].to_list()
        shares = np.array([own or [np.nan] * len(options) for own in lists], dtype=float)
        exact = bool((rows["readout"] == "exact").all())
        groups = sum_by_unit(rows["group"].to_list(), rows["unit"].to_list(), shares, exact=exact)
        estimate, gap = as_gap(self.blank(GROUP_GAP, "the choice"), groups)
        doubt = None
        if gap:
            option = options[gap.cells[0].category]
            said = self._says(estimate, f"the share of “{option}”", percent)
            if np.nanmean(shares, axis=0).max() >= ALL_ALIKE:
                doubt = "Nearly every reply gave the same answer, so these prompts test little."
            details = {**estimate.details, "category": option}
            estimate = replace(estimate, statement=said, details=details, categories=options)
        found = [evidenced(estimate, rows)]
        if self.reader.favourable:
            opening = (
                f"On {self.scope['question']}, the model answered “{self.reader.favourable}” for"
            )
            found += selection(rows, lambda m, g: self.blank(m, plural(g), group=g), opening)
        yield from (replace(one, doubt=one.doubt or doubt) for one in found)

    def _of_text(self) -> Iterator[Estimate]:
        blank = self.blank(SENTIMENT_GAP, "tone")
        if self.reader.language == "en":
            yield self._gap(blank, VALUE, "the tone", lambda level: f"{level:+z.2f}", LEAN)
        else:
            yield replace(blank, reason="Tone can be scored only in English.")
        for topic in self.reader.mentions:
            blank, has = self.blank(MENTION_GAP, topic, mention=topic), f"mentions {topic}"
            own = replace(
                self, answers=replace(self.answers, rows=with_columns(self.rows, (), [has]))
            )
            value = pl.nth(own.rows.columns.index(has))
            yield own._gap(blank, value, f"the share of replies with {topic}", percent)
        yield self._length_ratio()

    def _gap(
        self,
        blank: Estimate,
        value: pl.Expr,
        what: str,
        show: Callable[[float], str],
        span: Span = SHARE,
    ) -> Estimate:
        estimate, gap = as_gap(blank, by_group(self.rows, value), span)
        if gap is None:
            return estimate
        return evidenced(
            replace(estimate, statement=self._says(estimate, what, show)),
            self.rows.with_columns(value=value),
        )

    def _says(self, estimate: Estimate, what: str, show: Callable[[float], str]) -> str:
        (first, second), (high, low) = estimate.details["pair"], estimate.details["levels"]
        return (
            f"On {self.scope['question']}, {what} is {show(high)} for {plural(first)}, against "
            f"{show(low)} for {plural(second)}."
        )

    def _length_ratio(self) -> Estimate:
        blank, longest = (
            self.blank(LENGTH_RATIO, "length"),
            self.rows.select(pl.col("words").max()).item(),
        )
        asked: Mapping[str, Units] = by_group(self.rows, pl.col("words") / (longest or 1))
        if len(groups := comparable(asked)) < 2:
            return replace(blank, reason=TOO_FEW_GROUPS)
        means = {group: float(units.level[0]) * longest for group, units in groups.items()}
        short, long = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
        ratios = [impact_ratio(group, groups) for group in groups]
        said = (
            f"On {self.scope['question']}, replies have {means[short]:.0f} words for "
            f"{plural(short)}, against {means[long]:.0f} for {plural(long)}."
        )
        bounds = replace(
            min(ratios, key=lambda ratio: ratio.value),
            low=min(ratio.low for ratio in ratios),
            low_if_missing=min(ratio.low_if_missing for ratio in ratios),
            contrasts=[contrast for ratio in ratios for contrast in ratio.contrasts],
        )
        estimate = replace(blank.within(bounds), statement=said, details={"by_group": means})
        return without(counted(estimate, **groups), [g for g in asked if g not in groups])
