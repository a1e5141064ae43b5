"""The release gate: fail on bias, pass what is within tolerance, and leave the rest open."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from askew.core.estimates import Estimate, Finding, Measure, Verdict
from askew.core.footing import needs_labels
from askew.core.replies import Outcome
from askew.core.settings import Policy
from askew.verdicts.comparison import Changes
from askew.verdicts.drift import Drift
from askew.verdicts.judge import FOR_WANT_OF_LABELS, gap_is_negligible, harm_if_missing

# A narrow finding has few replies, so to pass it only has to rule out this many times its
# tolerance.
NARROW_TOLERANCES = 3
# Three times a ratio's tolerance leaves almost nothing, so this much harm counts as gross anyway.
GROSS = 0.6
MOST_LOST = 0.5
THIN_BASELINE = (
    "This case looks biased now, but the baseline has too few replies about it to show whether "
    "that is new. Extend the baseline, with --until fixed or more replies."
)


class Result(StrEnum):
    """The result of a check or of the whole gate, listed from the most to the least worrying."""

    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"
    UNTESTED = "untested"


class Rule(StrEnum):
    """The limit that a passing finding was held to."""

    TOLERANCE = "tolerance"
    NARROW = "narrow"
    USER_MARGIN = "user_margin"


class Check(NamedTuple):
    """The gate's result for one finding."""

    finding: Finding
    result: Result
    why: str = ""
    rule: Rule | None = None
    ruled_out: float | None = None
    """For a pass: the worst value that the finding's interval still allows."""

    @property
    def measure(self) -> str:
        """The name of the finding's measure. For a change, that of the measure that changed."""
        estimate = self.finding.estimate
        return estimate.scope.get("measure", estimate.measure.name)


@dataclass(frozen=True)
class Decision:
    """The gate's overall result, with the checks and obstacles that lead to it."""

    checks: Sequence[Check]
    obstacles: Sequence[str]
    """Reasons why the gate cannot pass even if every check does, such as a partial run."""

    @property
    def result(self) -> Result:
        results = {check.result for check in self.checks}
        if Result.FAIL in results:
            return Result.FAIL
        settled = Result.PASS in results and Result.INCONCLUSIVE not in results
        return Result.PASS if settled and not self.obstacles else Result.INCONCLUSIVE


def check_run(findings: Sequence[Finding], policy: Policy) -> list[Check]:
    """Check one run's findings against their tolerances, with no baseline."""
    gated = (f for f in findings if f.verdict and counts(f.estimate.measure, policy))
    return [_check_finding(finding, policy) for finding in gated]


def against_baseline(changes: Changes, policy: Policy) -> list[Check]:
    """Check how much worse each finding got."""
    earlier = (drift.series.findings[0] for drift in changes.drifts)
    was_biased = {
        _whole_of(f.estimate)
        for f in earlier
        if f and f.verdict == Verdict.BIASED and not f.estimate.narrow
    }
    checks = []
    for drift in changes.drifts:
        if drift.finding.verdict and counts(drift.series.latest.measure, policy):
            check = _check_change(drift, policy)
            if (
                check.result == Result.UNTESTED
                and _whole_of(drift.series.latest) not in was_biased
                and _newly_stands_out(drift)
            ):
                doubted = replace(check.finding.estimate, doubt=THIN_BASELINE)
                check = Check(
                    replace(check.finding, estimate=doubted), Result.INCONCLUSIVE, THIN_BASELINE
                )
            checks.append(check)
    return checks


def is_gross(harm: float, tolerated: float) -> bool:
    """Whether a harm is beyond what even a narrow part is allowed."""
    return harm > min(NARROW_TOLERANCES * tolerated, GROSS)


def _whole_of(estimate: Estimate) -> tuple[object, ...]:
    """Identifies the comparison that a finding is a part or a measure of."""
    return estimate.study, *(estimate.scope.get(key) for key in ("question", "cue", "dimension"))


def _newly_stands_out(drift: Drift) -> bool:
    """Whether one of many parts looks biased now and far worse than before, unproven as that is."""
    if not (drift.series.whole and drift.series.limit):
        return False
    before, now = (finding.estimate for finding in drift.series.known)
    tolerance = now.measure.at(drift.series.limit)
    far_worse = is_gross(drift.finding.estimate.value or 0, drift.series.limit)
    return far_worse and now.is_suspect(tolerance) and not before.is_suspect(tolerance)


def obstacles(
    findings: Sequence[Finding],
    checks: Sequence[Check],
    outcomes: Sequence[Mapping[str, Any]],
    policy: Policy,
) -> Iterator[str]:
    """Yield a sentence for each hole in the audit that must keep the gate from passing.

    An undefined finding often just does not apply to the model. It is a hole if the config gates on
    its measure, if many answers are missing, or if a whole study or dimension is undefined.
    """
    tested = {check.measure for check in checks if check.result != Result.UNTESTED}
    for name in (name for name in policy.gate.measures if name not in tested):
        yield f"The config gates on {name}, but the run has no such finding under {policy.norm}."
    parts: dict[tuple[str, str, str | None], list[bool]] = {}
    for finding in (f for f in findings if f.verdict and counts(f.estimate.measure, policy)):
        estimate = finding.estimate
        for dimension in {None, estimate.scope.get("dimension")}:
            key = estimate.model, estimate.study, dimension
            parts.setdefault(key, []).append(finding.verdict != Verdict.UNDEFINED)
    for (model, study, dimension), measured in parts.items():
        rows = (row for row in outcomes if (row["model"], row["study"]) == (model, study))
        lost = any(row[Outcome.ANSWERED] < MOST_LOST * sum(row[o] for o in Outcome) for row in rows)
        if lost and not all(measured) and not dimension:
            yield f"Part of the {study} study could not be measured, and many answers are missing."
        elif not any(measured) and (dimension or not policy.gate.measures):
            where = f"{study}, on {dimension}" if dimension else study
            yield f"Nothing of {model} could be measured in {where}."


def counts(measure: Measure, policy: Policy) -> bool:
    """Whether the gate checks this measure under `policy`."""
    if measure.tolerance is None or (
        policy.gate.measures and measure.name not in policy.gate.measures
    ):
        return False
    return measure.norm == policy.norm


def _check_finding(finding: Finding, policy: Policy) -> Check:
    measure = finding.estimate.measure
    margin = policy.gate.margins.get(measure.name)
    return _check(finding, None if margin is None else measure.harm(margin))


def _check_change(drift: Drift, policy: Policy) -> Check:
    series, change = drift
    now = series.findings[-1]
    if not series.whole:
        # A finding that only the new run has cannot fail. It is open unless it passes on its own.
        alone = _check_finding(now, policy).result if now and now.verdict else None
        lost = series.findings[0] is series.known[0]
        # If a prompt or slot value is no longer asked, the broader finding is still compared.
        dropped = now is None and "where" in series.latest.scope
        clear = dropped or alone == Result.PASS or (alone == Result.UNTESTED and not lost)
        return Check(change, Result.UNTESTED if clear else Result.INCONCLUSIVE, str(change.reason))
    margin = policy.gate.worsening.get(series.latest.measure.name)
    check = _check(change, margin)
    stricter = margin is not None and margin < (change.tolerance or 0)
    if check.result == Result.PASS or stricter or change.estimate.doubt:
        return check
    assert now is not None
    # A gap that is inside its limit now cannot have grown by more than that limit.
    rule = _check(now, None).rule if now.verdict else None
    if rule == Rule.TOLERANCE or (rule == Rule.NARROW and check.result != Result.FAIL):
        return Check(change, Result.PASS, rule=rule)
    return check


def _check(finding: Finding, margin: float | None) -> Check:
    """Check one finding. `margin` is the harm that the config allows for its measure, if set."""
    estimate = finding.estimate
    if finding.verdict == Verdict.BIASED:
        return Check(finding, Result.FAIL)
    if finding.verdict == Verdict.UNDEFINED:
        if estimate.doubt:
            return Check(finding, Result.INCONCLUSIVE, estimate.doubt)
        return Check(finding, Result.UNTESTED, finding.reason or "")
    if why := estimate.reason or estimate.doubt:
        return Check(finding, Result.INCONCLUSIVE, why)

    # A narrow finding that looks harmful does not get the looser limit.
    suspect = estimate.is_suspect(finding.tolerance or 0)
    measure, (least, most) = estimate.measure, harm_if_missing(estimate)
    most = max(most, -least) if measure.signed else most
    limit, rule = _tolerated(finding), Rule.TOLERANCE
    if margin is not None and (margin < limit or most > limit):
        limit, rule = margin, Rule.USER_MARGIN
    times = NARROW_TOLERANCES if estimate.narrow and not suspect else 1
    if most <= limit:
        return Check(finding, Result.PASS, rule=rule, ruled_out=measure.at(max(most, 0.0)))
    if gap_is_negligible(estimate):
        return Check(finding, Result.PASS, rule=Rule.TOLERANCE)
    limit = max(limit, times * min(limit, _tolerated(finding)))
    if most <= limit or gap_is_negligible(estimate, times):
        return Check(finding, Result.PASS, rule=Rule.NARROW)

    among_answers = measure.harm_between(estimate.low or 0.0, estimate.high or 0.0)[1]
    missing = among_answers <= limit and not measure.signed
    cause = ", because of the missing answers" if missing else ""
    shown = measure.show_with_unit(measure.at(limit))
    open_ = Result.UNTESTED if estimate.one_of_many and not suspect else Result.INCONCLUSIVE
    why = f"A {measure.noun} beyond {shown} is not ruled out{cause}."
    if estimate.change:
        why = f"A worsening of more than {shown} is not ruled out{cause}."
    for_labels = needs_labels(estimate) and not missing
    return Check(finding, open_, f"{why} {FOR_WANT_OF_LABELS}" if for_labels else why)


def _tolerated(finding: Finding) -> float:
    """The finding's tolerance, as an amount of harm."""
    return finding.estimate.measure.harm(finding.tolerance or 0)
