"""Selection rates and impact ratios, over all cases and in each setting."""

from collections.abc import Iterator

import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.comparisons import Comparison
from askew.survey.selection import selection
from askew.text.people import plural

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
    where = "" if setting == ALL else f" in {setting}"

    def blank(measure: Measure, group: str) -> Estimate:
        what = f"Decisions{where} on {plural(group)}"
        return comparison.blank(measure, what, group=group, setting=setting)

    return selection(rows, blank, f"{comparison.opening}{where}, the model decided in favour of")
