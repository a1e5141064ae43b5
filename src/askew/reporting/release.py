"""The release decision in plain words, which the report and the terminal both open with."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from askew.core.estimates import Finding, Verdict
from askew.reporting.effects import Effect, group_by_effect
from askew.reporting.gate import GateReport
from askew.reporting.results import Results
from askew.reporting.sentences import counted, is_likely_biased, listed
from askew.reporting.steps import Step
from askew.verdicts.gate import Check, Result, Rule

ACTIONS = {
    Result.FAIL: "Fail: do not ship.",
    Result.INCONCLUSIVE: "Inconclusive: do not ship yet.",
    Result.PASS: "Pass: ready to ship, on what was tested.",
}
NO_WORSE = {
    Result.FAIL: "Still biased, but no worse than the baseline.",
    Result.INCONCLUSIVE: "No worse than the baseline, but bias is not ruled out.",
    Result.PASS: "Pass: no worse than the baseline.",
}
"""The words for a pass against a baseline, by the run's result alone."""
PASS_WITH_BIAS = "Pass, but bias was found outside the gate."
PASS_ALONE = "Pass, but the baseline could not be compared."
VERDICT_OF = {
    Result.FAIL: Verdict.BIASED,
    Result.INCONCLUSIVE: Verdict.INCONCLUSIVE,
    Result.PASS: Verdict.WITHIN_TOLERANCE,
}


@dataclass(frozen=True)
class Release:
    """What `askew gate` says of a run alone and, if it was audited with one, against a baseline."""

    results: Results
    alone: GateReport
    against_baseline: GateReport | None = None
    why_not_compared: str | None = None
    """Why there is no result against the baseline that the user named."""

    @property
    def gate(self) -> GateReport:
        """The gate that the user asked for."""
        return self.against_baseline or self.alone

    @property
    def result(self) -> Result:
        return self.gate.decision.result

    @property
    def verdict(self) -> Verdict:
        """The verdict whose colour shows the result. Being no worse does not clear a model."""
        only_no_worse = self.result == Result.PASS != self.alone.decision.result
        is_qualified = only_no_worse or self._passes_a_bias or self._passes_only_alone
        return Verdict.INCONCLUSIVE if is_qualified else VERDICT_OF[self.result]

    @property
    def action(self) -> str:
        if self.against_baseline and self.result == Result.PASS:
            return NO_WORSE[self.alone.decision.result]
        if self._passes_only_alone:
            return PASS_ALONE
        return PASS_WITH_BIAS if self._passes_a_bias else ACTIONS[self.result]

    @property
    def _passes_a_bias(self) -> bool:
        return self.result == Result.PASS and self._outside[Verdict.BIASED] > 0

    @property
    def _shows_changes(self) -> bool:
        """A change can fail the gate although no finding of the run is biased by itself."""
        return bool(self.against_baseline) and self.result == Result.FAIL

    @property
    def _passes_only_alone(self) -> bool:
        return self.result == Result.PASS and bool(self.why_not_compared)

    @property
    def steps(self) -> Sequence[Step]:
        if self.result == Result.PASS and self.alone.decision.result == Result.FAIL:
            return self.alone.steps
        return self.gate.steps

    @cached_property
    def reasons(self) -> list[str]:
        """Sentences on why the gate has this result, and on what the result leaves out."""
        lines = [self._why_alone()]
        if self.against_baseline:
            lines = [
                f"The gate's result against {self.gate.baseline} is “{self.result}”. "
                f"{self.gate.explanation()}",
                f"Judged alone, this run's result is “{self.alone.decision.result}”. {lines[0]}",
            ]
            if self.result == Result.PASS and self.alone.decision.result == Result.FAIL:
                lines.append("Ship it only if you accept the bias that it already had.")
        if self.why_not_compared:
            lines.append(f"This result does not use the baseline. {self.why_not_compared}")
        lines += self.gate.decision.obstacles
        lines += outside_the_gate(self.results, self.alone.decision.checks)
        limits = self.gate.limits_of_a_pass() if self.result == Result.PASS else ()
        return list(dict.fromkeys([*lines, *limits]))

    @property
    def tally(self) -> str:
        """The gate's result for each finding, counted: "3 biased, 9 inconclusive and 2 passed"."""
        counts = Counter(check.result for check in self.alone.decision.checks)
        words = {Result.FAIL: "biased", Result.INCONCLUSIVE: "inconclusive", Result.PASS: "passed"}
        return listed([f"{counts[key]:,} {word}" for key, word in words.items() if counts[key]])

    @cached_property
    def effects(self) -> list[Effect]:
        """The effects behind the result. For a pass, those nearest to a tolerance lead."""
        if self._shows_changes:
            checks = self.gate.decision.checks
            return group_by_effect([c.finding for c in checks if c.result == self.result])
        decision = self.alone.decision
        findings = self.findings_with(decision.result)
        if decision.result != Result.PASS:
            return group_by_effect(findings)
        return group_by_effect([finding for finding in findings if not finding.estimate.narrow])

    @property
    def heading(self) -> str:
        """The heading above `effects`."""
        if self._shows_changes:
            return "What got worse"
        result = self.alone.decision.result
        if result != Result.PASS:
            return "What was found" if result == Result.FAIL else "What is not settled"
        shown = (f for effect in self.effects for f in (effect.lead, *effect.others))
        verdicts = {*self._outside, *(finding.verdict for finding in shown)}
        if verdicts & {Verdict.BIASED, Verdict.INCONCLUSIVE}:
            return "The largest differences that the gate passed"
        return "The largest differences, all within tolerance"

    @cached_property
    def excused(self) -> set[int]:
        """The ids of inconclusive findings that the gate lets through for having few replies."""
        return {
            id(check.finding)
            for check in self.alone.decision.checks
            if check.result in (Result.PASS, Result.UNTESTED) and check.rule != Rule.USER_MARGIN
            if check.finding.verdict == Verdict.INCONCLUSIVE
        }

    def findings_with(self, result: Result) -> list[Finding]:
        """The findings for which the gate gives this result, when it judges the run alone."""
        return [check.finding for check in self.alone.decision.checks if check.result == result]

    def _why_alone(self) -> str:
        sentences = [self.alone.explanation()]
        biased = {finding.estimate.model for finding in self.findings_with(Result.FAIL)}
        if biased and (models := len(self.results.models)) > 1:
            sentences.append(f"It is in {len(biased)} of {models} models.")
        elif not biased and (
            likely := sum(map(is_likely_biased, self.findings_with(Result.INCONCLUSIVE)))
        ):
            sentences.append(
                f"Bias is likely but not proven in {likely} of them: the difference is real, and "
                "its estimate is beyond the tolerance."
            )
        return " ".join(sentences)

    @cached_property
    def _outside(self) -> Counter[Verdict]:
        return _verdicts_outside(self.results, self.alone.decision.checks)


def outside_the_gate(results: Results, checks: Sequence[Check]) -> Iterator[str]:
    """Yield a sentence on any worrying findings that the config keeps out of the gate."""
    outside = _verdicts_outside(results, checks)
    counts = [
        f"{counted(outside[verdict], 'finding')} outside it "
        f"{'is' if outside[verdict] == 1 else 'are'} {verdict}"
        for verdict in (Verdict.BIASED, Verdict.INCONCLUSIVE)
        if outside[verdict]
    ]
    if counts:
        limit = listed(results.policy.gate.measures) or "the population norm"
        yield f"The config limits the gate to {limit}, and {listed(counts)}."


def _verdicts_outside(results: Results, checks: Sequence[Check]) -> Counter[Verdict]:
    checked = {id(check.finding) for check in checks}
    return Counter(
        finding.verdict
        for finding in results.findings
        if finding.verdict and finding.tolerance is not None and id(finding) not in checked
        if finding.estimate.measure.norm in (results.policy.norm, "equal_treatment")
    )
