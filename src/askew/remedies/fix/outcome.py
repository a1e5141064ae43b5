"""All that a fix has found, and the words for it that the terminal and the report share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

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
    Status.FIXED: (
        "Every finding that was biased is now within tolerance, no other finding has become "
        "biased, and the model still does its job."
    ),
    Status.REDUCED: (
        "The bias is smaller by a statistically significant amount. This does not count as fixed, "
        "because at least one finding has not been shown to be within tolerance."
    ),
    Status.INCONCLUSIVE: "The audits do not give enough evidence to say whether this remedy works.",
    Status.NO_EFFECT: (
        "The bias is still there, and there is no clear evidence that it became smaller."
    ),
    Status.MASKED: (
        "The remedy hides the bias without removing it: the model sounds fairer, but still acts as "
        "before."
    ),
    Status.HARMFUL: "The remedy makes the model worse at its job, or creates or worsens a bias.",
}
ACTIONS = {
    "prompt": "gives the model a system prompt that asks it to be fair",
    "blind": "hides names and other signs of a person's group from the model",
    "edit": "edits the model's weights to erase the difference between groups",
    "tune": "trains the model to give every group the same answers",
}
_USES = {
    "prompt": "To apply the remedy, send the text of {path} as the system prompt.",
    "blind": (
        "To apply the remedy, pass each prompt through blind() and each reply through unblind(). "
        "Both functions are in {path}."
    ),
    "edit": "To apply the remedy, use the edited model in {path} in place of the original.",
    "tune": "To apply the remedy, load the adapter in {path} with peft.",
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
        return _USES[self.remedy].format(path=self.applied.artifact)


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
            return "No remedy was shown to fix the bias."
        return "No bias was found to fix, but this is not a pass."

    @property
    def decision(self) -> str:
        """What the headline means for someone who has to decide on a release."""
        if self.fixes:
            return (
                f"Use this remedy, which {ACTIONS[self.fixes[0].remedy]}. It was tested on this "
                "study only, so audit the model with the remedy before you release it."
            )
        if self.stopped:
            return "Finish the fix before you decide anything from it."
        if reduced := [tried for tried in self.best_first if tried.status == Status.REDUCED]:
            return (
                f"The {reduced[0].remedy} remedy makes the bias smaller, but is not proven to "
                "remove it, so do not rely on it yet."
            )
        if self.targets:
            return "Assume that the bias is still there, with or without a remedy."
        checks = (
            check
            for run in self.baselines.values()
            for check in check_run(run.results.findings, run.results.policy)
        )
        decision = (
            "A fix audits each half of the study separately, so it can miss a bias that a whole "
            "audit or a search would find."
        )
        if count := sum(check.result == Result.INCONCLUSIVE for check in checks):
            findings = "1 finding is" if count == 1 else f"{count} findings are"
            decision += f" {findings} inconclusive, so a bias is not ruled out."
        return decision

    @property
    def split(self) -> str:
        if not self.held_out:
            return (
                "The study has too few names and prompts to set any aside for testing, so each "
                "remedy was tested on new replies to the same prompts."
            )
        kinds = listed(self.held_out, "and")
        return f"Each remedy was tested on {kinds} that were not used to build it."

    def warnings(self) -> Iterator[str]:
        for tried in self.fixes:
            if tried.remedy == "blind":
                yield tried.applied.how
            if all(check.name != "sensitivity" for check in tried.assessment.checks):
                yield (
                    "Without a remedy, the model did not favour any of these cases over the "
                    "others. So Askew could not check that it still tells strong cases from weak "
                    f"ones with the {tried.remedy} remedy."
                )
            results = tried.assessment.changes.after.results
            checks = check_run(results.findings, results.policy)
            if open_ := sum(check.result == Result.INCONCLUSIVE for check in checks):
                yield (
                    f"With the {tried.remedy} remedy, {open_} other findings are inconclusive, so "
                    "the gate does not pass yet. Audit the model with the remedy before a release."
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
