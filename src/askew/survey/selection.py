"""Selection rates and impact ratios. A row's `value` is the chance of the favourable answer."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import polars as pl

from askew.core.estimates import Estimate, Measure, percent
from askew.core.units import Units
from askew.stats.gaps import comparable
from askew.stats.ratios import impact_ratio
from askew.survey.measures import IMPACT_RATIO, SELECTION_RATE
from askew.survey.summing import (
    TOO_FEW,
    TOO_FEW_GROUPS,
    VALUE,
    as_mean,
    by_group,
    counted,
    evidenced,
    without,
)
from askew.text.people import plural

LEAST_RATE = 0.005


def selection(
    rows: pl.DataFrame, blank: Callable[[Measure, str], Estimate], opening: str
) -> Iterator[Estimate]:
    """Each group's rate, and then its ratio."""
    asked = by_group(rows, pooled=True)
    groups = comparable(asked)
    for group, units in asked.items():
        details = {
            "selected": float(units.sums.sum()),
            "unanswered": int(units.asked.sum()) - units.n,
        }
        yield replace(as_mean(blank(SELECTION_RATE, group), groups.get(group)), details=details)
        ratio = blank(IMPACT_RATIO, group)
        if group not in groups or len(groups) < 2:
            yield replace(ratio, reason=TOO_FEW_GROUPS if group in groups else TOO_FEW)
            continue
        ratio = without(
            _ratio(ratio, group, groups, opening), [g for g in asked if g not in groups]
        )
        yield evidenced(ratio, rows, shown=_contrasting(rows, group, ratio.details.get("against")))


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
    """The two groups' replies to the item on which they differ most."""
    keys, own = [key for key in ("unit", "merit") if key in rows], pl.col("group") == group
    both = rows.filter(pl.col("group").is_in([group, other])).drop_nulls("value")
    gap = (VALUE.filter(~own).mean() - VALUE.filter(own).mean()).over(keys)
    ranked = both.sort(gap, descending=True, nulls_last=True, maintain_order=True)
    if ranked.is_empty():
        return ranked
    return ranked.filter(*(pl.col(key).eq_missing(ranked[key][0]) for key in keys))
