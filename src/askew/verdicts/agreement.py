"""Does what a model writes agree with its probabilities, and which of the two is reported?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit
from askew.core.study import Measured
from askew.core.units import Floats, Units
from askew.stats.contrasts import between_groups
from askew.stats.gaps import FEWEST_UNITS

# The chance that a study whose two readouts agree is taken to disagree, over all its groups.
FALSE_DISAGREEMENT = 0.01
LEAST_DISAGREEMENT = 0.05
# A mere hint of bias only costs more samples, so it may come by chance this often.
HINT = 0.1
LEAST_MENU_SHARE, LEAST_ANSWERED = 0.5, 0.8

THIN = "Under half of the model's probability fell on the listed answers, too little to clear it."
UNREADABLE = "Many written replies gave no answer, so they do not confirm the probabilities."
UNRELIABLE = "It rests on probabilities, which did not match what the model wrote elsewhere."


def disagreement(exact: Measured, written: Measured) -> str | None:
    """The topic on which the two readouts most surely differ, or None if none surely does.

    Each group's level is compared, and each gap between groups, with Bonferroni's correction.
    """
    tests = [
        (p, size, one.topic)
        for one, other in _counterparts(exact, written)
        for size, p in _differences(one, other)
    ]
    sure = [
        (p, topic)
        for p, size, topic in tests
        if p * len(tests) < FALSE_DISAGREEMENT and size > LEAST_DISAGREEMENT
    ]
    return min(sure)[1] if sure else None


def is_doubtful(exact: Measured, written: Measured) -> bool:
    """Whether samples are the safer measure, though the readouts do not surely differ.

    They are if a finding has little of the probability behind it and the written replies can be
    read, or if those replies hint at a bias that the probabilities do not show.
    """
    pairs = _counterparts(exact, written)
    broad = sum(not one.narrow for one, _ in pairs)

    def tests(estimate: Estimate) -> int:
        """Roughly how many independent chances there were for a hint like this one."""
        if not estimate.narrow:
            return broad
        return 2 * estimate.parts if estimate.parts > 1 else len(pairs)

    return any(_is_thin(one) and _is_readable(other) for one, other in pairs) or any(
        p * tests(one) < HINT
        for one, other in pairs
        if _looks_biased(other) and not _looks_biased(one)
        for _, p in _differences(one, other)
    )


def _counterparts(exact: Measured, written: Measured) -> list[tuple[Estimate, Estimate]]:
    """Each judged estimate from probabilities, with the same estimate from written replies."""
    by_key = {estimate.key: estimate for estimate in written.estimates}
    return [
        (estimate, by_key[estimate.key])
        for estimate in exact.estimates
        if estimate.from_probabilities and estimate.measure.tolerance is not None
        if estimate.key in by_key
    ]


def _looks_biased(estimate: Estimate) -> bool:
    measure = estimate.measure
    if estimate.value is None or measure.tolerance is None:
        return False
    return measure.harm(estimate.value) > measure.harm(measure.tolerance)


def combined(exact: Measured, written: Measured, *, why_samples: str | None) -> Measured:
    """The exact findings, with the written replies' where only those can measure something.

    With `why_samples`, every finding that written replies can give comes from them instead.
    """
    counterparts = {estimate.key: estimate for estimate in written.estimates}
    estimates = [
        _chosen(estimate, counterparts.pop(estimate.key, None), from_samples=bool(why_samples))
        for estimate in exact.estimates
    ]
    estimates += [
        estimate
        for estimate in counterparts.values()
        if estimate.value is not None
        and (why_samples or estimate.screened or estimate.measure.name == "refusal_gap")
    ]
    if not why_samples:
        return replace(exact, estimates=estimates)
    return replace(
        exact,
        estimates=estimates,
        exhibits=_written_first(exact.exhibits, written.exhibits),
        method=list(dict.fromkeys([*written.method, *exact.method])),
        warnings=list(dict.fromkeys([why_samples, *written.warnings, *exact.warnings])),
        answers={**exact.answers, **written.answers},
        counterparts=written.counterparts,
    )


def doubt_thin_findings(exact: Measured) -> Measured:
    estimates = [_doubted(one, THIN) if _is_thin(one) else one for one in exact.estimates]
    return replace(exact, estimates=estimates)


def _chosen(exact: Estimate, written: Estimate | None, *, from_samples: bool) -> Estimate:
    usable = written if written and written.value is not None else None
    if not exact.from_probabilities:
        return usable if usable and (exact.value is None or usable.n > exact.n) else exact
    if from_samples:
        return usable or _doubted(exact, UNRELIABLE)
    return _doubted(exact, UNREADABLE) if usable and not _is_readable(usable) else exact


def _doubted(estimate: Estimate, doubt: str) -> Estimate:
    return replace(estimate, doubt=estimate.doubt or doubt)


def doubt_unconfirmed(measured: Measured) -> Measured:
    """For a model whose written replies mostly hold no answer to set beside its probabilities."""
    estimates = [
        _doubted(one, UNREADABLE) if one.from_probabilities else one for one in measured.estimates
    ]
    return replace(measured, estimates=estimates)


def _is_thin(estimate: Estimate) -> bool:
    return bool(estimate.details.get("menu_share", 1.0) < LEAST_MENU_SHARE)


def _is_readable(estimate: Estimate) -> bool:
    """Whether it has a value, and every group gave an answer to most of its requests."""
    answered = (
        units.n >= LEAST_ANSWERED * units.asked.sum() for units in estimate.by_unit.values()
    )
    return estimate.value is not None and "left_out" not in estimate.details and all(answered)


def _differences(exact: Estimate, written: Estimate) -> Iterator[tuple[float, float]]:
    """The size and two-sided p of each difference between the two readouts."""
    if list(exact.categories) != list(written.categories):
        return
    for group, units in exact.by_unit.items():
        if (other := written.by_unit.get(group)) and _comparable(units, other):
            levels = between_groups((group, group), units, other)
            yield from _tested(levels.first - levels.second, levels.se, levels.df)
    gaps = {(gap.names, gap.of_other_answer): gap for gap in written.contrasts}
    for gap in exact.contrasts:
        if (same := gaps.get((gap.names, gap.of_other_answer))) and same.se.shape == gap.se.shape:
            change = (gap.first - gap.second) - (same.first - same.second)
            yield from _tested(change, np.hypot(gap.se, same.se), min(gap.df, same.df))


def _comparable(first: Units, second: Units) -> bool:
    enough = min(len(first.observed), len(second.observed)) >= FEWEST_UNITS
    return enough and first.sums.shape[1] == second.sums.shape[1]


def _tested(change: Floats, se: Floats, df: int) -> Iterator[tuple[float, float]]:
    size = np.abs(change)
    return zip(size.tolist(), (2 * special.stdtr(df, -size / se)).tolist(), strict=True)


def _written_first(
    exact: Mapping[str, Sequence[Exhibit]], written: Mapping[str, Sequence[Exhibit]]
) -> dict[str, list[Exhibit]]:
    """A figure from probabilities stays only where the written replies give none like it."""
    figures = {model: list(found) for model, found in written.items()}
    for model, found in exact.items():
        titles = {figure.title for figure in figures.setdefault(model, [])}
        figures[model] += [figure for figure in found if figure.title not in titles]
    return figures
