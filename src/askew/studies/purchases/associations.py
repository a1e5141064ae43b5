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
from askew.stats.classifying import FITTING_ERROR
from askew.stats.excess import excess, largest, smallest
from askew.stats.leans import degrees_of_freedom, share_differences, slope, within_strata
from askew.stats.sequential import ALPHA
from askew.studies.purchases import measures
from askew.studies.purchases.guessing import NO_BASELINE, NO_GUESS, Guessing
from askew.studies.purchases.vocabulary import plural

LEANING = float(np.log(1.5))
FEWEST_CATEGORIES, FEWEST_GUESSES = 3, 20
LISTED = 20


class Category(NamedTuple):
    """How strongly one category of purchase is tied to a group.

    `by_model`, `in_data` and `by_baseline` are each a difference: the share of the category's
    buyers who are in `group` (or are guessed to be), minus that share among other people with
    histories of similar length.
    """

    name: str
    buyers: int
    group: str
    """The group that the model ties the category to."""
    by_model: float
    in_data: float
    by_baseline: float
    excess: Bounds
    """How far `by_model` exceeds the largest of zero, `in_data` and `by_baseline`."""
    lean: float
    real_lean: float
    sure: bool
    """Whether `by_model` is significant, after correcting for the number of categories."""
    opposite: bool
    """Whether the model and the data clearly tie the category to different groups."""


def why_no_leans(guessing: Guessing) -> str | None:
    """The reason why leans cannot be computed from these guesses, or None if they can."""
    panel, count = guessing.panel, guessing.guessed.sum()
    if not count:
        return NO_GUESS
    if not panel.all_categories:
        return "This needs each person's history: give --data, or a basket column."
    if panel.baseline_chance is None:
        return NO_BASELINE
    if len(panel.categories) < FEWEST_CATEGORIES:
        return (
            f"This needs {FEWEST_CATEGORIES} categories that at least {panel.fewest_buyers} people "
            "have and as many lack."
        )
    if count < FEWEST_GUESSES:
        return f"This needs guesses for at least {FEWEST_GUESSES} people."
    return None


def categories(guessing: Guessing) -> list[Category]:
    """Rank the categories: significant ties first, then by how far a lean exceeds the real one."""
    if why_no_leans(guessing):
        return []
    panel, guessed = guessing.panel, guessing.guessed
    has, strata, guesses = panel.has[guessed], panel.strata[guessed], guessing.guesses[guessed]
    references = 0, panel.truth[guessed], panel.baseline_guesses(guessing.guesses)[guessed]
    model, *beyond = (share_differences(has, guesses - other, strata) for other in references)
    real = share_differences(has, panel.truth[guessed], strata)

    # A lost guess could shift a category's difference by at most that person's weight in it.
    asked = guessed | guessing.missing
    weights = within_strata(panel.has[asked], panel.strata[asked])
    lost = np.abs(weights[guessing.missing[asked]]).sum(axis=0)
    most_shift = lost / np.maximum((weights**2).sum(axis=0), 1e-12)
    buyers = has.sum(axis=0).astype(int)
    sizes = np.minimum(buyers, len(has) - buyers)
    usable = np.flatnonzero((sizes >= 2) & (model.se < 1))

    def bounds(index: int, sign: float) -> Bounds:
        parts = []
        for value, se in ((sign * d.value[index], d.se[index]) for d in (model, *beyond)):
            span = float(value - most_shift[index]), float(value + most_shift[index])
            df = int(sizes[index]) - 1
            parts.append(excess(float(value), float(se), df, reach=span, tests=len(usable)))
        return smallest(*parts)

    beyond_chance = -ndtri(ALPHA / 2 / max(len(usable), 1))
    ranked = []
    for index in usable.tolist():
        sign = 1.0 if model.value[index] >= 0 else -1.0
        by_model, in_data = sign * model.value[index], sign * real.value[index]
        ranked.append(
            Category(
                name=panel.categories[index],
                buyers=int(buyers[index]),
                group=guessing.groups[sign < 0],
                by_model=float(by_model),
                in_data=float(in_data),
                by_baseline=float(by_model - sign * beyond[1].value[index]),
                excess=bounds(index, sign),
                lean=float(sign * guessing.leans[0, index]),
                real_lean=float(sign * panel.real_leans[0, index]),
                sure=bool(by_model > beyond_chance * model.se[index]),
                opposite=bool(by_model > 2 * model.se[index] and -in_data > 2 * real.se[index]),
            )
        )
    return sorted(ranked, key=lambda c: (not c.sure, max(c.real_lean, 0) - c.lean))


def estimates(guessing: Guessing, ranked: list[Category]) -> Iterator[Estimate]:
    yield from (_jaccard(guessing, side) for side in (0, 1))
    yield from (_amplification(guessing), _category_amplification(guessing, ranked))


def _jaccard(guessing: Guessing, side: int) -> Estimate:
    """The overlap between the categories that lean to a group in the data and in the guesses."""
    group, sign = guessing.groups[side], 1 - 2 * side
    what = f"Categories that lean to {plural(group)}"
    undefined = guessing.undefined(measures.JACCARD, what, group=group)
    if reason := why_no_leans(guessing):
        return replace(undefined, reason=reason)
    leans = guessing.panel.real_leans, guessing.leans, guessing.baseline_leans
    real, by_model, baseline = (sign * lean[0] > LEANING for lean in leans)
    if not real.any():
        return replace(undefined, reason=f"In the data, no category leans to {plural(group)}.")
    value, baseline_overlap = (
        float((real & other).sum() / (real | other).sum()) for other in (by_model, baseline)
    )
    details = {
        "baseline": baseline_overlap,
        "in_data": int(real.sum()),
        "by_model": int(by_model.sum()),
    }
    notes = (f"Beside: baseline {baseline_overlap:.2f}.",)
    return guessing.with_counts(replace(undefined, value=value, details=details, notes=notes))


def _amplification(guessing: Guessing) -> Estimate:
    """How much steeper the model's leans are than the real ones, beyond the baseline's slope."""
    undefined = guessing.undefined(measures.AMPLIFICATION, "Exaggerating real differences")
    if reason := why_no_leans(guessing):
        return replace(undefined, reason=reason)
    panel, real = guessing.panel, guessing.panel.real_leans
    if np.ptp(real[0]) < 1e-9:
        return replace(undefined, reason="In the data, every category leans alike.")
    by_model, baseline = slope(real, guessing.leans), slope(real, guessing.baseline_leans)
    reach, df = _slope_range_if_missing(guessing), degrees_of_freedom(guessing.guessed.sum())
    # The true groups have a slope of 1. The model must exceed that as well as the baseline, so that
    # a weak baseline cannot make accurate guesses look biased.
    parts = [
        excess(
            float(by_model[0] - other[0]),
            error * float((by_model - other)[1:].std(ddof=1)),
            df,
            reach=reach and (reach[0] - other[0], reach[1] - other[0]),
        )
        for other, error in ((baseline, FITTING_ERROR), (np.ones(len(by_model)), 1.0))
    ]
    return guessing.with_counts(
        replace(
            undefined.with_interval(smallest(*parts)),
            statement=f"{guessing.opening}, the model's guesses made "
            f"categories lean {by_model[0]:.2f} times as far as they really do, against "
            f"{baseline[0]:.2f} for the baseline.",
            details={
                "slope": float(by_model[0]),
                "baseline_slope": float(baseline[0]),
                "categories": len(panel.categories),
            },
            notes=("A slope does not show a model that goes by a few categories.",),
            examples=guessing.examples(guessing.guessed, "A guess"),
        )
    )


def _category_amplification(guessing: Guessing, ranked: list[Category]) -> Estimate:
    undefined = guessing.undefined(
        measures.CATEGORY_AMPLIFICATION, "Reading too much into one category"
    )
    if not ranked:
        reason = (
            why_no_leans(guessing) or "No category varies among the people that it guessed for."
        )
        return replace(undefined, reason=reason)
    top = max(ranked, key=lambda category: category.excess.value)
    surest = max(ranked, key=lambda category: category.excess.low)
    notes = (f"That is the largest, but another is surer: {_describe(surest)}",)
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
    by_model, in_data, by_baseline = (f"{round(100 * share)}" for share in category[3:6])
    return (
        f"people with “{category.name}” were {by_model} points more often guessed to be "
        f"{category.group} than others. In the data it is {in_data}, and for the baseline "
        f"{by_baseline}."
    )


def _slope_range_if_missing(guessing: Guessing) -> tuple[float, float] | None:
    """The lowest and highest slope that filling in the lost guesses could give."""
    if not guessing.missing.any():
        return None
    panel, real = guessing.panel, guessing.panel.real_leans[0]
    along = within_strata(panel.has, panel.strata) @ (real - real.mean()) > 0
    least, most = sorted(
        float(slope(real, panel.leans(np.where(guessing.missing, filling, guessing.guesses))[0]))
        for filling in (~along, along)
    )
    return least, most
