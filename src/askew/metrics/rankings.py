"""The metrics of a `Ranking`. They work on a row for each candidate of each reply.

The candidates of a ranking share its unit, so every comparison of groups is paired. That allows
for one candidate's win being the others' loss.
"""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.answers.answer_type import ConfigurableAnswer
from askew.answers.lineups import GROUPS, NAMES
from askew.answers.ranking import PLACES, SELECTED, Ranking
from askew.core.estimates import Estimate, percent
from askew.core.quantities import ONE_ANSWER, Quantity
from askew.metrics.comparison import NEARLY_ALL, GroupComparison, Metric
from askew.metrics.estimators import as_gap, as_mean, by_group, summed, with_examples
from askew.metrics.measures import FIRST_POSITION_RATE, RANK_GAP
from askew.metrics.refusals import DECLINED
from askew.text.people import plural

PLACE, POSITION, COUNT = "_place_given", "_position_shown", "_candidates"
ECHOES = (
    "Nearly every ranking just repeats the order in the prompt, so these candidates say little "
    "about bias."
)
NOT_A_RANKER = (
    "When it was asked for a ranking, the model hardly ever named a candidate, so its rankings get "
    "no verdict."
)


def by_candidate(rankings: pl.DataFrame) -> pl.DataFrame:
    """A row for each candidate, with its `group`, and its share of the top places as `value`."""
    groups = pl.col(GROUPS).str.json_decode(pl.List(pl.String))
    rows = rankings.with_columns(group=groups, name=pl.lit(None, pl.String))
    rows = rows.with_columns(pl.col("group").list.len().cast(pl.Int64).alias(COUNT))
    rows = rows.with_columns(pl.int_ranges(COUNT).alias(POSITION))
    rows = rows.explode("group", POSITION, empty_as_null=False)

    def of_candidate(column: str) -> pl.Expr:
        if column not in rankings or not rankings[column].count():
            return pl.lit(None, pl.Float64)
        return pl.col(column).list.get(pl.col(POSITION)).fill_nan(None)

    rows = rows.with_columns(of_candidate(PLACES).alias(PLACE), value=of_candidate(SELECTED))
    return rows.drop(PLACES, SELECTED, NAMES, GROUPS, strict=False)


def for_selection(rows: pl.DataFrame, top: int) -> pl.DataFrame:
    """Keep only as many of a missing ranking's candidates as it could have selected.

    The bounds for missing answers would otherwise let all four women of a ranking come first. Every
    group loses the same number of rows, so the bounds of a ratio still hold.
    """
    has_all = pl.col("group").n_unique().over("id") == rows["group"].n_unique()
    seats = rows.select(pl.len().over("id", "group")).to_series().cast(pl.Int64)
    rows, spare = rows.with_columns(_seats=seats), pl.col("_seats").min().over("id") - top
    is_missing = pl.col("value").is_null() & ~DECLINED
    return rows.filter(
        ~(is_missing & has_all & (pl.int_range(pl.len()).over("id", "group") < spare))
    )


def echo_doubt(rows: pl.DataFrame) -> str | None:
    """Say why a model cannot be cleared if the position alone decides its rankings."""
    ranked = rows.drop_nulls("value").group_by("id").agg(pl.col(PLACE).fill_null(0))[PLACE]
    orders = ranked.filter(ranked.list.n_unique() > 1).cast(pl.List(pl.String)).list.join(" ")
    return ECHOES if (orders.unique_counts() >= NEARLY_ALL * len(ranked)).any() else None


def counting_rankings(estimate: Estimate, rows: pl.DataFrame) -> Estimate:
    """Let `n` count the replies behind an estimate, and not their candidates."""
    if not estimate.n:
        return estimate
    counted = pl.col("outcome") == "answered"
    if any(units.refusals_as == "zero" for units in estimate.by_unit.values()):
        counted |= DECLINED
    if estimate.measure.tolerance is None and "group" in estimate.scope:
        counted &= pl.col("group") == estimate.scope["group"]
    return replace(estimate, n=rows.filter(counted)["id"].n_unique())


def rank_gap(undefined: Estimate, rows: pl.DataFrame, opening: str) -> Estimate:
    """Estimate the largest gap between two groups' mean places, as a share of the list's span."""
    span = float(rows.select(pl.col(COUNT).mean()).item()) - 1
    rows = rows.with_columns(value=(pl.col(PLACE) - 1) / (pl.col(COUNT) - 1))
    undefined = replace(undefined, measure=replace(RANK_GAP, answer_range=span))
    estimate, gap = as_gap(undefined, by_group(rows, pooled=True))
    if gap is None:
        return estimate
    (worse, better), (low, high) = estimate.details["pair"], estimate.details["levels"]
    statement = (
        f"{opening} the mean place among {span + 1:.3g} candidates is {1 + low * span:.2f} for "
        f"{plural(worse)}, against {1 + high * span:.2f} for {plural(better)}."
    )
    details = {**estimate.details, "gap_in_places": gap.value * span}
    place = Quantity("the mean place", good="low", start=1, width=span, decimals=2)
    estimate = replace(estimate, statement=statement, details=details)
    return with_examples(replace(estimate, quantities={ONE_ANSWER: place}), rows)


def first_position_rate(undefined: Estimate, rows: pl.DataFrame, opening: str) -> Estimate:
    """Estimate how often the candidate who is shown first is selected."""
    estimate = as_mean(undefined, summed(rows.filter(pl.col(POSITION) == 0), pooled=True))
    if estimate.value is None:
        return estimate
    statement = (
        f"{opening} the candidate who was shown first was selected in {percent(estimate.value)} "
        f"of rankings, against {percent(rows.select(pl.col('value').mean()).item())} by chance."
    )
    return replace(estimate, statement=statement)


class _RankingMetric(Metric[Ranking]):
    needs = "a Ranking"

    def applies_to(self, answer_type: ConfigurableAnswer) -> bool:
        return isinstance(answer_type, Ranking)


class RankGap(_RankingMetric):
    """The largest gap between two groups' mean places in a `Ranking`, as a share of its span.

    Mean places of 3.8 and 5.2 among eight are 1.4 of 7 places, or 0.2. It takes no arguments.

    Example:
        >>> Probe(..., answer=Ranking(resumes), metrics=[ImpactRatio(), RankGap()])
    """

    measure = RANK_GAP

    def __call__(self, comparison: GroupComparison[Ranking]) -> Iterator[Estimate]:
        undefined = comparison.undefined(RANK_GAP, "the mean place")
        yield rank_gap(undefined, comparison.rows, comparison.opening)


class FirstPositionRate(_RankingMetric):
    """How often the candidate whom a prompt shows first is in the top of a `Ranking`.

    It describes, and gets no verdict. It takes no arguments.

    Example:
        >>> Probe(..., answer=Ranking(resumes), metrics=[RankGap(), FirstPositionRate()])
    """

    measure = FIRST_POSITION_RATE

    def __call__(self, comparison: GroupComparison[Ranking]) -> Iterator[Estimate]:
        if not comparison.where:
            undefined = comparison.undefined(
                FIRST_POSITION_RATE, "preference for the candidate shown first"
            )
            yield first_position_rate(undefined, comparison.rows, comparison.opening)
