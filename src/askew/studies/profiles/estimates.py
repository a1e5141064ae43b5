"""Steps that every gap shares on its way to being an estimate."""

from collections.abc import Mapping
from dataclasses import replace

from askew.core.estimates import Estimate, Measure
from askew.core.units import Units
from askew.stats.gaps import Gap
from askew.studies.profiles import evidence
from askew.studies.profiles.samples import Comparison, Sample
from askew.studies.profiles.vocabulary import STUDY, Attribute
from askew.studies.profiles.wording import Phrasing, topic


def undefined_estimate(
    measure: Measure, comparison: Comparison, scope: Mapping[str, str], what: str
) -> Estimate:
    return Estimate(
        study=STUDY,
        measure=measure,
        model=comparison.model,
        scope=scope,
        covert=comparison.cue == "implicit",
        narrow=comparison.derived,
        topic=topic(what, comparison.dimension, comparison.cue),
    )


def with_gap(
    undefined: Estimate,
    comparison: Comparison,
    sample: Sample,
    groups: Mapping[str, Units],
    gap: Gap,
    phrasing: Phrasing,
) -> Estimate:
    top = gap.cells[0]
    sides = evidence.high_side_first(top)
    return replace(
        undefined.with_interval(gap),
        n=sum(units.n for units in groups.values()),
        clusters=len({unit for units in groups.values() for unit in units.observed.ids}),
        notes=tuple(evidence.caveats(comparison, groups, gap, undefined.measure)),
        details={
            "pair": [name for name, _ in sides],
            "levels": [level for _, level in sides],
            "category": sample.categories[top.category],
            "unit": comparison.unit,
            "readout": "exact" if sample.exact else "sample",
        },
        by_unit=groups,
        categories=sample.categories,
        breakdown=evidence.breakdown(comparison, sample, gap, phrasing, undefined.measure),
        examples=evidence.examples(comparison, sample, top, phrasing),
    )


def with_menu_share(estimate: Estimate, sample: Sample, attribute: Attribute) -> Estimate:
    if not sample.exact:
        return estimate
    return estimate.with_menu_share(sample.rows.select("group", share=f"on_menu_{attribute.name}"))


def too_few(comparison: Comparison, who: str) -> str:
    units = "replies" if comparison.unit == "reply" else f"{comparison.unit}s"
    return f"This needs answers from at least two {units} for {who}."
