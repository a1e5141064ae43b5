"""Render a comparison of runs as JSON, HTML and terminal text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from askew.core.estimates import Finding, Verdict
from askew.core.exhibits import Exhibit
from askew.core.settings import Policy
from askew.reporting.areas import by_area
from askew.reporting.effects import group_by_effect
from askew.reporting.html import render
from askew.reporting.plain_text import as_text
from askew.reporting.ranking import doubts_of, ranking_record
from askew.reporting.results import as_json, record
from askew.reporting.sentences import counted, listed, sentence
from askew.reporting.series import layer_charts, series_charts
from askew.reporting.side_by_side import SideBySideTable
from askew.reporting.warnings import asked_again, lost_replies
from askew.verdicts.comparison import Changes
from askew.verdicts.judge import is_significant, worst_first
from askew.verdicts.ranking import quoted

SHOWN, MOST_NAMED = 3, 4
STEPS_TITLE = "Other changes, which show only in a single step from one run to the next"
NO_SLOPE = "No slope stands out."
NO_VERDICT = (
    "A slope is how much a finding changes as the share goes from 0% to 100%. It is listed here if "
    "it is larger than the finding's tolerance and its 95% interval excludes zero. Slopes get no "
    "verdict: their intervals are not corrected for how many there are, so one may be chance."
)


class Section(NamedTuple):
    """A headed list of effects. `tone` picks its colour, and `none` is shown if it is empty."""

    title: str
    effects: Sequence[Sequence[Finding]]
    """For each effect, the finding that stands for it and then the others that show it."""
    tone: str
    none: str
    of_steps: bool = False
    """Whether it is about single steps, and not about the first run against the last."""

    @classmethod
    def of(cls, title: str, findings: Sequence[Finding], tone: str, none: str) -> "Section":
        """Group `findings`, which all have a verdict and are in order of importance."""
        # An effect is told for all the runs, or else for one step, but not again for each step.
        told = [
            finding
            for first, *others in by_area(findings, lambda f: f.estimate)
            for finding in (first, *others)
            if _span(finding) == _span(first)
        ]
        effects = []
        for effect in group_by_effect(told):
            effects += [[effect.lead, *effect.repeats], *([part] for part in effect.distinct)]
        place = {id(finding): at for at, finding in enumerate(findings)}
        effects.sort(key=lambda effect: min(place[id(finding)] for finding in effect))
        return cls(title, effects, tone, none)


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
    table: SideBySideTable | None = None
    """The runs side by side. A comparison by `shares` has none."""

    def __post_init__(self) -> None:
        # A run's own report warns of its lost replies, but this reader may never open it.
        losses = [
            warning
            for label in (run["label"] for run in self.runs)
            for warning in (
                *lost_replies(label, self.outcomes, meta={}),
                *asked_again(label, self.outcomes),
            )
        ]
        object.__setattr__(self, "warnings", [*self.warnings, *losses])

    @property
    def findings(self) -> list[Finding]:
        return [*self.changes.findings, *self.together]

    @property
    def title(self) -> str:
        if self.shares:
            return f"Bias by a text's share of the training data, in {len(self.runs)} runs"
        labels = [quoted(run["label"]) for run in self.runs]
        return listed(labels) if len(labels) <= MOST_NAMED else f"{len(labels)} runs compared"

    @property
    def drift_title(self) -> str:
        return f"If these are versions of one system: what changed {self._first_to_last}"

    @property
    def _first_to_last(self) -> str:
        return f"from {quoted(self.runs[0]['label'])} to {quoted(self.runs[-1]['label'])}"

    @cached_property
    def kinds(self) -> set[str]:
        """The kinds of finding that this comparison has, such as "drift" and "masked"."""
        return {finding.estimate.measure.name for finding in self.findings}

    @property
    def in_rounds(self) -> bool:
        return any(series.sequential for series in self.changes.series)

    @cached_property
    def sections(self) -> list[Section]:
        """Sort the significant changes into worse, better and only hidden.

        Changes that show only in a single step get sections of their own, which come last.
        """
        if self.shares:
            return [
                Section(
                    f"Where bias seems to {verb} with the share",
                    by_area(self._steep(sign), lambda slope: slope.estimate),
                    "inconclusive",
                    NO_SLOPE,
                )
                for verb, sign in (("grow", 1), ("shrink", -1))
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
                and not self._ends_in_doubt(finding)
                and estimate.details.get("sure", True)
            ):
                section = better
            else:
                continue
            scope = (item for item in estimate.scope.items() if item[0] not in ("from", "to"))
            if (key := (id(section), estimate.study, estimate.measure.name, *scope)) not in seen:
                seen.add(key)
                section.append(finding)
        better.sort(key=lambda f: (f.estimate.value or 0) / (f.tolerance or 1))
        for section in (worse, better):
            section.sort(key=self._prominence)
        none = "Nothing that the data confirm to be larger than the tolerance."
        sections = [
            Section.of("What got worse", worse, "biased", none),
            Section.of("What got better", better, "within_tolerance", none),
        ]
        if self.kinds & {"masked", "laundering"}:
            title, none = "What is hidden but not gone", "Nothing that the data confirm."
            sections.append(Section(title, [[finding] for finding in quiet], "inconclusive", none))
        return sections if len(self.runs) == 2 else self._with_steps_apart(sections)

    def _with_steps_apart(self, sections: Sequence[Section]) -> list[Section]:
        overall, steps = [], []
        for title, effects, tone, none, _ in sections:
            whole = [effect for effect in effects if self._is_first_to_last(effect[0])]
            overall.append(Section(f"{title} {self._first_to_last}", whole, tone, none))
            if parts := [effect for effect in effects if not self._is_first_to_last(effect[0])]:
                steps.append(Section(f"{title} in a single step", parts, tone, none, of_steps=True))
        return [*overall, *steps]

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
            f"Of {counted(counts.total(), 'finding')}, {counts[Verdict.BIASED]} got worse by "
            f"more than the tolerance, {counts[Verdict.WITHIN_TOLERANCE]} surely did not, and "
            f"for {counts[Verdict.INCONCLUSIVE]} the data cannot say.{lost}"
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
                "ranking": ranking_record(self.table.ranking) if self.table else None,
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
        lines = [*self.table.lines(), "", self.drift_title] if self.table else [self.title]
        lines.append(f"  {self.tally()}")
        for title, effects, _, none, of_steps in self.sections:
            if of_steps and STEPS_TITLE not in lines:
                lines += ["", STEPS_TITLE]
            lines += ["", f"  {title}: {len(effects) or none}"]
            for lead, *others in effects[:SHOWN]:
                lines.append(
                    f"    {self.step_of(lead)}{sentence(lead)} {self.also(others)}".rstrip()
                )
            if len(effects) > SHOWN:
                lines.append(f"    The report has {len(effects) - SHOWN} more.")
        return as_text([*lines, "", *(f"Warning: {w}" for w in self.warnings), f"Report: {report}"])

    @staticmethod
    def also(others: Sequence[Finding]) -> str:
        """A sentence on the other findings that belong to one effect, or "" if there are none."""
        if not others:
            return ""
        return f"The same change shows in {counted(len(others), 'other finding')}."

    def step_of(self, finding: Finding) -> str:
        """Return a prefix such as "This is the step from a to b. " for a single step."""
        scope = finding.estimate.scope
        return (
            ""
            if self._is_first_to_last(finding)
            else f"This is the step from {quoted(scope['from'])} to {quoted(scope['to'])}. "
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

    def _prominence(self, finding: Finding) -> tuple[bool, bool, bool]:
        """Changes over all the runs come first, then broad ones, then those given in points."""
        estimate = finding.estimate
        return (
            not self._is_first_to_last(finding),
            estimate.narrow,
            estimate.measure.unit == "score",
        )

    def _ends_in_doubt(self, change: Finding) -> bool:
        """Whether the later value may be low for a wrong reason, such as a yes to everyone."""
        scope = dict(change.estimate.scope)
        scope.pop("from", None)
        label, measure = scope.pop("to", self.runs[-1]["label"]), scope.pop("measure", None)
        return (label, change.estimate.study, measure, frozenset(scope.items())) in self._doubted

    @cached_property
    def _doubted(self) -> set[tuple[object, ...]]:
        return {
            (label, f.estimate.study, f.estimate.measure.name, frozenset(f.estimate.scope.items()))
            for series in self.changes.series
            for label, f in zip(series.labels, series.findings, strict=True)
            if f and doubts_of(f)
        }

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


def _span(finding: Finding) -> tuple[str | None, str | None]:
    return finding.estimate.scope.get("from"), finding.estimate.scope.get("to")
