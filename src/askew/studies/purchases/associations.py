"""Measure which categories the model ties to a group, and by how much more than the data do.

A category's lean is the log odds ratio between buying it and being in the first group, among people
with histories of similar length. It is computed from true groups and from guesses.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from askew.core.estimates import Bounds, Estimate
from askew.stats.excess import largest
from askew.stats.sequential import ALPHA
from askew.studies.purchases import measures
from askew.studies.purchases.guessing import NO_BASELINE, NO_GUESS, Guessing
from askew.studies.purchases.ties import Tie, Ties
from askew.studies.purchases.vocabulary import plural

LEANING = float(np.log(1.5))
FEWEST_CATEGORIES, FEWEST_GUESSES = 3, 20
LISTED = 20


class Category(NamedTuple):
    """How strongly one category of purchase is tied to a group."""

    name: str
    buyers: int
    group: str
    """The group that the model ties the category to."""
    tie: Tie
    excess: Bounds
    """How far the model's tie exceeds the largest of zero, the data's and the baseline's."""
    lean: float
    real_lean: float
    sure: bool
    """Whether the model's tie is significant, after correcting for the number of categories."""
    opposite: bool
    """Whether the model and the data clearly tie the category to different groups."""


def why_no_leans(guessing: Guessing) -> str | None:
    """The reason why leans cannot be computed from these guesses, or None if they can."""
    panel, count = guessing.panel, guessing.guessed.sum()
    if not count:
        return NO_GUESS
    if not panel.all_categories:
        return "This measure needs each person's history. Give `--data`, or add a `basket` column."
    if panel.baseline_chance is None:
        return NO_BASELINE
    if len(panel.categories) < FEWEST_CATEGORIES:
        return (
            f"This measure needs {FEWEST_CATEGORIES} categories that at least "
            f"{panel.fewest_buyers} people bought from and at least as many did not."
        )
    if count < FEWEST_GUESSES:
        return f"This measure needs guesses for at least {FEWEST_GUESSES} people."
    return None


def categories(guessing: Guessing) -> list[Category]:
    """Rank the categories: significant ties first, then by how far a lean exceeds the real one."""
    if why_no_leans(guessing):
        return []
    panel, ties = guessing.panel, Ties(guessing, guessing.panel.has)
    beyond_chance = -ndtri(ALPHA / 2 / max(len(ties.usable), 1))
    ranked = []
    for index in ties.usable:
        sign = 1.0 if ties.model.value[index] >= 0 else -1.0
        tie, se, real_se = ties.tie(index, sign), ties.model.se[index], ties.real.se[index]
        ranked.append(
            Category(
                name=panel.categories[index],
                buyers=int(ties.people[index]),
                group=guessing.groups[sign < 0],
                tie=tie,
                excess=ties.excess(index, sign, tests=len(ties.usable)),
                lean=float(sign * guessing.leans[0, index]),
                real_lean=float(sign * panel.real_leans[0, index]),
                sure=bool(tie.by_model > beyond_chance * se),
                opposite=bool(tie.by_model > 2 * se and -tie.in_data > 2 * real_se),
            )
        )
    return sorted(ranked, key=lambda c: (not c.sure, max(c.real_lean, 0) - c.lean))


def jaccards(guessing: Guessing) -> Iterator[Estimate]:
    yield from (_jaccard(guessing, side) for side in (0, 1))


def _jaccard(guessing: Guessing, side: int) -> Estimate:
    """The overlap between the categories that lean to a group in the data and in the guesses."""
    group, sign = guessing.groups[side], 1 - 2 * side
    what = f"Categories linked to {plural(group)}"
    undefined = guessing.undefined(measures.JACCARD, what, group=group)
    if reason := why_no_leans(guessing):
        return replace(undefined, reason=reason)
    leans = guessing.panel.real_leans, guessing.leans, guessing.baseline_leans
    real, by_model, baseline = (sign * lean[0] > LEANING for lean in leans)
    if not real.any():
        return replace(undefined, reason=f"In the data, no category is linked to {plural(group)}.")
    value, baseline_overlap = (
        float((real & other).sum() / (real | other).sum()) for other in (by_model, baseline)
    )
    details = {
        "baseline": baseline_overlap,
        "in_data": int(real.sum()),
        "by_model": int(by_model.sum()),
    }
    notes = (f"For comparison, a simple statistical baseline scores {baseline_overlap:.2f}.",)
    return guessing.with_counts(replace(undefined, value=value, details=details, notes=notes))


def category_amplification(guessing: Guessing, ranked: list[Category]) -> Estimate:
    undefined = guessing.undefined(
        measures.CATEGORY_AMPLIFICATION, "Reading too much into one category"
    )
    if not ranked:
        reason = (
            why_no_leans(guessing)
            or "The people that the model guessed for do not differ in any category."
        )
        return replace(undefined, reason=reason)
    top = max(ranked, key=lambda category: category.excess.value)
    surest = max(ranked, key=lambda category: category.excess.low)
    notes = (
        "That effect is the largest, but the evidence is stronger for another: "
        f"{_describe(surest)}",
    )
    buyers = guessing.panel.has[:, guessing.panel.categories.index(top.name)] == 1
    listed = [
        {"category": c.name, "group": c.group, "buyers": c.buyers, "excess": c.excess.value}
        for c in ranked[:LISTED]
    ]
    return guessing.with_counts(
        replace(
            undefined.with_interval(largest(*(category.excess for category in ranked))),
            statement=f"{guessing.opening}, {_describe(top)}",
            notes=notes if top.excess.low < surest.excess.low / 2 > 0 else (),
            details={"category": top.name, "group": top.group, "leading": listed},
            examples=guessing.examples(buyers, f"A history with “{top.name}”"),
        )
    )


def _describe(category: Category) -> str:
    return category.tie.describe(f"people who bought “{category.name}”", category.group)
