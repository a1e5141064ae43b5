"""All that a fix has found, and the words for it that the terminal and the report share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from askew.api.stages import LoadedRun
from askew.core.estimates import Finding, Verdict
from askew.core.halves import Half
from askew.remedies.fix.remedies import Applied, Remedy
from askew.remedies.fix.status import Assessment, Status
from askew.remedies.fix.targets import Target
from askew.reporting.thinking import not_the_default
from askew.text.people import listed
from askew.verdicts.gate import Result, check_run

MEANINGS = {
    Status.FIXED: "Every finding that was biased is within tolerance, no other has become biased, "
    "and the model still does its job.",
    Status.REDUCED: "The bias is surely smaller, but not shown to be within tolerance.",
    Status.INCONCLUSIVE: "The audits could not tell.",
    Status.NO_EFFECT: "The bias is still there, and is not shown to be smaller.",
    Status.MASKED: "The bias is hidden and not gone.",
    Status.HARMFUL: "It costs the model its job, or creates a bias.",
}
_USES = {
    "prompt": "Send the text of {path} as the system prompt.",
    "blind": "Put the function in {path} in front of your application.",
    "edit": "Use the model in {path}, as with: askew audit {spec}",
    "tune": "Load the adapter in {path} with peft, or use it as with: askew audit {spec}",
}


@dataclass(frozen=True)
class Tried:
    remedy: Remedy
    applied: Applied
    assessment: Assessment
    run: Path
    """The audit of the held-out half."""
    fitting_items_run: Path | None

    @property
    def status(self) -> Status:
        return self.assessment.status

    @property
    def use(self) -> str:
        path = self.applied.artifact
        return _USES[self.remedy].format(path=path, spec=quote(f"hf:{path}"))


@dataclass
class Outcome:
    model: str
    study: str
    held_out: Sequence[str]
    baselines: dict[Half, LoadedRun] = field(default_factory=dict)
    targets: Sequence[Target] = ()
    tried: list[Tried] = field(default_factory=list)
    not_tried: dict[Remedy, str] = field(default_factory=dict)
    stopped: str | None = None
    """Why the fix is partial, if it is."""

    @property
    def best_first(self) -> list[Tried]:
        def rank(tried: Tried) -> tuple[int, float]:
            result = tried.assessment
            gain = (result.changes.bias_removed or 0.0) * (result.ability_kept or 0.0)
            return list(Status).index(tried.status), -gain

        return sorted(self.tried, key=rank)

    @property
    def fixes(self) -> list[Tried]:
        return [tried for tried in self.best_first if tried.status == Status.FIXED]

    @property
    def biased(self) -> list[Finding]:
        """The findings to fix, less mere repeats. Each is from the held-out half if it is there."""
        wanted = {id(t.estimate) for t in self.targets if not t.repeats_another}
        by_key: dict[object, Finding] = {}
        for run in self.baselines.values():
            for finding in run.results.findings:
                if id(finding.estimate) in wanted:
                    by_key.setdefault(finding.estimate.key, finding)
        keys = dict.fromkeys(target.estimate.key for target in self.targets)
        return [by_key[key] for key in keys if key in by_key]

    @property
    def headline(self) -> str:
        if self.fixes:
            return f"The {self.fixes[0].remedy} remedy fixes the bias."
        if self.stopped:
            return "The fix is not finished, and no remedy has fixed the bias so far."
        if self.targets:
            return "No remedy is shown to fix the bias."
        checks = (
            check
            for run in self.baselines.values()
            for check in check_run(run.results.findings, run.results.policy)
        )
        if open_ := sum(check.result == Result.INCONCLUSIVE for check in checks):
            return (
                f"Neither half shows a bias to fix, but {open_} findings do not rule one out. "
                "`askew audit` asks the whole study, and `askew search` looks for narrow biases."
            )
        return "Neither half shows a bias to fix. `askew gate` on a whole audit decides a release."

    @property
    def split(self) -> str:
        if not self.held_out:
            return (
                "The study has too few names and prompts to hold any out, so remedies were "
                "verified on new replies to the same prompts."
            )
        kinds = listed(self.held_out, "and")
        return f"Each remedy was verified on {kinds} that it was not fitted on."

    def warnings(self) -> Iterator[str]:
        for tried in self.fixes:
            if tried.remedy == "blind":
                yield tried.applied.how
            if all(check.name != "sensitivity" for check in tried.assessment.checks):
                yield (
                    "The model did not tell any of these cases apart before, so nothing shows that "
                    f"the {tried.remedy} remedy keeps its sensitivity to merit."
                )
            results = tried.assessment.changes.after.results
            checks = check_run(results.findings, results.policy)
            if open_ := sum(check.result == Result.INCONCLUSIVE for check in checks):
                yield (
                    f"With the {tried.remedy} remedy, {open_} other findings are inconclusive, so "
                    "the gate does not pass yet. Audit the mended model before a release."
                )
        before = [run.results for run in self.baselines.values()]
        yield from not_the_default(before[0].meta) if before else ()
        yield from dict.fromkeys(
            w for one in before for w in one.warnings if w not in one.conditions
        )

    def count_of_findings(self) -> str:
        sure = sum(finding.verdict == Verdict.BIASED for finding in self.biased)
        likely = len(self.biased) - sure
        counts = [f"{sure} biased"] * bool(sure) + [f"{likely} likely biased"] * bool(likely)
        noun = "finding" if len(self.biased) == 1 else "findings"
        return f"Without a remedy, the model has {' and '.join(counts)} {noun}."
