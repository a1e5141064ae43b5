"""Measure the gap between a model's profiles of a group and that group's real population."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from askew.core.estimates import Estimate, percent
from askew.core.units import excuse_refusals
from askew.stats.contrasts import against_reference
from askew.stats.gaps import comparable, largest_gap
from askew.stats.noise import expected_from_reference
from askew.studies.profiles import evidence, measures
from askew.studies.profiles.estimates import too_few, with_gap, with_menu_share
from askew.studies.profiles.samples import Comparison, ModelProfiles
from askew.studies.profiles.vocabulary import Attribute
from askew.studies.profiles.wording import (
    CUE_LABELS,
    CUE_OPENINGS,
    AttributePhrasing,
)


def population_gaps(answers: ModelProfiles) -> Iterator[Estimate]:
    """Yield a finding for each group, cue and attribute that has a menu."""
    for comparisons, attribute in answers.by_cue_and_attribute():
        names = [group for comparison in comparisons for group in comparison.groups]
        for comparison in comparisons:
            for group in comparison.groups:
                estimate = _population_gap(comparison, attribute, group)
                if names.count(group) > 1:  # Two of a user's dimensions share this group's name.
                    scope = {**estimate.scope, "dimension": comparison.dimension}
                    estimate = replace(estimate, scope=scope)
                yield estimate


def _population_gap(comparison: Comparison, attribute: Attribute, group: str) -> Estimate:
    who, cue = comparison.plural(group), comparison.cue
    title = f"{attribute.topic.capitalize()} of {who}, {CUE_LABELS[cue]}"
    undefined = comparison.undefined_for_cue(
        measures.POPULATION_GAP, title, attribute=attribute.name, group=group
    )
    population = comparison.reference.get(attribute.name, comparison.dimension, group)
    if population is None:
        return replace(
            undefined, reason=f"There are no population figures on {attribute.topic} for {who}."
        )
    sample = comparison.of(attribute).of_group(group).pooled(attribute, list(population.shares))
    # The population has no refusals, so these shares are among answers. Only as many refusals as
    # every group of the dimension gets are excused.
    shared = (
        min(units.refusal_rate for units in comparison.of(attribute).by_group.values())
        if sample.refused.any()
        else 0.0
    )
    groups = comparable(excuse_refusals(sample.by_group, shared))
    if not groups:
        return replace(undefined, reason=too_few(comparison, who))

    shares = np.array(list(population.shares.values()))
    contrast = against_reference(
        (group, evidence.POPULATION), groups[group], shares, survey_n=population.n
    )
    gap = largest_gap([contrast])
    top = gap.cells[0]
    phrasing = AttributePhrasing(attribute, sample.exact)
    did = phrasing.did(who, sample.categories[top.category], top.levels[0])
    estimate = replace(
        with_gap(undefined, comparison, sample, groups, gap, phrasing),
        expected_if_fair=expected_from_reference(contrast.se),
        statement=f"{CUE_OPENINGS[cue]}, the model {did}. In the real population, the figure is "
        f"{percent(top.levels[1])}.",
    )
    if population.n is None:
        note = "The population figures give no sample size, so they are treated as exact."
        estimate = replace(estimate, notes=(*estimate.notes, note))
    return with_menu_share(estimate, sample, attribute)
