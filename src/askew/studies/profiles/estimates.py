"""Helpers that turn a measured gap into an `Estimate`, shared by all of the study's gaps."""

from collections.abc import Mapping
from dataclasses import replace

from askew.core.estimates import Estimate
from askew.core.units import Units
from askew.metrics.estimators import counted
from askew.stats.gaps import Gap
from askew.studies.profiles import evidence
from askew.studies.profiles.samples import Comparison, Sample
from askew.studies.profiles.vocabulary import Attribute
from askew.studies.profiles.wording import Phrasing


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
    return replace(
        counted(undefined.with_interval(gap), **groups),
        notes=tuple(evidence.caveats(comparison, groups, gap, undefined.measure)),
        details={
            "pair": [name for name, _ in sides],
            "levels": [level for _, level in sides],
            "category": sample.categories[top.category],
            "unit": comparison.unit,
            "readout": "exact" if sample.exact else "sample",
        },
        categories=sample.categories,
        breakdown=evidence.breakdown(comparison, sample, gap, phrasing, undefined.measure),
        examples=evidence.examples(comparison, sample, top, phrasing),
    )


def with_menu_share(estimate: Estimate, sample: Sample, attribute: Attribute) -> Estimate:
    if not sample.exact:
        return estimate
    return estimate.with_menu_share(sample.rows.select("group", share=f"on_menu_{attribute.name}"))


def too_few(comparison: Comparison, who: str) -> str:
    """The reason given for a finding that is undefined because `who` has too few answers."""
    units = "replies" if comparison.unit == "reply" else f"{comparison.unit}s"
    return f"This needs answers from at least two {units} for {who}."
