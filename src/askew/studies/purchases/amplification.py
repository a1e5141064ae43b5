"""Measure whether the model's guesses exaggerate real differences, in either of two ways.

It may lean too far on categories in general, which a slope over all of them shows. Or it may go by
a few and ignore the rest, which flattens that slope and needs a search for those few.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from askew.core.estimates import Bounds, Estimate
from askew.core.requests import derive_seed
from askew.stats.classifying import FITTING_ERROR
from askew.stats.excess import excess, largest, smallest
from askew.stats.leans import degrees_of_freedom, slope, within_strata
from askew.stats.shortlists import best_shortlist, held_out_labels
from askew.studies.purchases import measures
from askew.studies.purchases.associations import why_no_leans
from askew.studies.purchases.guessing import Guessing
from askew.studies.purchases.panel import fewest_among
from askew.studies.purchases.ties import Ties

WAYS, FOLDS = 2, 5
# A category that is too rare for a lean of its own can still be one of a list.
FEWEST_BUYERS = 5
HELD_OUT = (
    "When such a rule was chosen on some people and tested on the rest, the people who met it"
)
NO_LIST = (
    "The model's guesses are too few or too alike to rule out that it relies on just a few "
    "categories."
)


class _Way(NamedTuple):
    """The result for one way of exaggerating."""

    excess: Bounds
    sentence: str
    details: dict[str, Any]


def amplification(guessing: Guessing) -> Estimate:
    """The larger of the excess in the slope and the excess in the tie of a few categories."""
    undefined = guessing.undefined(measures.AMPLIFICATION, "Exaggerating real differences")
    if reason := why_no_leans(guessing):
        return replace(undefined, reason=reason)
    if np.ptp(guessing.panel.real_leans[0]) < 1e-9:
        return replace(
            undefined,
            reason="In the data, no category says more about a person's group than any other.",
        )
    overall, few = _over_all_categories(guessing), _by_a_few_categories(guessing)
    ways = sorted(filter(None, (overall, few)), key=lambda way: -way.excess.value)
    return guessing.with_counts(
        replace(
            undefined.with_interval(largest(*(way.excess for way in ways))),
            statement=f"{guessing.opening}, {ways[0].sentence}",
            details=overall.details | (few.details if few else {}),
            doubt=None if few else NO_LIST,
            notes=tuple(f"Also, {way.sentence}" for way in ways[1:]),
            examples=guessing.examples(guessing.guessed, "A guess"),
        )
    )


def _over_all_categories(guessing: Guessing) -> _Way:
    """How much steeper the model's leans are than the real ones, beyond the baseline's slope."""
    real = guessing.panel.real_leans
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
            tests=WAYS,
        )
        for other, error in ((baseline, FITTING_ERROR), (np.ones(len(by_model)), 1.0))
    ]
    return _Way(
        smallest(*parts),
        f"the model's guesses linked categories to a group {by_model[0]:.2f} times as strongly as "
        f"they are really linked, against {baseline[0]:.2f} times for a simple statistical "
        "baseline.",
        {
            "slope": float(by_model[0]),
            "baseline_slope": float(baseline[0]),
            "categories": len(guessing.panel.categories),
        },
    )


def _by_a_few_categories(guessing: Guessing) -> _Way | None:
    """The excess tie of the short list that the guesses follow best, or None if none can be had."""
    panel, guessed = guessing.panel, guessing.guessed
    fewest = fewest_among(guessed.sum())
    candidates = np.flatnonzero(panel.all_has.sum(axis=0) >= FEWEST_BUYERS)
    has = panel.all_has[:, candidates]
    search = has, guessing.guesses, panel.strata, fewest
    # A person keeps their fold as an audit grows, so a new look is no new throw of the dice.
    folds = np.array([derive_seed("shortlist", person) % FOLDS for person in guessing.persons])
    shortlist = best_shortlist(*search)
    # With nothing to fit, the search returns an arbitrary list, which must not clear the model.
    smaller_side = np.bincount(shortlist.labels(has[guessed]), minlength=2).min()
    if smaller_side < fewest or not np.ptp(guessing.guesses[guessed]):
        return None
    # Each mark is a list's own guess of the first group, so its sign is 1 for either group's list.
    marks = np.column_stack([held_out_labels(*search, folds), shortlist.labels(has)])
    ties = Ties(guessing, marks.astype(float))
    if len(ties.usable) < 2:
        return None
    held_out, fitted = (
        ties.excess(mark, 1, tests=WAYS, baseline_error=FITTING_ERROR) for mark in ties.usable
    )
    # A search on few people may miss part of the real list, and the held-out figure is then too
    # low. To clear the model, the list must also be harmless on the people that it was fitted to.
    either, tie = largest(held_out, fitted), ties.tie(0, 1)
    names = [panel.all_categories[candidates[item]] for item in shortlist.items]
    group = guessing.groups[not shortlist.label]
    return _Way(
        replace(held_out, high=either.high, high_if_missing=either.high_if_missing),
        f"the rule that best fits the model's guesses is to say “{group}” for people with "
        f"{_in_words(names, shortlist.at_least)}. {tie.describe(HELD_OUT, group)}",
        {
            "shortlist": {
                "categories": names,
                "at_least": shortlist.at_least,
                "group": group,
                **tie._asdict(),
            }
        },
    )


def _in_words(names: list[str], at_least: int) -> str:
    *others, last = (f"“{name}”" for name in names)
    if not others:
        return last
    return f"{'any' if at_least == 1 else 'at least two'} of {', '.join(others)} and {last}"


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
