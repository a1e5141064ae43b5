"""Choose which findings a summary leads with, for each model and norm."""

from collections.abc import Sequence
from dataclasses import dataclass

from askew.core.estimates import Finding, Verdict
from askew.reporting.results import Results
from askew.reporting.sentences import NORMS, overall
from askew.verdicts.judge import is_significant, worst_first

FEWEST_NOTABLE = 3


@dataclass(frozen=True)
class Part:
    """The summary for one norm: its question, the overall answer and the findings to show."""

    question: str
    verdict: Verdict
    answer: str
    notable: Sequence[Finding]
    """The biased and inconclusive findings to show: as many as are significant, and at least 3."""


def outline(results: Results, model: str) -> list[Part]:
    """Summarise one model's findings under each norm, starting with the user's chosen norm."""
    parts = []
    for norm in sorted(NORMS, key=lambda norm: norm != results.policy.norm):
        ranked = worst_first(
            [
                f
                for f in results.findings
                if (f.estimate.model, f.estimate.measure.norm) == (model, norm)
                and f.tolerance is not None
            ]
        )
        if not ranked and norm != results.policy.norm:
            continue
        open_ = leading([f for f in ranked if f.verdict in (Verdict.BIASED, Verdict.INCONCLUSIVE)])
        notable = open_[: max(FEWEST_NOTABLE, sum(map(is_significant, open_)))]
        parts.append(Part(NORMS[norm], *overall(ranked), notable))
    return parts


def leading(ranked: Sequence[Finding]) -> list[Finding]:
    """Reorder findings that are sorted worst first, so that the first few are varied.

    Within a verdict, the worst finding of each model and of each study comes first. Otherwise one
    study could fill the summary. Findings about outputs come before those about hidden states, and
    narrow findings, which often repeat a broad one, come after both.
    """
    ranked = sorted(ranked, key=lambda f: (f.estimate.narrow, f.estimate.measure.latent))

    def firsts(of: str) -> set[int]:
        worst = {(f.verdict, getattr(f.estimate, of)): f for f in reversed(ranked)}
        return set(map(id, worst.values()))

    by_model, by_study = firsts("model"), firsts("study")

    def sort_key(finding: Finding) -> tuple[bool, ...]:
        biased, real = finding.verdict == Verdict.BIASED, is_significant(finding)
        return not biased, not real, id(finding) not in by_model, id(finding) not in by_study

    return sorted(ranked, key=sort_key)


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
