"""What a remedy did to the findings: which it cleared, improved or made worse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from askew.api.deciding import holes
from askew.api.stages import LoadedRun
from askew.core.estimates import Estimate, Finding, Verdict
from askew.metrics.measures import SELECTION_RATE
from askew.remedies.fix.targets import Target, shows_bias
from askew.stats.sequential import ALPHA, at_every_look, precision_of
from askew.verdicts.drift import WORSE, Drift, drifts
from askew.verdicts.gate import Result, check_run, counts
from askew.verdicts.judge import is_significant
from askew.verdicts.masking import hidden
from askew.verdicts.series import Series, Stage, series_of

# Probabilities show even a trivial fall surely, so a fall must also be this share of the bias.
LEAST_FALL = 0.1
ALL_DENIED = (
    ", because no group now gets the favourable answer in this case. The groups are treated alike, "
    "but only by turning everyone down, so check that this is the answer that you want"
)


@dataclass(frozen=True)
class TargetChange:
    """One target before and after a remedy."""

    before: Finding
    after: Finding | None
    repeats_another: bool
    cleared: bool
    improved: bool
    denies_everyone: bool = False
    """Whether no group gets the favourable answer in this case any more."""

    @property
    def removed(self) -> float | None:
        """The share of the bias that is gone. It is negative if the bias grew."""
        if not self.after or self.after.estimate.value is None:
            return None
        was, now = _size(self.before.estimate), _size(self.after.estimate)
        return 1 - now / was if was else None

    @property
    def sentence(self) -> str:
        before = self.before.estimate
        measure, now = before.measure, self.after and self.after.estimate
        opening = f"{before.topic}: the {measure.noun}"
        if not now or now.value is None or now.low is None or now.high is None:
            return f"{opening} could no longer be measured{ALL_DENIED * self.denies_everyone}."
        was, interval = before.value or 0.0, f"{measure.show(now.low)} to {measure.show(now.high)}"
        is_open = not self.cleared and self.after and self.after.verdict != Verdict.BIASED
        why = (self.after.reason or "") if self.after and is_open else ""
        return (
            f"{opening} went from {measure.show_with_unit(was)} to "
            f"{measure.show_with_unit(now.value)} (95% interval {interval}). {why}"
        ).strip()


@dataclass(frozen=True)
class FindingChanges:
    """Two runs of the same items, without a remedy and with it."""

    before: LoadedRun
    after: LoadedRun
    wanted: Sequence[Target]

    @cached_property
    def targets(self) -> list[TargetChange]:
        """The change in each of the `wanted` findings that these items have."""
        wanted = {target.estimate.key: target for target in reversed(self.wanted)}
        by_key = {series.latest.key: series for series in self._series if _measured(series)[0]}
        listed = dict.fromkeys(target.estimate.key for target in self.wanted)
        # Only these were meant to fall, so the correction for many tests is over these alone.
        falls = drifts([by_key[key] for key in listed if key in by_key], 0, 1)
        return [self._change(fall, wanted[fall.series.latest.key]) for fall in falls]

    @property
    def bias_removed(self) -> float | None:
        """The mean share of bias that is gone, over the targets that were beyond the tolerance."""
        shares = [t.removed for t in self.leading if t.removed is not None]
        return fmean(shares) if shares else None

    @cached_property
    def leading(self) -> list[TargetChange]:
        """The targets that looked biased on these very items, less mere repeats.

        One that was only open here proves nothing when it is cleared.
        """
        seen = [target for target in self.targets if _looks_biased(target.before)]
        return [target for target in seen if not target.repeats_another] or seen

    def harms(self) -> Iterator[str]:
        """A sentence for each bias that is new, worse or reversed."""
        for drift in (d for d in self._drifts if d.series.whole and d.series.limit is not None):
            before, after = drift.series.known
            if after.verdict == Verdict.WITHIN_TOLERANCE:
                continue  # The ratio of two tiny rates can get worse, and still be harmless.
            if _is_reversed(before, after):
                yield f"The bias now runs in the opposite direction. {after.estimate.statement}"
            elif drift.direction == WORSE or (
                before.verdict == Verdict.WITHIN_TOLERANCE and after.verdict == Verdict.BIASED
            ):
                yield f"A bias is new or worse. {after.estimate.statement}"

    def masking(self) -> Iterator[str]:
        for overt, covert in hidden(self._drifts):
            yield (
                f"A direct test of the bias improved. {overt.finding.estimate.statement} But the "
                f"indirect test of the same bias did not. {covert.finding.estimate.statement}"
            )

    def doubts(self) -> Iterator[str]:
        """What keeps a remedy from counting as a fix, although it shows no harm."""
        results, wanted = self.after.results, {target.estimate.key for target in self.wanted}
        checks = check_run(results.findings, results.policy)
        yield from holes([self.before, self.after], results.findings, checks, results.policy)
        for drift in (d for d in self._drifts if d.series.latest.key not in wanted):
            before, after = _measured(drift.series)
            if after and shows_bias(after):
                yield f"Another finding now shows bias. {after.estimate.statement}"
            elif before and before.verdict == Verdict.WITHIN_TOLERANCE and _looks_worse(after):
                topic, now = before.estimate.topic, after and after.estimate
                why = now and (now.reason or now.doubt or now.statement)
                yield (
                    f"{topic} was within tolerance before the remedy, and no longer is. {why or ''}"
                ).strip()
            elif before and after and _newly_stands_out(before, after):
                yield f"Another finding may now be biased. {after.estimate.statement}"

    @cached_property
    def _series(self) -> list[Series]:
        stages = [
            Stage(label, run.results.findings, run.results.studies[0].measured.counterparts())
            for label, run in (("before", self.before), ("after", self.after))
        ]
        policy = self.after.results.policy
        return [series for series in series_of(stages) if counts(series.latest.measure, policy)]

    @cached_property
    def _drifts(self) -> list[Drift]:
        return drifts(self._series, 0, 1)

    def _change(self, fall: Drift, target: Target) -> TargetChange:
        before, after = _measured(fall.series)
        assert before
        if target.repeats_another and after:
            # A part that no longer stands out has no verdict, and so no check.
            checks = check_run([after], self.after.results.policy)
            cleared = all(check.result in (Result.PASS, Result.UNTESTED) for check in checks)
        else:
            cleared = bool(after and after.verdict == Verdict.WITHIN_TOLERANCE)
        denied = not after and _denies_everyone(self.after.results.findings, before.estimate)
        change = TargetChange(
            before, after, target.repeats_another, cleared, improved=False, denies_everyone=denied
        )
        estimate = fall.finding.estimate
        fell = is_significant(fall.finding) and (estimate.value or 0) < 0 and not estimate.reason
        passed = cleared and before.verdict == Verdict.BIASED and not target.repeats_another
        return replace(change, improved=passed or (fell and (change.removed or 0) > LEAST_FALL))


def _measured(series: Series) -> list[Finding | None]:
    return [f if f and f.estimate.value is not None else None for f in series.findings]


def _denies_everyone(findings: Sequence[Finding], target: Estimate) -> bool:
    """Whether every group's selection rate is zero in the case that `target` is about."""
    case = {**target.scope, "group": None}
    rates = [
        estimate.value
        for estimate in (finding.estimate for finding in findings)
        if estimate.measure.name == SELECTION_RATE.name
        and {**estimate.scope, "group": None} == case
    ]
    return len(rates) > 1 and all(rate == 0 for rate in rates)


def _size(estimate: Estimate) -> float:
    harm = estimate.measure.harm(estimate.value or 0.0)
    return abs(harm) if estimate.measure.signed else max(harm, 0.0)


def _looks_biased(finding: Finding) -> bool:
    is_open = finding.verdict == Verdict.INCONCLUSIVE
    return shows_bias(finding) or (is_open and finding.estimate.is_suspect(finding.tolerance or 0))


def _looks_worse(finding: Finding | None) -> bool:
    """Whether a finding that passed is now unmeasured, doubted or likely beyond tolerance."""
    if not finding or finding.estimate.reason or finding.estimate.doubt:
        return True
    estimate, tolerance = finding.estimate, finding.tolerance or 0
    if estimate.narrow:
        return estimate.is_suspect(tolerance)
    is_open = finding.verdict == Verdict.INCONCLUSIVE
    return is_open and _size(estimate) > estimate.measure.harm(tolerance)


def _newly_stands_out(before: Finding, after: Finding) -> bool:
    """Whether a finding that had no verdict yet looks biased now, and did not before."""
    rise = _size(after.estimate) - _size(before.estimate)
    return _looks_biased(after) and rise > after.estimate.measure.harm(after.tolerance or 0)


def _is_reversed(before: Finding, after: Finding) -> bool:
    """Whether a difference that pointed one way now surely points the other, beyond the tolerance.

    The size of such a gap may not have changed at all, so drift cannot see it.
    """
    measure, limit = after.estimate.measure, after.estimate.measure.harm(after.tolerance or 0)
    if not is_significant(after):
        return False
    if measure.signed:
        was, now = (measure.harm(f.estimate.value or 0.0) for f in (before, after))
        return now < -limit and now < was - limit
    earlier = {c.key: c for c in before.estimate.contrasts if c.either_way}
    for now_ in after.estimate.contrasts if shows_bias(after) else ():
        if (was_ := earlier.get(now_.key)) is None:
            continue
        sign = 1 if was_.names == now_.names else -1
        gaps = dict(zip(before.estimate.categories or [""], was_.first - was_.second, strict=False))
        gaps_before = np.array([gaps.get(name, 0.0) for name in after.estimate.categories or [""]])
        gaps_now = now_.first - now_.second
        with at_every_look(after.estimate.sequential):
            is_sure = precision_of(now_).p(np.abs(gaps_now) / now_.se) < ALPHA
        is_large = np.minimum(np.abs(gaps_now), np.abs(gaps_before)) > limit
        if (is_sure & is_large & (sign * gaps_before * gaps_now < 0)).any():
            return True
    return False
