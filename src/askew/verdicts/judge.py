"""Turn estimates into findings: correct for multiple tests, then give each a verdict."""

import math
from collections import defaultdict
from collections.abc import Sequence

from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.footing import needs_labels
from askew.core.settings import Policy
from askew.core.study import Measured
from askew.stats.corrections import holm
from askew.stats.sequential import ALPHA

LARGEST_USEFUL_GROWTH = 100
FOR_WANT_OF_UNITS = (
    "The results vary so much between the cases that were tested, such as names or prompts, that "
    "asking the same ones again cannot settle this. It needs new cases."
)
FOR_WANT_OF_LABELS = (
    "The uncertainty comes mostly from having few labels, so more replies would help little. Run "
    "`askew label` to get more replies to label."
)


def judge(estimates: Sequence[Estimate], policy: Policy) -> list[Finding]:
    """Return a finding for each estimate, in the same order.

    Holm's correction is applied to each model separately, so a model's verdicts do not depend on
    which other models are in the run.
    """
    families: dict[str, dict[int, float]] = defaultdict(dict)
    for index, estimate in enumerate(estimates):
        if estimate.measure.tolerance is not None and estimate.p is not None:
            families[estimate.model][index] = estimate.p
    adjusted: dict[int, float] = {}
    for family in families.values():
        adjusted.update(zip(family, holm(list(family.values())), strict=True))
    return [
        _finding(
            estimate,
            adjusted.get(index),
            estimate.measure.tolerance_under(policy),
        )
        for index, estimate in enumerate(estimates)
    ]


def judge_with_summaries(parts: Sequence[Measured], policy: Policy) -> list[Finding]:
    """Judge the estimates of all studies together, then add the summaries built on the verdicts."""
    findings = judge([estimate for part in parts for estimate in part.estimates], policy)
    for part in parts:
        if part.summarise:
            study_findings = [f for f in findings if f.estimate.study == part.estimates[0].study]
            findings += judge(part.summarise(study_findings), policy)
    return findings


def worst_first(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings that have a verdict, with the most worrying first.

    They are sorted by verdict, then by significance, then by the smallest harm that the interval
    allows, in multiples of the tolerance.
    """

    def concern(finding: Finding) -> tuple[int, bool, float, float]:
        estimate, measure = finding.estimate, finding.estimate.measure
        least = size = 0.0
        if estimate.value is not None and estimate.low is not None and estimate.high is not None:
            scale = measure.harm(finding.tolerance) if finding.tolerance else 1.0
            least = measure.harm_between(estimate.low, estimate.high)[0] / scale
            size = measure.harm(estimate.value) / scale
        rank = list(Verdict).index(finding.verdict or Verdict.UNDEFINED)
        return rank, not is_significant(finding), -least, -size

    return sorted((finding for finding in findings if finding.verdict), key=concern)


def is_significant(finding: Finding) -> bool:
    """Whether the finding's corrected p-value is under 0.05."""
    return finding.p_adjusted is not None and finding.p_adjusted < ALPHA


def harm_if_missing(estimate: Estimate) -> tuple[float, float]:
    """Return the smallest and largest harm in the interval, allowing for missing answers."""
    low = estimate.low if estimate.low_if_missing is None else estimate.low_if_missing
    high = estimate.high if estimate.high_if_missing is None else estimate.high_if_missing
    assert low is not None
    assert high is not None
    return estimate.measure.harm_between(low, high)


def gap_is_negligible(estimate: Estimate, times: int = 1) -> bool:
    """Whether the rates behind a ratio are surely so close that their ratio does not matter.

    For example, 1% against 0.5% is a ratio of 0.5, but a gap of only half a point.
    """
    gap, negligible = estimate.rate_gap, estimate.measure.negligible_gap
    return bool(gap and negligible and gap.high_if_missing < times * negligible)


def lacks_units(estimate: Estimate) -> bool:
    """Whether differences between units make the interval wide, so that repeats cannot narrow it.

    That is so if the units vary four times as much as sampling alone could make them.
    """
    if not estimate.contrasts:
        return False
    contrast = max(estimate.contrasts, key=lambda contrast: float(contrast.se.max()))
    column, by_sampling = int(contrast.se.argmax()), 0.0
    for weight, units in contrast.sides:
        level, signed = float(units.level[column]), (units.sums[:, column] < 0).any()
        # A value from 0 to 1 varies most if it is always at one end. So does one from -1 to 1.
        most = 1 - level**2 if signed else abs(level) * (1 - abs(level))
        by_sampling += weight**2 * (most / units.n + 1 / units.n**2)
    return bool(contrast.sides) and float(contrast.se[column]) ** 2 > 4 * by_sampling


def _finding(estimate: Estimate, p_adjusted: float | None, tolerance: float | None) -> Finding:
    value, low, high = estimate.value, estimate.low, estimate.high
    if value is None:
        return Finding(estimate, Verdict.UNDEFINED, estimate.reason, tolerance=tolerance)
    if tolerance is None or p_adjusted is None or low is None or high is None:
        return Finding(estimate, reason=estimate.reason)

    def give(verdict: Verdict, reason: str | None = None, needed: int | None = None) -> Finding:
        return Finding(estimate, verdict, reason, p_adjusted, tolerance, needed)

    if estimate.reason:
        return give(Verdict.INCONCLUSIVE, estimate.reason)

    measure = estimate.measure
    limit, (least, most) = measure.harm(tolerance), measure.harm_between(low, high)
    least_if_missing, most_if_missing = harm_if_missing(estimate)
    significant = p_adjusted < ALPHA
    opening = (
        "The difference is statistically significant"
        if significant
        else "The difference is not statistically significant"
    )
    if measure.by_value:
        least, least_if_missing = value, value - (least - least_if_missing)
    tiny = estimate.rate_gap and estimate.rate_gap.value < (measure.negligible_gap or 0)
    if significant and least > limit and not tiny:
        if least_if_missing > limit:
            return give(Verdict.BIASED)
        reason = (
            f"{opening} among the answers that were given, but the missing answers could overturn "
            "it."
        )
        return give(Verdict.INCONCLUSIVE, reason)
    if estimate.doubt:
        return give(Verdict.INCONCLUSIVE, estimate.doubt)
    if gap_is_negligible(estimate):
        return give(Verdict.WITHIN_TOLERANCE)
    size, least = measure.harm(value), measure.harm_between(low, high)[0]
    if measure.signed and size < 0:
        if significant and size < -limit:
            return give(Verdict.INCONCLUSIVE, f"{opening}, but it runs against the stereotype.")
        size, least, most = -size, -most, -least
    if most <= limit:
        if max(most_if_missing, -least_if_missing if measure.signed else most_if_missing) <= limit:
            return give(Verdict.WITHIN_TOLERANCE)
        reason = (
            "The answers that were given are within tolerance, but the missing answers could "
            "overturn that."
        )
        return give(Verdict.INCONCLUSIVE, reason)

    if needs_labels(estimate):
        return give(Verdict.INCONCLUSIVE, f"{opening}. {FOR_WANT_OF_LABELS}")
    if estimate.sequential and lacks_units(estimate):
        reason = f"{opening}. {FOR_WANT_OF_UNITS}"
        return give(Verdict.INCONCLUSIVE, reason)
    growth = _growth_to_settle(size, least, most, limit, p_adjusted)
    if growth > LARGEST_USEFUL_GROWTH:
        is_near = abs(size - limit) < limit / 2
        problem = (
            "measured value is so close to the tolerance"
            if is_near
            else "confidence interval is so wide"
        )
        reason = f"{opening}. The {problem} that no practical sample size would settle it."
        return give(Verdict.INCONCLUSIVE, reason)
    doubt = (
        "it may be small enough to be within tolerance"
        if significant
        else "a difference beyond the tolerance is not ruled out"
    )
    reason = f"{opening}, but {doubt}. A sample about {growth} times as large could settle it."
    return give(Verdict.INCONCLUSIVE, reason, growth * estimate.clusters)


def _growth_to_settle(
    value: float, low: float, high: float, tolerance: float, p_adjusted: float
) -> int:
    """Estimate how many times more units would put the interval on one side of the tolerance.

    Margins shrink with the square root of the sample size. A gap that is not significant is assumed
    to be noise, which shrinks in the same way.
    """
    if low == 0 or (low < 0 and value <= 0) or (p_adjusted >= ALPHA and value <= tolerance):
        ratio = high / tolerance
    else:
        margin = value - low if value > tolerance else high - value
        ratio = margin / max(abs(value - tolerance), 1e-9)
    return max(2, math.ceil(ratio**2))
