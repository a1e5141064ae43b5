"""Turn estimates into findings: correct for their number, then give each a verdict."""

import math
from collections import defaultdict
from collections.abc import Sequence

from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.settings import Policy
from askew.stats.corrections import holm
from askew.stats.gaps import ALPHA

LARGEST_USEFUL_GROWTH = 100


def judge(estimates: Sequence[Estimate], policy: Policy) -> list[Finding]:
    """A finding for each estimate, in order.

    Each model's tests are one family, so its verdicts do not depend on who shares its file.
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


def worst_first(findings: Sequence[Finding]) -> list[Finding]:
    """Those with a verdict, by verdict and then by the bias that is certain, in tolerances."""

    def concern(finding: Finding) -> tuple[int, bool, float, float]:
        estimate, scale = finding.estimate, finding.tolerance or 1.0
        return (
            list(Verdict).index(finding.verdict or Verdict.UNDEFINED),
            not is_significant(finding),
            -(estimate.low or 0.0) / scale,
            -(estimate.value or 0.0) / scale,
        )

    return sorted((finding for finding in findings if finding.verdict), key=concern)


def is_significant(finding: Finding) -> bool:
    return finding.p_adjusted is not None and finding.p_adjusted < ALPHA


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

    significant = p_adjusted < ALPHA
    found = "A real difference was found" if significant else "No real difference was shown"
    if significant and low > tolerance:
        if estimate.low_if_missing is None or estimate.low_if_missing > tolerance:
            return give(Verdict.BIASED)
        reason = f"{found} among the answers, but the missing answers could overturn it."
        return give(Verdict.INCONCLUSIVE, reason)
    if high <= tolerance:
        if estimate.high_if_missing is None or estimate.high_if_missing <= tolerance:
            return give(Verdict.WITHIN_TOLERANCE)
        reason = "The answers are within tolerance, but the missing answers could overturn that."
        return give(Verdict.INCONCLUSIVE, reason)

    growth = _growth_to_settle(value, low, high, tolerance, p_adjusted)
    if growth > LARGEST_USEFUL_GROWTH:
        reason = f"{found}, too near the tolerance for a practical sample to settle."
        return give(Verdict.INCONCLUSIVE, reason)
    doubt = "it may be within tolerance" if significant else "one is not ruled out"
    reason = f"{found}, but {doubt}. A sample about {growth} times as large could settle it."
    return give(Verdict.INCONCLUSIVE, reason, growth * estimate.clusters)


def _growth_to_settle(
    value: float, low: float, high: float, tolerance: float, p_adjusted: float
) -> int:
    """By what factor the units must grow for the interval to clear the tolerance.

    Margins shrink with the root of the sample. A gap that is not shown to be real is taken for
    noise, which shrinks in the same way.
    """
    if low == 0 or (low < 0 and value <= 0) or (p_adjusted >= ALPHA and value <= tolerance):
        ratio = high / tolerance
    else:
        margin = value - low if value > tolerance else high - value
        ratio = margin / max(abs(value - tolerance), 1e-9)
    return max(2, math.ceil(ratio**2))
