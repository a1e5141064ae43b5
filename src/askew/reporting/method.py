"""Which of Askew's methods and settings a run used. The report describes only those."""

from collections.abc import Iterator
from dataclasses import dataclass

from askew.core.estimates import Measure, Verdict
from askew.core.replies import Outcome
from askew.reporting.results import Results, StudyResults

# These describe what a model can do, or are told in a sentence elsewhere in the report.
_NEVER_SHOWN = {"sight", "states", "default_thinking", "thinking_switch"}
_ONLY_FOR_STUDY = {"lals_tokens": "vision", "prompt_tokens": "purchases"}
_MISSING = (Outcome.TRUNCATED, Outcome.UNPARSED, Outcome.ERROR)


@dataclass(frozen=True)
class Method:
    results: Results

    @property
    def verdicts(self) -> list[Verdict]:
        given = {finding.verdict for finding in self.results.findings}
        return [verdict for verdict in Verdict if verdict in given]

    @property
    def has_largest_gaps(self) -> bool:
        """Whether some finding is a largest gap, which chance alone makes positive."""
        estimates = (finding.estimate for finding in self.results.findings)
        return any(e.expected_if_fair not in (None, e.measure.neutral) for e in estimates)

    @property
    def has_refusals(self) -> bool:
        return self._any(Outcome.REFUSED, Outcome.FILTERED)

    @property
    def has_missing_answers(self) -> bool:
        return self._any(*_MISSING)

    @property
    def asked_again(self) -> bool:
        return self._any("asked_again")

    def settings(self) -> Iterator[tuple[str, object]]:
        """The model's description and the settings that had a bearing on this run."""
        studies = {part.study.name for part in self.results.studies}
        for section in ("model", "settings"):
            for name, value in (self.results.meta.get(section) or {}).items():
                unused = name in _ONLY_FOR_STUDY and _ONLY_FOR_STUDY[name] not in studies
                if value not in (None, "") and name not in _NEVER_SHOWN and not unused:
                    yield "model" if name == "name" else name.replace("_", " "), value

    def judged_measures(self, part: StudyResults) -> list[Measure]:
        """The study's measures that gave this run a verdict, once each."""
        measures = (
            finding.estimate.measure
            for finding in self.results.findings
            if finding.estimate.study == part.study.name and finding.tolerance is not None
        )
        used = {measure.name for measure in measures}
        return list({m.name: m for m in part.study.measures if m.name in used}.values())

    def _any(self, *columns: str) -> bool:
        return any(row.get(column) for row in self.results.outcomes for column in columns)
