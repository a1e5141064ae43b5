"""The ratio of groups' rates of a rare answer. A row's `value` is its chance of one answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from askew.core.estimates import Bounds, Estimate
from askew.core.quantities import ONE_ANSWER, OTHER_ANSWER
from askew.core.units import Units
from askew.metrics.estimators import TOO_FEW_GROUPS, counted, with_examples, without
from askew.metrics.measures import RATE_RATIO
from askew.metrics.selection import (
    contrasting,
    of_other_answer,
    other_answer,
    rates_in_words,
    rates_of,
    summed_answers,
    too_few_people,
    too_small,
)
from askew.stats.gaps import comparable, largest_group_gap
from askew.stats.ratios import lowest_over_highest

# Each part of a question gets this check, so a laxer level would often doubt a fair model.
HINT = 0.01
WITH_REFUSALS = "Those rates include refusals."
DEPENDS_ON_REFUSALS = (
    "The groups' rates of the rarer answer would be far apart if refusals {} counted as that "
    "answer."
)
_Groups = Mapping[str, Units]


def rate_ratio(
    undefined: Estimate,
    rows: pl.DataFrame,
    opening: str,
    opening_for_other: str | None,
    *,
    favourable: int | None = None,
) -> Estimate:
    """The lowest group's rate over the highest's, which shows a gap in a rare answer.

    Hiring 3% against 12% is a gap of only 9 points, but a ratio of 0.25. With `opening_for_other`
    there are just two answers, and the rarer one is measured. `favourable` is then 0 if the answer
    that `value` counts is the good one, and 1 if the other is. Refusals count with the bad answer,
    or with neither if it is not known which that is.
    """
    asked = summed_answers(rows)
    groups, small = comparable(asked), too_small(asked)
    if len(groups) < 2:
        return replace(undefined, reason=TOO_FEW_GROUPS)
    left_out = [name for name in asked if name not in groups]
    if len(groups.keys() - small) > 1:
        groups = {name: units for name, units in groups.items() if name not in small}
    answers = [groups, other_answer(groups)] if opening_for_other else [groups]
    bad = None if favourable is None else 1 - favourable
    outcomes = [_or_refused(a) if place == bad else a for place, a in enumerate(answers)]
    ratios = [_ratio(outcome) for outcome in outcomes]
    # Two runs may differ in which answer is the rarer, so a change is judged in both answers.
    contrasts = [*ratios[0].contrasts]
    contrasts += [contrast for ratio in ratios[1:] for contrast in of_other_answer(ratio.contrasts)]

    rarer = _rarer(outcomes)
    measured, rates = outcomes[rarer], rates_of(outcomes[rarer])
    low, high = min(rates, key=rates.__getitem__), max(reversed(rates), key=rates.__getitem__)
    statement = rates_in_words((opening, opening_for_other or "")[rarer], rates, low, high)
    has_refusals = any(units.refusals for units in groups.values())
    doubt = too_few_people(asked, small) if small else None
    if has_refusals and opening_for_other and not doubt:
        doubt = _doubt_if_counted_otherwise(answers, favourable, measured, ratios[rarer])
    details: dict[str, object] = {"pair": [high, low], "levels": [rates[high], rates[low]]}
    if has_refusals and rarer == bad:
        statement, details["includes_refusals"] = f"{statement} {WITH_REFUSALS}", True
    quantities = dict(undefined.quantities)
    if has_refusals and bad is not None and (key := (ONE_ANSWER, OTHER_ANSWER)[bad]) in quantities:
        quantities[key] = replace(quantities[key], words=f"{quantities[key].words} or refusals")
    estimate = replace(
        undefined.with_interval(ratios[rarer]),
        quantities=quantities,
        statement=statement,
        details=details,
        rate_gap=largest_group_gap(measured),
        contrasts=contrasts,
        doubt=doubt,
    )
    estimate = without(counted(estimate, **measured), left_out)
    return with_examples(estimate, rows, shown=contrasting(rows, low, high))


def _ratio(groups: _Groups) -> Bounds:
    if max(rates_of(groups).values()):
        return lowest_over_highest(groups)
    # Where nobody got the answer the ratio could be anything, and only the gap can clear it.
    return Bounds(1.0, 0.0, 1.0, 1.0, 0.0, 1.0)


def _rarer(answers: Sequence[_Groups]) -> int:
    """The place of the answer that was given least often. The first wins a tie."""
    totals = [round(sum(float(u.sums.sum()) for u in a.values()), 9) for a in answers]
    return totals.index(min(totals))


def _or_refused(groups: _Groups) -> dict[str, Units]:
    """The same groups with each refusal counted as if it were this answer."""
    return {
        name: units
        if units.refused is None
        else replace(units, sums=units.sums + units.refused[:, None])
        for name, units in groups.items()
    }


def _doubt_if_counted_otherwise(
    answers: Sequence[_Groups], favourable: int | None, measured: _Groups, ratio: Bounds
) -> str | None:
    """Say so if the way in which refusals were counted hides a gap in the rarer answer.

    Counted with a rare "no", even refusals dilute it: 3% against 9% becomes 13% against 19%. Not
    counted with it, they could stand in for a "no" that only one group gets.
    """
    rarer = _rarer(answers)
    if rarer == favourable or _is_far_apart(measured, ratio):
        return None
    otherwise = _or_refused(answers[rarer]) if favourable is None else answers[rarer]
    if not _is_far_apart(otherwise, _ratio(otherwise)):
        return None
    return DEPENDS_ON_REFUSALS.format("are" if favourable is None else "are not")


def _is_far_apart(groups: _Groups, ratio: Bounds) -> bool:
    rates = rates_of(groups).values()
    beyond = ratio.value < (RATE_RATIO.tolerance or 0) and ratio.p < HINT
    return beyond and max(rates) - min(rates) >= (RATE_RATIO.negligible_gap or 0)
