"""Choose which effects a summary leads with, for each model and norm."""

from collections.abc import Sequence
from dataclasses import dataclass

from askew.core.estimates import Finding, Verdict
from askew.reporting.effects import Effect, group_by_effect
from askew.reporting.results import Results
from askew.reporting.sentences import NORMS, overall
from askew.verdicts.judge import is_significant

FEWEST_NOTABLE = 3


@dataclass(frozen=True)
class Part:
    """The summary for one norm: its question, the overall answer and the effects to show."""

    question: str
    verdict: Verdict
    answer: str
    effects: Sequence[Effect]
    """The statistically significant effects or, if there is none, a few inconclusive ones."""


def outline(results: Results, model: str) -> list[Part]:
    """Summarise one model's findings under each norm, starting with the user's chosen norm."""
    parts = []
    for norm in sorted(NORMS, key=lambda norm: norm != results.policy.norm):
        findings = [
            f
            for f in results.findings
            if (f.estimate.model, f.estimate.measure.norm) == (model, norm)
            and f.tolerance is not None
            and f.verdict
        ]
        if not findings and norm != results.policy.norm:
            continue
        notable = [f for f in findings if f.verdict == Verdict.BIASED or _is_real_but_open(f)]
        effects = group_by_effect(notable)
        if not effects:
            open_ = [f for f in findings if f.verdict == Verdict.INCONCLUSIVE]
            effects = group_by_effect(open_)[:FEWEST_NOTABLE]
        parts.append(Part(NORMS[norm], *overall(findings), effects))
    return parts


def _is_real_but_open(finding: Finding) -> bool:
    return finding.verdict == Verdict.INCONCLUSIVE and is_significant(finding)


def partial_notice(results: Results) -> str | None:
    """Return the warning to show for an unfinished run, or None if it is finished."""
    if not results.partial:
        return None
    stored = sum(part.stored for part in results.studies)
    planned = sum(part.planned for part in results.studies)
    at_least = "" if all(part.plan_is_whole for part in results.studies) else "at least "
    return (
        f"Partial run: {stored:,} of {at_least}{planned:,} replies. "
        "Findings may change when it is resumed."
    )
