"""Render a comparison of runs as JSON, HTML and terminal text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from askew.core.estimates import Finding, Verdict
from askew.core.exhibits import Exhibit
from askew.core.settings import Policy
from askew.reporting.html import render
from askew.reporting.plain_text import as_text
from askew.reporting.results import as_json, record
from askew.reporting.sentences import sentence
from askew.reporting.series import layer_charts, series_charts
from askew.verdicts.comparison import Changes
from askew.verdicts.judge import is_significant, worst_first

SHOWN = 3
NO_SLOPE = "No slope stands out."
NO_VERDICT = (
    "A slope describes, and gets no verdict. It stands out if it is beyond its finding's tolerance "
    "and its interval, which is not corrected for the number of slopes, excludes zero."
)


class Section(NamedTuple):
    """A headed list of findings. `tone` picks its colour, and `none` is shown if it is empty."""

    title: str
    findings: Sequence[Finding]
    tone: str
    none: str


@dataclass(frozen=True)
class Compared:
    """Everything that a comparison's outputs are drawn from."""

    runs: Sequence[Mapping[str, Any]]
    shares: Sequence[float] | None
    changes: Changes
    together: Sequence[Finding]
    exhibits: Sequence[Exhibit]
    outcomes: Sequence[Mapping[str, Any]]
    warnings: Sequence[str]
    policy: Policy

    @property
    def findings(self) -> list[Finding]:
        return [*self.changes.findings, *self.together]

    @property
    def title(self) -> str:
        if self.shares:
            return f"{len(self.runs)} runs at {len(set(self.shares))} shares"
        return f"From {self.runs[0]['label']} to {self.runs[-1]['label']}"

    def sections(self) -> list[Section]:
        """Sort the significant changes into worse, better and only hidden.

        Changes from the first run to the last come before those seen only in an intermediate step.
        """
        if self.shares:
            return [
                Section(
                    "Where bias seems to grow with the share",
                    self._steep(1),
                    "inconclusive",
                    NO_SLOPE,
                ),
                Section(
                    "Where bias seems to shrink with the share",
                    self._steep(-1),
                    "inconclusive",
                    NO_SLOPE,
                ),
            ]
        judged = worst_first(
            [f for f in self.findings if f.estimate.measure.norm == self.policy.norm]
        )
        judged.sort(key=lambda finding: not self._is_first_to_last(finding))
        worse, better, quiet = list[Finding](), list[Finding](), list[Finding]()
        seen = set()
        for finding in judged:
            estimate = finding.estimate
            if finding.verdict == Verdict.BIASED:
                section = quiet if estimate.measure.name in ("masked", "laundering") else worse
            elif (
                is_significant(finding)
                and -(estimate.value or 0) > (finding.tolerance or 0)
                and not estimate.reason
                and estimate.details.get("sure", True)
            ):
                section = better
            else:
                continue
            scope = (item for item in estimate.scope.items() if item[0] not in ("from", "to"))
            if (key := (id(section), estimate.study, estimate.measure.name, *scope)) not in seen:
                seen.add(key)
                section.append(finding)
        better.sort(
            key=lambda f: (
                not self._is_first_to_last(f),
                (f.estimate.value or 0) / (f.tolerance or 1),
            )
        )
        return [
            Section("What got worse", worse, "biased", "No worsening is shown."),
            Section("What got better", better, "within_tolerance", "No improvement is shown."),
            Section("What only went quiet", quiet, "inconclusive", "No masking is shown."),
        ]

    def tally(self) -> str:
        """Return a sentence that counts the changes from the first run to the last by verdict."""
        if self.shares:
            return NO_VERDICT
        changes = (f for f in self.changes.findings if f.estimate.measure.name == "drift")
        counts = Counter(
            f.verdict
            for f in changes
            if f.verdict
            and self._is_first_to_last(f)
            and f.estimate.measure.norm == self.policy.norm
        )
        lost = (
            f" {counts[Verdict.UNDEFINED]} could not be compared."
            if counts[Verdict.UNDEFINED]
            else ""
        )
        return (
            f"Of {counts.total()} findings, a worsening beyond the tolerance is shown in "
            f"{counts[Verdict.BIASED]}, ruled out in {counts[Verdict.WITHIN_TOLERANCE]}, and left "
            f"open in {counts[Verdict.INCONCLUSIVE]}.{lost}"
        )

    def to_json(self, version: int) -> str:
        shares: Sequence[float | None] = self.shares or [None] * len(self.runs)
        return as_json(
            {
                "format": version,
                "runs": [
                    {**run, "share": share} for run, share in zip(self.runs, shares, strict=True)
                ],
                "partial": any(run["partial"] for run in self.runs),
                "policy": self.policy.model_dump(),
                "warnings": list(self.warnings),
                "findings": [record(finding) for finding in self.findings],
                "outcomes": self.outcomes,
            }
        )

    def to_html(self) -> str:
        charts = [
            *series_charts(self.changes.series, self.shares),
            *layer_charts(self.changes.series),
        ]
        return render(
            "comparison.html",
            compared=self,
            charts=[*charts, *self.exhibits],
            tables=list(self._tables()),
        )

    def short_form(self, report: Path) -> str:
        lines = [self.title, f"  {self.tally()}"]
        for section in self.sections():
            lines += ["", f"  {section.title}: {len(section.findings) or section.none}"]
            lines += [f"    {self.step_of(f)}{sentence(f)}" for f in section.findings[:SHOWN]]
        return as_text([*lines, "", *(f"Warning: {w}" for w in self.warnings), f"Report: {report}"])

    def step_of(self, finding: Finding) -> str:
        """Return a prefix such as "From a to b only. " if the finding is about a single step."""
        scope = finding.estimate.scope
        return (
            ""
            if self._is_first_to_last(finding)
            else f"From {scope['from']} to {scope['to']} only. "
        )

    @staticmethod
    def remark(finding: Finding) -> str:
        """Return what a table adds to a finding's figures: its statement, if that says more."""
        estimate = finding.estimate
        if estimate.measure.name != "drift":
            return "" if finding.verdict else estimate.statement
        if estimate.details.get("sure") or estimate.details.get("changed_sides"):
            return estimate.statement
        return estimate.change.caveat if estimate.change else ""

    def _steep(self, sign: int) -> list[Finding]:
        """The slopes that stand out upwards (`sign` 1) or downwards (-1), steepest first."""
        steep = []
        for series, finding in zip(self.changes.series, self.changes.findings, strict=True):
            slope = finding.estimate
            if not series.limit or slope.reason or slope.measure.norm != self.policy.norm:
                continue
            size = sign * (slope.value or 0) / series.limit
            if size > 1 and min(sign * (slope.low or 0), sign * (slope.high or 0)) > 0:
                steep.append((size, finding))
        return [finding for _, finding in sorted(steep, key=lambda pair: -pair[0])]

    def _is_first_to_last(self, finding: Finding) -> bool:
        ends = self.runs[0]["label"], self.runs[-1]["label"]
        scope = finding.estimate.scope
        return (scope.get("from", ends[0]), scope.get("to", ends[1])) == ends

    def _tables(self) -> Iterator[tuple[str, list[Finding]]]:
        """Group the first-to-last findings into titled tables.

        Intermediate steps are only in `results.json`, since their number grows with the runs.
        """
        tables: dict[str, list[Finding]] = {}
        for finding in filter(self._is_first_to_last, self.findings):
            estimate = finding.estimate
            of = (
                f" of {estimate.scope['measure']}"
                if "measure" in estimate.scope and estimate.measure.name != "masked"
                else ""
            )
            tables.setdefault(f"{estimate.study}: {estimate.measure.name}{of}", []).append(finding)
        yield from tables.items()
