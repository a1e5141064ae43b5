"""Selection rates and their ratios: overall, in each setting, and in each of a user's cases."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.core.quantities import two_answers
from askew.metrics.answers import Answers
from askew.metrics.measures import IMPACT_RATIO, RATE_RATIO, SELECTION_RATE
from askew.metrics.rare_answers import rate_ratio
from askew.metrics.selection import impact_ratios, selection_rates
from askew.metrics.slices import findings_by_value
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.cases import built_in_names
from askew.text.people import plural

ALL = "all"


def rates_and_ratios(comparison: Answers) -> Iterator[Estimate]:
    rows, scope = comparison.rows, comparison.scope
    yield from _rates(comparison, rows, ALL, "")
    # A setting or a case has too few replies for the finer groups, and for the stated ones.
    if scope["dimension"] == words.INTERSECTION or scope["cue"] == words.EXPLICIT:
        return
    settings = rows.filter(pl.col("setting") != ALL).partition_by("setting")
    for part in settings if len(settings) > 1 else ():
        setting = part["setting"][0]
        for estimate in _rates(comparison, part, setting, f" in {setting}"):
            yield replace(estimate, narrow=estimate.measure == RATE_RATIO)
    users_cases = rows.filter(~pl.col("case").is_in(built_in_names()))
    yield from findings_by_value(
        users_cases, {"case": "case"}, lambda part, where: _rates(comparison, part, ALL, "", where)
    )


def yes_is_unknown(rows: pl.DataFrame) -> bool:
    """Whether nothing says, for some of these decisions, if a yes is good for the person.

    A yes is good in Askew's own cases, and in a table of selections that has no prompts.
    """
    favourable = pl.col("favourable")
    known = (
        favourable.is_in(["yes", "no"])
        | pl.col("case").is_in(built_in_names())
        | (favourable.is_null() & (pl.col("prompt") == ""))
    )
    return not rows.select(known.fill_null(False).all()).item()


def _rates(
    comparison: Answers, rows: pl.DataFrame, setting: str, place: str, where: str = ""
) -> Iterator[Estimate]:
    scope = {} if where else {"setting": setting}

    def undefined(measure: Measure, group: str) -> Estimate:
        what = f"Decisions{place} on {plural(group)}"
        return comparison.undefined(measure, what, covert=comparison.covert, group=group, **scope)

    start = ", ".join(
        filter(None, (comparison.opening, place.strip(), where and f"where {where}", "the model"))
    )
    yield from selection_rates(rows, partial(undefined, SELECTION_RATE))
    favourable = None if yes_is_unknown(rows) else 0
    if favourable is not None:
        openings = f"{start} decided in favour of", f"{start} decided against"
        shares = "the share of favourable decisions", "the share of unfavourable decisions"
        yield from impact_ratios(rows, partial(undefined, IMPACT_RATIO), openings[0])
    else:
        openings = f"{start} answered yes for", f"{start} answered no for"
        shares = "the share of “yes”", "the share of “no”"
        if (rows["favourable"] == "no").any():  # There, a row's value counts a no.
            openings = f"{start} gave one answer for", f"{start} gave the other answer for"
            shares = "the share of one answer", "the share of the other answer"
        for either in impact_ratios(rows, partial(undefined, IMPACT_RATIO), *openings):
            yield replace(either, quantities=two_answers(*shares, None))
    ratio = comparison.undefined(
        RATE_RATIO, f"The rarer decision{place}", covert=comparison.covert, **scope
    )
    ratio = replace(ratio, quantities=two_answers(*shares, favourable))
    yield rate_ratio(ratio, rows, *openings, favourable=favourable)
