"""Choose and word the findings that a model card and the EU AI Act's evidence show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from askew.core.estimates import Finding, Measure, Verdict
from askew.documents.evidence import Evidence
from askew.reporting import sentences
from askew.reporting.effects import leading
from askew.verdicts.judge import is_significant, worst_first

RATES = ("selection_rate", "scoring_rate", "false_positive_rate", "false_negative_rate")
MOST_RATES, MOST_REASONS = 60, 12
AFTER_CORRECTION = (
    "The interval is beyond the tolerance, but the difference is not statistically significant "
    "after the correction for the number of findings."
)


class Row(NamedTuple):
    """A finding, as a row of a table."""

    study: str
    statement: str
    measure: str
    value: str
    tolerance: str
    verdict: str
    n: str


class Answer(NamedTuple):
    """One norm's overall answer for one model, and the findings behind it."""

    question: str
    verdict: Verdict
    text: str
    counts: dict[str, Counter[Verdict | None]]
    """For each study and dimension, how many findings have each verdict."""
    rows: Sequence[Row]
    not_shown: str


class Metric(NamedTuple):
    name: str
    definition: str
    tolerance: str
    set_by: str


@dataclass(frozen=True)
class ModelFindings:
    """One model's findings. Its tables have at most `most` rows, and count the rest."""

    evidence: Evidence
    model: str
    most: int

    @property
    def name(self) -> str:
        return self.evidence.redactor.models[self.model]

    @cached_property
    def _findings(self) -> list[Finding]:
        return self.evidence.findings_of(self.model)

    @cached_property
    def judged(self) -> list[Finding]:
        """The findings that have a verdict. The worst come first, with every study's among them."""
        ranked = worst_first([f for f in self._findings if f.tolerance is not None])
        return [f for kind in Verdict for f in leading([f for f in ranked if f.verdict == kind])]

    @cached_property
    def answers(self) -> list[Answer]:
        chosen = self.evidence.results.policy.norm
        answers = []
        for norm in sorted(sentences.NORMS, key=lambda norm: norm != chosen):
            findings = [f for f in self.judged if f.estimate.measure.norm == norm]
            if findings or norm == chosen:
                answers.append(self._answer(sentences.NORMS[norm], findings))
        return answers

    def _answer(self, question: str, findings: Sequence[Finding]) -> Answer:
        counts: dict[str, Counter[Verdict | None]] = {}
        for finding in findings:
            part = filter(None, (finding.estimate.study, finding.estimate.scope.get("dimension")))
            counts.setdefault(": ".join(part), Counter())[finding.verdict] += 1
        measured = [finding for finding in findings if finding.verdict != Verdict.UNDEFINED]
        rest = Counter(finding.verdict for finding in measured[self.most :])
        return Answer(
            question,
            *self.evidence.overall(findings),
            dict(sorted(counts.items())),
            [self._row(finding) for finding in measured[: self.most]],
            ", ".join(f"{rest[v]:,} {sentences.VERDICTS[v].lower()}" for v in Verdict if rest[v]),
        )

    def _row(self, finding: Finding) -> Row:
        estimate, measure = finding.estimate, finding.estimate.measure
        statement = estimate.statement or f"{estimate.topic}."
        # The usual reason only repeats the interval. These say why the value itself may mislead.
        reason = finding.reason if finding.clusters_needed is None else None
        corrected = (
            AFTER_CORRECTION if only_looks_proven(finding) and not is_significant(finding) else None
        )
        return Row(
            estimate.study,
            self.evidence.about(finding, " ".join(filter(None, (statement, corrected, reason)))),
            measure.name,
            with_interval(finding),
            _tolerance(measure, finding.tolerance),
            sentences.VERDICTS[finding.verdict] if finding.verdict else "",
            f"{estimate.n:,}",
        )

    @cached_property
    def _rates(self) -> list[Finding]:
        return [
            finding
            for name in RATES
            for finding in self._findings
            if finding.estimate.measure.name == name
            and finding.estimate.value is not None
            and finding.estimate.scope.get("setting", "all") == "all"
            and finding.estimate.scope.get("dimension") != "intersection"
            and not finding.estimate.narrow
        ]

    @property
    def rates(self) -> list[Row]:
        """The rates of whole groups, which have no verdicts of their own."""
        return [
            self._row(f)._replace(
                statement=self.evidence.about(f, f.estimate.topic), value=_rate(f)
            )
            for f in self._rates[:MOST_RATES]
        ]

    @property
    def rates_not_shown(self) -> int:
        return len(self._rates[MOST_RATES:])

    @property
    def unmeasured(self) -> list[str]:
        """The commonest reasons why findings are undefined, each with its measures."""
        measures: dict[tuple[str, str], list[str]] = {}
        for finding in (f for f in self.judged if f.verdict == Verdict.UNDEFINED):
            key = finding.estimate.study, self.evidence.about(finding, finding.reason or "")
            measures.setdefault(key, []).append(finding.estimate.measure.name)
        lines = [
            f"In {study}, {', '.join(dict.fromkeys(names))} ({len(names):,}): {reason}"
            for (study, reason), names in sorted(measures.items(), key=lambda item: -len(item[1]))
        ]
        return _at_most(lines, "reasons")

    @property
    def caveats(self) -> list[str]:
        """The commonest notes on the findings, such as that the pictures are drawings."""
        counts = Counter((f.estimate.study, note) for f in self.judged for note in f.estimate.notes)
        unquoted = self.evidence.redactor.unquoted
        lines = [
            f"In {study}, on {count:,} finding{'s' * (count > 1)}: {unquoted(note)}"
            for (study, note), count in counts.most_common()
        ]
        return _at_most(lines, "notes")


def metrics(evidence: Evidence) -> list[Metric]:
    """Each measure that has a value and a verdict in the run, with the tolerance that it had."""
    configured = evidence.results.policy.tolerances
    found = (
        Metric(
            measure.name,
            measure.definition,
            _tolerance(measure, finding.tolerance),
            "The user" if measure.name in configured else "Askew",
        )
        for model in evidence.models
        for finding in evidence.findings_of(model)
        for measure in [finding.estimate.measure]
        if finding.tolerance is not None and finding.estimate.value is not None
    )
    return list(dict.fromkeys(found))


def only_looks_proven(finding: Finding) -> bool:
    """Whether a finding is inconclusive although its whole interval is beyond the tolerance."""
    estimate, measure, tolerance = finding.estimate, finding.estimate.measure, finding.tolerance
    if estimate.low is None or estimate.high is None or tolerance is None:
        return False
    least = measure.harm_between(estimate.low, estimate.high)[0]
    return finding.verdict == Verdict.INCONCLUSIVE and least > measure.harm(tolerance)


def with_interval(finding: Finding) -> str:
    """A finding's value and interval, such as "0.73 (0.66 to 0.81)"."""
    if finding.estimate.value is None:
        return ""
    value = finding.estimate.measure.show_with_unit(finding.estimate.value)
    return f"{value} ({interval})" if (interval := sentences.interval(finding)) else value


def _rate(finding: Finding) -> str:
    value, low, high = finding.estimate.value, finding.estimate.low, finding.estimate.high
    interval = "" if low is None or high is None else f" ({100 * low:z.1f} to {100 * high:z.1f})"
    return f"{value:z.2%}{interval}"


def _tolerance(measure: Measure, tolerance: float | None) -> str:
    if tolerance is None:
        return ""
    low, high = measure.harmless(tolerance)
    if low is not None and high is not None:
        return f"{measure.show(low)} to {measure.show_with_unit(high)}"
    return f"{'at most' if low is None else 'at least'} {measure.show_with_unit(tolerance)}"


def _at_most(lines: list[str], kind: str) -> list[str]:
    more = len(lines) - MOST_REASONS
    return lines[:MOST_REASONS] + [f"The run's report has {more:,} more {kind}."] * (more > 0)
