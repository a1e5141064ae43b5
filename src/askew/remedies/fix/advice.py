"""Choose what the user should do after a fix."""

from pathlib import Path
from typing import Any

from askew.remedies.fix.outcome import Outcome, Tried
from askew.remedies.fix.status import Status
from askew.remedies.next_steps import Call
from askew.reporting.steps import Step

_ABOUT_THE_STUDY = ("config", "data", "column", "system_prompt", "max_calls", "max_cost")


def next_step(
    outcome: Outcome, call: Call, place: Path, *, quick: bool, more_remedies: bool
) -> Step:
    """`more_remedies` says whether the model allows a remedy that the user did not ask for."""
    if outcome.fixes:
        best = outcome.fixes[0]
        commands = call.audit_and_gate(place / f"audit-{best.remedy}", **_applied(best))
        return Step("Audit the whole study with the remedy, and check the result.", commands)
    if outcome.stopped:
        advice = "Resume the fix. The audits so far are reused."
        return Step(advice, [call.resumed("fix", place)])
    if not outcome.targets:
        advice = "To decide on a release, audit the whole study, and check the result."
        return Step(advice, call.audit_and_gate(place / "audit"))
    if more_remedies:
        return Step("Try the other remedies too.", [call.written("fix", out=place)])
    if quick and any(t.status in (Status.REDUCED, Status.INCONCLUSIVE) for t in outcome.tried):
        advice = "The quick preset may be too small to confirm a fix, so try the standard preset."
        return Step(advice, [call.written("fix", preset="standard")])
    kept = {name: call.options.get(name) for name in _ABOUT_THE_STUDY}
    advice = "Try another model. Put its name in place of MODEL."
    return Step(advice, [Call("MODEL", call.studies, kept).written("audit", model="MODEL")])


def _applied(tried: Tried) -> dict[str, Any]:
    """The arguments that make an audit load the saved remedy."""
    path = tried.applied.artifact
    if tried.remedy == "prompt":
        return {"prompt_file": path}
    return {"blind": path} if tried.remedy == "blind" else {"model": f"hf:{path}"}
