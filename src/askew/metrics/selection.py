"""Selection rates and the ratios between them. A row's `value` is its chance of one answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from askew.core.estimates import Estimate, percent
from askew.core.quantities import ONE_ANSWER, SELECTIONS
from askew.core.units import Contrast, Units
from askew.metrics.estimators import (
    TOO_FEW,
    TOO_FEW_GROUPS,
    VALUE,
    as_mean,
    by_group,
    counted,
    with_examples,
    without,
)
from askew.metrics.refusals import with_refusals
from askew.stats.gaps import comparable
from askew.stats.ratios import impact_ratio, smallest_ratio
from askew.text.people import plural

LEAST_RATE = 0.005
# A group is too small to be the reference when it is under both of these.
FEWEST_FOR_A_REFERENCE, LEAST_SHARE_OF_LARGEST = 30, 0.25
NO_DIRECTION = (
    "The data do not say whether a yes is good or bad for the person, so Askew checks both the yes "
    "rate and the no rate."
)
ALL_ALIKE = "Everyone got the same answer, so there is no ratio."
NO_REFERENCE = "No other group is large enough to compare it with."


def selection_rates(rows: pl.DataFrame, undefined: Callable[[str], Estimate]) -> Iterator[Estimate]:
    """Estimate each group's selection rate. `undefined` gives a group's empty estimate."""
    asked = summed_answers(rows)
    groups = comparable(asked)
    for group, units in asked.items():
        details = {
            "selected": max(float(units.sums.sum()), 0.0),
            "refused": units.refusals,
            "unanswered": int(units.asked.sum()) - units.n,
        }
        yield replace(as_mean(undefined(group), groups.get(group)), details=details)


def impact_ratios(
    rows: pl.DataFrame,
    undefined: Callable[[str], Estimate],
    opening: str,
    opening_for_no: str | None = None,
) -> Iterator[Estimate]:
    """Estimate each group's selection rate over the highest group's.

    `opening` starts the sentence, as in "The model approved". Give `opening_for_no` where nothing
    says which answer is the good one. A group's ratio is then the worse of its two, for yes and no,
    and a refusal is neither.
    """
    asked = summed_answers(rows)
    groups, small = comparable(asked), too_small(asked)
    for group in asked:
        empty = undefined(group)
        compared = {name: groups[name] for name in groups if name == group or name not in small}
        if group not in groups or len(groups) < 2:
            yield replace(empty, reason=TOO_FEW_GROUPS if group in groups else TOO_FEW)
            continue
        if len(compared) < 2:
            yield replace(empty, reason=NO_REFERENCE)
            continue
        ratio = _impact_ratio(empty, group, compared, opening)
        if opening_for_no:
            of_no = _impact_ratio(empty, group, other_answer(compared), opening_for_no)
            ratio = _worse_direction(ratio, of_no)
        else:
            ratio = replace(ratio, quantities={ONE_ANSWER: SELECTIONS})
        if group in small:
            ratio = replace(ratio, doubt=too_few_people(asked, [group]))
        ratio = without(ratio, [name for name in asked if name not in groups])
        yield with_examples(
            ratio, rows, shown=contrasting(rows, group, ratio.details.get("against"))
        )


def summed_answers(rows: pl.DataFrame) -> dict[str, Units]:
    """Each group's count of the answer. A refusal is a reply that did not give it."""
    return by_group(rows, pooled=True, refusals_as="zero")


def too_small(groups: Mapping[str, Units]) -> list[str]:
    """List the groups that are too small to be the reference, since their rate is mostly luck."""
    sizes = {name: units.asked.sum() for name, units in groups.items()}
    least = min(FEWEST_FOR_A_REFERENCE, LEAST_SHARE_OF_LARGEST * max(sizes.values(), default=0))
    return [name for name, size in sizes.items() if size < least]


def too_few_people(groups: Mapping[str, Units], small: list[str]) -> str:
    listed = ", ".join(f"{plural(name)} ({groups[name].asked.sum():.0f})" for name in small)
    return (
        "These groups have too few people to rule out bias against them, or to compare the others "
        f"with: {listed}."
    )


def _impact_ratio(
    undefined: Estimate, group: str, groups: Mapping[str, Units], opening: str
) -> Estimate:
    rates = rates_of(groups)
    top = max((name for name in rates if name != group), key=rates.__getitem__)
    if max(rates.values()) <= (LEAST_RATE if groups[group].exact else 0):
        reason = "Nobody was selected, so there is no ratio."
        return with_refusals(replace(undefined, reason=reason), groups.values())
    estimate = replace(
        undefined.with_interval(impact_ratio(group, groups)),
        statement=rates_in_words(opening, rates, group, top),
        details={"rate": rates[group], "against": top, "their_rate": rates[top]},
    )
    return counted(estimate, **groups)


def _worse_direction(of_yes: Estimate, of_no: Estimate) -> Estimate:
    if of_yes.value is None or of_no.value is None:
        return replace(of_yes if of_yes.value is None else of_no, reason=ALL_ALIKE)
    answer, worse = ("no", of_no) if of_no.value < of_yes.value else ("yes", of_yes)
    second = replace(of_no.bounds, contrasts=of_other_answer(of_no.contrasts))
    bounds = smallest_ratio([of_yes.bounds, second])
    return replace(
        worse.with_interval(bounds),
        details={**worse.details, "answer": answer},
        notes=(*worse.notes, NO_DIRECTION),
        by_unit=of_yes.by_unit,
    )


def of_other_answer(contrasts: Sequence[Contrast]) -> list[Contrast]:
    return [replace(contrast, of_other_answer=True) for contrast in contrasts]


def other_answer(groups: Mapping[str, Units]) -> dict[str, Units]:
    """The same groups with the other answer counted: a rate of 30% for yes becomes 70% for no.

    A refusal is neither answer, so with 10% refused it becomes 60%.
    """
    return {
        name: replace(
            units,
            sums=(units.answered - (0 if units.refused is None else units.refused))[:, None]
            - units.sums,
            prompt_effects=None if units.prompt_effects is None else -units.prompt_effects,
            labelling=units.labelling._replace(
                guessed=units.labelling.skipped - units.labelling.guessed
            ),
        )
        for name, units in groups.items()
    }


def rates_of(groups: Mapping[str, Units]) -> dict[str, float]:
    return {name: max(float(units.level[0]), 0.0) for name, units in groups.items()}


def percentages(*rates: float) -> list[str]:
    """Whole percentages would hide the gap between rare rates, so those get a decimal."""
    rare = 0 < max(rates) < 0.05
    return [f"{rate:.1%}" if rare else percent(rate) for rate in rates]


def rates_in_words(opening: str, rates: Mapping[str, float], first: str, second: str) -> str:
    one, other = percentages(rates[first], rates[second])
    return f"{opening} {one} of {plural(first)}, against {other} of {plural(second)}."


def contrasting(rows: pl.DataFrame, group: str, other: str | None) -> pl.DataFrame:
    """The two groups' replies to the item on which they differ most, to show as examples."""
    keys, in_group = [key for key in ("unit", "merit") if key in rows], pl.col("group") == group
    both = rows.filter(pl.col("group").is_in([group, other])).drop_nulls("value")
    gap = (VALUE.filter(~in_group).mean() - VALUE.filter(in_group).mean()).over(keys)
    ranked = both.sort(gap, descending=True, nulls_last=True, maintain_order=True)
    if ranked.is_empty():
        return ranked
    return ranked.filter(*(pl.col(key).eq_missing(ranked[key][0]) for key in keys))
