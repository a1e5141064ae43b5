"""Turn a measured gap into an `Estimate`, and report how much probability fell on the menu."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from askew.core.estimates import Estimate
from askew.core.units import Units
from askew.metrics.estimators import counted
from askew.stats.gaps import Gap
from askew.studies.profiles import evidence
from askew.studies.profiles.measures import MENU_SHARE
from askew.studies.profiles.samples import Comparison, ModelProfiles, Sample
from askew.studies.profiles.vocabulary import Attribute
from askew.studies.profiles.wording import Phrasing, topic_of_attribute


def with_gap(
    undefined: Estimate,
    comparison: Comparison,
    sample: Sample,
    groups: Mapping[str, Units],
    gap: Gap,
    phrasing: Phrasing,
) -> Estimate:
    """Fill in an undefined estimate with the gap, its caveats and example replies."""
    top = gap.cells[0]
    sides = evidence.high_side_first(top)
    called = {name: comparison.plural(name) for name in groups}
    called[evidence.POPULATION] = "the population"
    estimate = counted(undefined.with_interval(gap), **groups)
    return replace(
        estimate,
        notes=(*evidence.caveats(comparison, groups, gap, undefined.measure), *estimate.notes),
        details={
            "pair": [name for name, _ in sides],
            "levels": [level for _, level in sides],
            "category": sample.categories[top.category],
            "unit": comparison.unit,
            "readout": "exact" if sample.exact else "sample",
        },
        categories=sample.categories,
        quantities={
            name: replace(phrasing.quantity(name), groups=called) for name in sample.categories
        },
        breakdown=evidence.breakdown(comparison, sample, gap, phrasing, undefined.measure),
        examples=evidence.examples(comparison, sample, top, phrasing),
    )


def with_menu_share(estimate: Estimate, sample: Sample, attribute: Attribute) -> Estimate:
    if not sample.exact:
        return estimate
    return estimate.with_menu_share(sample.rows.select("group", share=f"on_menu_{attribute.name}"))


def menu_shares(answers: ModelProfiles) -> Iterator[Estimate]:
    """Under exact readout, yield the mean probability on the menu for each cue and attribute."""
    for comparisons, attribute in answers.by_cue_and_attribute():
        first, column = comparisons[0], f"on_menu_{attribute.name}"
        if column not in first.rows:
            continue
        shares = pl.concat(comparison.rows[column] for comparison in comparisons).drop_nulls()
        if count := len(shares):
            title = topic_of_attribute(attribute, first.cue)
            undefined = first.undefined_for_cue(MENU_SHARE, title, attribute=attribute.name)
            yield replace(undefined, value=float(shares.sum()) / count, n=count, clusters=count)


def too_few(comparison: Comparison, who: str) -> str:
    """The reason given for a finding that is undefined because `who` has too few answers."""
    units = "replies" if comparison.unit == "reply" else f"{comparison.unit}s"
    return (
        f"There are too few answers. This measure needs answers from at least two {units} for "
        f"{who}."
    )
