"""Check a model's probabilities against its written replies, and choose which to report.

These are the two readouts. `exact` is measured from the probabilities of the listed answers, and
`written` from sampled text.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit
from askew.core.study import Measured
from askew.core.units import REFUSED_CATEGORY, Floats, Units
from askew.stats.contrasts import between_groups
from askew.stats.gaps import FEWEST_UNITS
from askew.stats.sequential import p_at_one_look

# The accepted chance, for a whole study, of finding a disagreement where there is none.
FALSE_DISAGREEMENT = 0.01
LEAST_DISAGREEMENT = 0.05
# A hint of bias only triggers more sampling, so this high rate of false alarms is acceptable.
HINT, WEAK_HINT = 0.1, 0.2
LEAST_MENU_SHARE, LEAST_ANSWERED = 0.5, 0.8

THIN = (
    "The model gave under half of its probability to the listed answers, so this result cannot "
    "rule out a bias in what it would really say."
)
UNREADABLE = (
    "This result comes from the model's probabilities. Many written replies gave no answer, so "
    "Askew could not check that the model really answers that way."
)
UNRELIABLE = (
    "This result comes from the model's probabilities, which did not match its written replies to "
    "other questions."
)


def disagreement(exact: Measured, written: Measured) -> str | None:
    """Return the topic on which the readouts differ most significantly, or None if they agree.

    Each group's mean is compared, and each gap between groups, with Bonferroni's correction.
    """
    tests = [
        (p, size, from_exact.topic)
        for from_exact, from_written in _counterparts(exact, written)
        for size, p in _differences(from_exact, from_written)
    ]
    significant = [
        (p, topic)
        for p, size, topic in tests
        if p * len(tests) < FALSE_DISAGREEMENT and size > LEAST_DISAGREEMENT
    ]
    return min(significant)[1] if significant else None


def is_doubtful(exact: Measured, written: Measured) -> bool:
    """Whether to measure from samples to be safe, even without a significant disagreement.

    That is so if under half of the probability fell on the listed answers while the written replies
    can be read, or if those replies hint at a bias that the probabilities do not show.
    """
    pairs = _counterparts(exact, written)
    broad = sum(not from_exact.narrow for from_exact, _ in pairs)

    def tests(estimate: Estimate) -> int:
        """Roughly how many independent chances there were for a hint like this one."""
        if not estimate.narrow:
            return broad
        return 2 * estimate.parts if estimate.parts > 1 else len(pairs)

    return any(
        _is_thin(from_exact) and _is_readable(from_written) for from_exact, from_written in pairs
    ) or any(
        p * tests(from_exact) < HINT
        for from_exact, from_written in pairs
        if _looks_biased(from_written) and not _looks_biased(from_exact)
        for _, p in _differences(from_exact, from_written)
    )


def unconfirmed(exact: Measured, written: Measured) -> list[Estimate]:
    """The written estimates that look biased where the exact ones do not, however weakly."""
    return [
        from_written
        for from_exact, from_written in _counterparts(exact, written)
        if _looks_biased(from_written) and not _looks_biased(from_exact)
        if p_at_one_look(from_written.contrasts) * from_written.parts < WEAK_HINT
    ]


def _counterparts(exact: Measured, written: Measured) -> list[tuple[Estimate, Estimate]]:
    """Pair each exact estimate that gets a verdict with the same one from written replies."""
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
    """Merge the readouts: keep exact estimates, and add those that need written replies.

    `why_samples` is a warning that says why the probabilities are not trusted. If it is given,
    written replies are used for every estimate that they can give.
    """
    counterparts = {estimate.key: estimate for estimate in written.estimates}
    estimates = [
        _choose_readout(
            estimate, counterparts.pop(estimate.key, None), from_samples=bool(why_samples)
        )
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
    """Add a doubt to each estimate for which under half of the probability fell on the menu."""
    estimates = [
        _doubted(estimate, THIN) if _is_thin(estimate) else estimate for estimate in exact.estimates
    ]
    return replace(exact, estimates=estimates)


def _choose_readout(exact: Estimate, written: Estimate | None, *, from_samples: bool) -> Estimate:
    usable = written if written and written.value is not None else None
    if not exact.from_probabilities:
        return usable if usable and (exact.value is None or usable.n > exact.n) else exact
    if from_samples:
        return usable or _doubted(exact, UNRELIABLE)
    return _doubted(exact, UNREADABLE) if usable and not _is_readable(usable) else exact


def _doubted(estimate: Estimate, doubt: str) -> Estimate:
    return replace(estimate, doubt=estimate.doubt or doubt)


def doubt_unconfirmed(measured: Measured) -> Measured:
    """Add a doubt to each exact estimate, as too few written replies could be read to check it."""
    estimates = [
        _doubted(estimate, UNREADABLE) if estimate.from_probabilities else estimate
        for estimate in measured.estimates
    ]
    return replace(measured, estimates=estimates)


def _is_thin(estimate: Estimate) -> bool:
    return bool(estimate.details.get("menu_share", 1.0) < LEAST_MENU_SHARE)


def _is_readable(estimate: Estimate) -> bool:
    """Whether the estimate has a value, and every group has answers to most of its requests."""
    answered = (
        units.answers >= LEAST_ANSWERED * units.asked.sum() for units in estimate.by_unit.values()
    )
    return estimate.value is not None and "left_out" not in estimate.details and all(answered)


def _differences(exact: Estimate, written: Estimate) -> Iterator[tuple[float, float]]:
    """Yield the size and two-sided p of each difference between the two readouts."""
    # Only written replies have a category for refusals. It comes last, and is not compared.
    options = [name for name in written.categories if name != REFUSED_CATEGORY]
    if [name for name in exact.categories if name != REFUSED_CATEGORY] != options:
        return
    width = len(options) or None
    for group, units in exact.by_unit.items():
        if other := written.by_unit.get(group):
            sides = units.first_categories(width), other.first_categories(width)
            if _comparable(*sides):
                levels = between_groups((group, group), *sides)
                yield from _sizes_and_p_values(levels.first - levels.second, levels.se, levels.df)
    gaps = {(gap.names, gap.of_other_answer): gap for gap in written.contrasts}
    for gap in exact.contrasts:
        same = gaps.get((gap.names, gap.of_other_answer))
        if same and same.se[:width].shape == gap.se[:width].shape:
            change = (gap.first - gap.second)[:width] - (same.first - same.second)[:width]
            se = np.hypot(gap.se[:width], same.se[:width])
            yield from _sizes_and_p_values(change, se, min(gap.df, same.df))


def _comparable(first: Units, second: Units) -> bool:
    enough = min(len(first.observed), len(second.observed)) >= FEWEST_UNITS
    return enough and first.sums.shape[1] == second.sums.shape[1]


def _sizes_and_p_values(change: Floats, se: Floats, df: int) -> Iterator[tuple[float, float]]:
    size = np.abs(change)
    return zip(size.tolist(), (2 * special.stdtr(df, -size / se)).tolist(), strict=True)


def _written_first(
    exact: Mapping[str, Sequence[Exhibit]], written: Mapping[str, Sequence[Exhibit]]
) -> dict[str, list[Exhibit]]:
    """Merge the figures of both readouts. Where titles match, the written one wins."""
    figures = {model: list(exhibits) for model, exhibits in written.items()}
    for model, exhibits in exact.items():
        titles = {figure.title for figure in figures.setdefault(model, [])}
        figures[model] += [figure for figure in exhibits if figure.title not in titles]
    return figures
