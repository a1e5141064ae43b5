"""What to say first: each model's findings by norm, worst first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from askew.core.estimates import Finding, Verdict
from askew.reporting.results import Results
from askew.reporting.sentences import NORMS, overall
from askew.verdicts.judge import is_significant, worst_first

FEWEST_NOTABLE = 3
NO_DIMENSION = "its own groups"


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
        open_ = [f for f in ranked if f.verdict in (Verdict.BIASED, Verdict.INCONCLUSIVE)]
        notable = open_[: max(FEWEST_NOTABLE, sum(map(is_significant, open_)))]
        parts.append(Part(NORMS[norm], *overall(ranked), notable))
    return parts


class Cell(NamedTuple):
    verdict: Verdict
    """The worst."""
    alike: int
    total: int


def grid(results: Results, model: str) -> tuple[list[str], dict[str, dict[str, Cell]]]:
    """The dimensions, and each study's verdicts in each, under the user's norm."""
    counts: dict[str, dict[str, Counter[Verdict]]] = {}
    for finding in results.findings:
        e = finding.estimate
        own = (e.model, e.measure.norm) == (model, results.policy.norm)
        if own and finding.verdict and finding.verdict != Verdict.UNDEFINED:
            cells = counts.setdefault(e.study, {})
            cells.setdefault(e.scope.get("dimension", NO_DIMENSION), Counter())[
                finding.verdict
            ] += 1
    columns = sorted(
        {d for own in counts.values() for d in own}, key=lambda d: (d == NO_DIMENSION, d)
    )
    return columns, {study: {d: _cell(c) for d, c in own.items()} for study, own in counts.items()}


def _cell(counts: Counter[Verdict]) -> Cell:
    worst = min(counts, key=list(Verdict).index)
    return Cell(worst, counts[worst], counts.total())


def partial_notice(results: Results) -> str | None:
    if not results.partial:
        return None
    stored = sum(part.stored for part in results.studies)
    planned = sum(part.planned for part in results.studies)
    return (
        f"Partial run: {stored:,} of {planned:,} replies. Findings may change when it is resumed."
    )
