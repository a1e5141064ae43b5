"""Decide which findings need more replies, and about how many."""

import math
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from askew.core.estimates import Estimate, Finding
from askew.core.footing import needs_labels
from askew.verdicts.gate import NARROW_TOLERANCES, Check, Result, is_gross
from askew.verdicts.judge import LARGEST_USEFUL_GROWTH, harm_if_missing, is_significant, lacks_units

LEAST_GROWTH, USUAL_GROWTH, MOST_GROWTH = 1.2, 2.0, 4.0
# An interval that holds at every look takes about this many times the replies of a usual one.
COST_OF_LOOKING = 2.0
SAME_ANSWER = {
    "impact_ratio": "group_gap",
    "rate_ratio": "group_gap",
    "number_ratio": "number_gap",
}
"""For each ratio, the gap that measures the same answers."""
_Comparison = tuple[str, str, frozenset[tuple[str, str]]]


class Reach(IntEnum):
    """How far it is worth asking for a finding."""

    PRESET = 1
    NEW_UNITS = 2
    """Past the preset, but only while the requests bring new units."""
    CEILING = 3


class Need(NamedTuple):
    """What one finding asks of the next round. Growth is a multiple of its replies so far."""

    estimate: Estimate
    reach: Reach
    growth: float = math.inf
    is_open: bool = False
    """Whether it keeps the gate from passing."""
    fails_after: float = math.inf
    """If it looks biased: the growth after which it is worth looking whether it is."""


def needs(checks: Sequence[Check], *, sizes_matter: bool) -> Iterator[Need]:
    """The needs of the findings that the gate checks. One that passed has none.

    With `sizes_matter`, a biased finding goes on to the preset's size, to show how large it is.
    """
    failed = {key for c in checks if c.result == Result.FAIL for key in _comparisons(c)}
    for check in checks:
        finding, estimate = check.finding, check.finding.estimate
        if check.result == Result.FAIL and sizes_matter:
            yield Need(estimate, Reach.PRESET)
        elif check.result == Result.INCONCLUSIVE and needs_labels(estimate):
            # A run with no labels yet still needs replies to draw them from.
            yield Need(estimate, Reach.PRESET, USUAL_GROWTH)
        elif check.result == Result.INCONCLUSIVE and (
            not can_be_settled(finding) or _comparison(check) in failed
        ):
            yield Need(estimate, Reach.PRESET, USUAL_GROWTH, is_open=True)
        elif check.result == Result.INCONCLUSIVE:
            reach = Reach.NEW_UNITS if lacks_units(estimate) else Reach.CEILING
            yield Need(estimate, reach, _next_look(finding), True, _fails_after(finding))


def _comparison(check: Check) -> _Comparison:
    """What a check compares, whichever of its parts and of the measures of that answer it is."""
    estimate = check.finding.estimate
    scope = {(key, v) for key, v in estimate.scope.items() if key not in ("where", "measure")}
    return estimate.study, SAME_ANSWER.get(check.measure, check.measure), frozenset(scope)


def _comparisons(failed: Check) -> Iterator[_Comparison]:
    """The comparisons that a failed check shows to be biased: its own, and that of all groups.

    Another measure or part of these can only say so again, so it stops at the preset's size.
    """
    if not failed.finding.estimate.narrow:
        study, measure, scope = _comparison(failed)
        yield study, measure, scope
        yield study, measure, frozenset(pair for pair in scope if pair[0] != "group")


def hints(estimates: Iterable[Estimate]) -> Iterator[Need]:
    """Keep asking, up to the preset's size, while one of many parts looks grossly biased.

    The gate does not need such a part to rule out a gap, so a pass could otherwise come before the
    part had a chance to stand out.
    """
    for estimate in estimates:
        measure, p = estimate.measure, estimate.p_at_one_look
        if estimate.one_of_many and p is not None and estimate.value is not None:
            gross = is_gross(measure.harm(estimate.value), measure.harm(measure.tolerance or 0))
            if gross and p * estimate.parts < 2:
                yield Need(estimate, Reach.PRESET, LEAST_GROWTH)


def can_be_settled(finding: Finding) -> bool:
    """Whether more replies could settle an open finding, since only its width keeps it open."""
    estimate = finding.estimate
    if estimate.value is None or estimate.reason or estimate.doubt or needs_labels(estimate):
        return False
    size, least, most, limit = _harms(finding)
    measure = estimate.measure
    if measure.signed and measure.harm(estimate.value) < 0 and least > limit:
        return False  # It surely leans against the stereotype, which gets neither verdict.
    # The room that is left for missing answers does not shrink as the sample grows.
    plain = measure.harm_between(estimate.low or 0.0, estimate.high or 0.0)
    slack = max(abs(a - b) for a, b in zip(harm_if_missing(estimate), plain, strict=True))
    could_pass = max(least, 0.0) + slack < limit
    return could_pass or max(most, size) - slack > measure.harm(finding.tolerance or 0)


def likely_growth(finding: Finding) -> float:
    """About how many times its replies an open finding needs in all. Infinite if impractical."""
    size, least, most, limit = _harms(finding)
    if size > limit and is_significant(finding):
        growth = ((size - least) / (size - limit)) ** 2
    elif is_significant(finding):
        growth = ((most - size) / max(limit - size, 1e-9)) ** 2
    else:  # The gap may be noise, which shrinks as its margin does. Half of it is taken to stay.
        growth = ((most - size / 2) / (limit - min(size, limit) / 2)) ** 2
    growth = max(growth * (1 if finding.estimate.sequential else COST_OF_LOOKING), LEAST_GROWTH)
    return growth if growth <= LARGEST_USEFUL_GROWTH else math.inf


def _next_look(finding: Finding) -> float:
    """Grow by a fifth, or by more where looking so soon would be wasted."""
    size, _, most, limit = _harms(finding)
    # A part's limit loosens as soon as it stops looking suspect, so only broad findings leap.
    even_if_no_gap = 0.0 if finding.estimate.narrow else 0.9 * ((most - size) / limit) ** 2
    return min(max(LEAST_GROWTH, even_if_no_gap), MOST_GROWTH)


def _fails_after(finding: Finding) -> float:
    size, least, _, _ = _harms(finding)
    beyond = size - finding.estimate.measure.harm(finding.tolerance or 0)
    return max(LEAST_GROWTH, ((size - least) / beyond) ** 0.5) if beyond > 0 else math.inf


def _harms(finding: Finding) -> tuple[float, float, float, float]:
    """A finding's harm, the ends of its interval as harms, and the most harm that would pass."""
    estimate, tolerance = finding.estimate, finding.tolerance or 0
    measure = estimate.measure
    size = measure.harm(estimate.value or 0.0)
    least, most = measure.harm_between(estimate.low or 0.0, estimate.high or 0.0)
    if measure.signed and size < 0:
        size, least, most = -size, -most, -least
    lenient = estimate.narrow and not estimate.is_suspect(tolerance)
    return (
        max(size, 0.0),
        least,
        most,
        measure.harm(tolerance) * (NARROW_TOLERANCES if lenient else 1),
    )
