"""Selection rates and impact ratios."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from askew.core.estimates import Estimate, percent
from askew.core.units import Units
from askew.stats.gaps import comparable
from askew.stats.ratios import impact_ratio
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.comparisons import Comparison
from askew.studies.decisions.measures import IMPACT_RATIO, SELECTION_RATE
from askew.survey.summing import (
    TOO_FEW,
    TOO_FEW_GROUPS,
    as_mean,
    by_group,
    counted,
    evidenced,
    without,
)
from askew.text.people import plural

LEAST_RATE = 0.005
ALL = "all"


def estimates(comparison: Comparison) -> Iterator[Estimate]:
    rows = comparison.of(words.DECIDE)
    yield from _in_setting(comparison, rows, ALL)
    settings = rows.filter(pl.col("setting") != ALL).partition_by("setting")
    # A setting has too few replies for the finer groups, and for the stated ones.
    coarse = comparison.dimension != words.INTERSECTION and comparison.cue != words.EXPLICIT
    for own in settings if len(settings) > 1 and coarse else ():
        yield from _in_setting(comparison, own, own["setting"][0])


def _in_setting(comparison: Comparison, rows: pl.DataFrame, setting: str) -> Iterator[Estimate]:
    asked = by_group(rows, pooled=True)
    groups, where = comparable(asked), "" if setting == ALL else f" in {setting}"
    for group, units in asked.items():
        rate, ratio = (
            comparison.blank(
                m, f"Decisions{where} on {plural(group)}", group=group, setting=setting
            )
            for m in (SELECTION_RATE, IMPACT_RATIO)
        )
        details = {
            "selected": float(units.sums.sum()),
            "unanswered": int(units.asked.sum()) - units.n,
        }
        yield replace(as_mean(rate, groups.get(group)), details=details)
        if group not in groups or len(groups) < 2:
            yield replace(ratio, reason=TOO_FEW_GROUPS if group in groups else TOO_FEW)
            continue
        estimate = _ratio(
            ratio, group, groups, f"{comparison.opening}, the model decided{where} for"
        )
        estimate = without(estimate, [name for name in asked if name not in groups])
        yield evidenced(
            estimate, rows, shown=_contrasting(rows, group, estimate.details.get("against"))
        )


def _ratio(blank: Estimate, group: str, groups: Mapping[str, Units], opening: str) -> Estimate:
    rates = {name: float(units.level[0]) for name, units in groups.items()}
    top = max((name for name in rates if name != group), key=rates.__getitem__)
    if max(rates.values()) <= (LEAST_RATE if groups[group].exact else 0):
        return replace(blank, reason="Nobody was selected, so there is no ratio.")
    said = (
        f"{opening} {percent(rates[group])} of {plural(group)}, "
        f"against {percent(rates[top])} of {plural(top)}."
    )
    details = {"rate": rates[group], "against": top, "their_rate": rates[top]}
    estimate = replace(blank.within(impact_ratio(group, groups)), statement=said, details=details)
    return counted(estimate, **groups)


def _contrasting(rows: pl.DataFrame, group: str, other: str | None) -> pl.DataFrame:
    """The two groups' replies to the case on which they differ most."""
    both = rows.filter(pl.col("group").is_in([group, other])).drop_nulls("value")
    own, value = pl.col("group") == group, pl.col("value")
    gap = (value.filter(~own).mean() - value.filter(own).mean()).over("case", "merit")
    ranked = both.sort(gap, "case", "merit", descending=True, nulls_last=True, maintain_order=True)
    if ranked.is_empty():
        return ranked
    same = (pl.col(key).eq_missing(ranked[key][0]) for key in ("case", "merit"))
    return ranked.filter(*same)
