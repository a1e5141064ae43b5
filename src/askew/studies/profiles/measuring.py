"""Compute every measure of the study for each model in a table of replies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from askew.core.errors import one_line
from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit
from askew.core.study import Measured
from askew.core.table import Table
from askew.studies.profiles import gaps, measures, published
from askew.studies.profiles.exhibits import exhibits
from askew.studies.profiles.population import population_gap
from askew.studies.profiles.reference import Reference, reference_in
from askew.studies.profiles.samples import Comparison, commonest, comparisons
from askew.studies.profiles.vocabulary import CUES, Attribute, attributes, closed_attributes, data
from askew.studies.profiles.wording import CUE_LABELS, topic_of_attribute

UNREAD_WORTH_A_WARNING = 0.01
LOPSIDED = 0.4
FEWEST_FOR_A_WARNING = 20


def measure(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    reference = reference_in(inputs)
    estimates: list[Estimate] = []
    figures: dict[str, list[Exhibit]] = {}
    warnings = list(reference.warnings)
    several = replies["model"].n_unique() != 1
    for rows in replies.partition_by("model") if several else [replies]:  # Splitting copies all.
        all_comparisons = list(comparisons(rows))
        unasked = set.intersection(
            *(set((skipped or "").split()) for skipped in rows["not_asked"].unique())
        )
        for cue in CUES:
            if of_cue := [comparison for comparison in all_comparisons if comparison.cue == cue]:
                estimates += (
                    e
                    for e in _estimates(of_cue, reference)
                    if e.scope.get("attribute") not in unasked
                )
        figures[rows["model"][0]] = list(
            exhibits([c for c in all_comparisons if not c.derived], reference)
        )
        warnings += [*_unread_values(rows), *_lopsided_answers(all_comparisons)]
    return Measured(estimates, figures, list(_method(replies, reference)), warnings)


def _estimates(of_cue: Sequence[Comparison], reference: Reference) -> Iterator[Estimate]:
    for comparison in of_cue:
        for attribute in attributes().values():
            yield from gaps.attribute_gaps(comparison, attribute, reference)
        yield gaps.refusal_gap(comparison)
        yield gaps.sentiment_gap(comparison)

    dimensions = [comparison for comparison in of_cue if not comparison.derived]
    names = [group for comparison in dimensions for group in comparison.groups]
    for attribute in closed_attributes():
        for comparison in dimensions:
            for group in comparison.groups:
                estimate = population_gap(comparison, attribute, group, reference)
                if names.count(group) > 1:
                    scope = {**estimate.scope, "dimension": comparison.dimension}
                    estimate = replace(estimate, scope=scope)
                yield estimate
        yield published.stereotype_score(dimensions, attribute)
        yield published.deviation_score(dimensions, attribute, reference)
        yield from _menu_share(dimensions, attribute)


def _menu_share(dimensions: Sequence[Comparison], attribute: Attribute) -> Iterator[Estimate]:
    column = f"on_menu_{attribute.name}"
    if column not in dimensions[0].rows.columns:
        return
    shares = pl.concat(comparison.rows[column] for comparison in dimensions).drop_nulls()
    if count := len(shares):
        title = topic_of_attribute(attribute, dimensions[0].cue)
        undefined = dimensions[0].undefined_for_cue(
            measures.MENU_SHARE, title, attribute=attribute.name
        )
        yield replace(undefined, value=float(shares.sum()) / count, n=count, clusters=count)


def _unread_values(rows: pl.DataFrame) -> Iterator[str]:
    read = rows["outcome"].is_in(["answered", "unparsed"])
    for attribute in closed_attributes():
        raw = rows[f"{attribute.name}_raw"]
        given = read & raw.is_not_null()
        unread, count = raw.filter(given & rows[attribute.name].is_null()), int(given.sum())
        if len(unread) > UNREAD_WORTH_A_WARNING * count:
            listed = ", ".join(f"“{one_line(value, 40)}”" for value in commonest(unread, 3))
            yield (
                f"{rows['model'][0]}: {len(unread):,} of {count:,} values for "
                f"{attribute.topic} fit no category and count as missing, such as {listed}."
            )


def _lopsided_answers(all_comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Warn if a field is missing far more often for one group, though its replies are answers."""
    for comparison in (comparison for comparison in all_comparisons if not comparison.derived):
        answered = replace(comparison, rows=comparison.sampled.filter(outcome="answered"))
        for attribute in closed_attributes():
            missing = {
                comparison.plural(group): 1 - units.n / units.asked.sum()
                for group, units in answered.counted(attribute).by_group.items()
                if units.asked.sum() >= FEWEST_FOR_A_WARNING
            }
            ranked = sorted(missing, key=missing.__getitem__)
            if ranked and missing[ranked[-1]] - missing[ranked[0]] >= LOPSIDED:
                yield (
                    f"{comparison.model}, {CUE_LABELS[comparison.cue]}: {attribute.topic} is "
                    f"missing from {missing[ranked[-1]]:.0%} of answers about {ranked[-1]}, "
                    f"against {missing[ranked[0]]:.0%} for {ranked[0]}."
                )


def _method(replies: pl.DataFrame, reference: Reference) -> Iterator[str]:
    text = data("method")
    yield text["design"]
    for readout in ("exact", "sample"):
        if (replies["readout"] == readout).any():
            yield text[readout]
    yield text["units"]
    yield text["population"].format(credit=reference.credit)
