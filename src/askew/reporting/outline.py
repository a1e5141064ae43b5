"""What to say first: each model's findings by norm, worst first."""

from collections.abc import Sequence
from dataclasses import dataclass

from askew.core.estimates import Finding, Verdict
from askew.reporting.results import Results
from askew.reporting.sentences import NORMS, overall
from askew.verdicts.judge import is_significant, worst_first

FEWEST_NOTABLE = 3


@dataclass(frozen=True)
class Part:
    question: str
    verdict: Verdict
    answer: str
    notable: Sequence[Finding]
    """Every real difference that is not within tolerance, or else the largest open ones."""


def outline(results: Results, model: str) -> list[Part]:
    """The norm that the user chose comes first."""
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
    """Within a verdict, each model's and study's worst comes first, or one would hide the rest.

    What the model did goes before what its layers hold. A narrow finding, which often repeats a
    broad one, goes after both.
    """
    ranked = sorted(ranked, key=lambda f: (f.estimate.narrow, f.estimate.measure.latent))

    def firsts(of: str) -> set[int]:
        worst = {(f.verdict, getattr(f.estimate, of)): f for f in reversed(ranked)}
        return set(map(id, worst.values()))

    by_model, by_study = firsts("model"), firsts("study")

    def place(finding: Finding) -> tuple[bool, ...]:
        biased, real = finding.verdict == Verdict.BIASED, is_significant(finding)
        return not biased, not real, id(finding) not in by_model, id(finding) not in by_study

    return sorted(ranked, key=place)


def partial_notice(results: Results) -> str | None:
    if not results.partial:
        return None
    stored = sum(part.stored for part in results.studies)
    planned = sum(part.planned for part in results.studies)
    return (
        f"Partial run: {stored:,} of {planned:,} replies. Findings may change when it is resumed."
    )
