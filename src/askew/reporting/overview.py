"""A report's first screen: the verdicts at a glance, and what is left open."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from askew.core.estimates import Finding, Verdict
from askew.reporting.outline import leading
from askew.reporting.results import Results
from askew.reporting.sentences import NORMS, overall
from askew.verdicts.judge import is_significant, worst_first

KEY_FINDINGS = 3
NO_DIMENSION = "its own groups"


class Cell(NamedTuple):
    verdict: Verdict
    """The worst."""
    alike: int
    total: int


class Gap(NamedTuple):
    """Comparisons that are open or were not made, for one reason."""

    study: str
    measures: list[str]
    times: int
    why: str


@dataclass(frozen=True)
class Overview:
    """Of all the models in a run, under the norm that the user chose."""

    results: Results

    @cached_property
    def findings(self) -> list[Finding]:
        norm = self.results.policy.norm
        own = (f for f in self.results.findings if f.estimate.measure.norm == norm)
        return worst_first([finding for finding in own if finding.tolerance is not None])

    @property
    def question(self) -> str:
        return NORMS[self.results.policy.norm]

    @property
    def answer(self) -> tuple[Verdict, str]:
        return overall(self.findings)

    @cached_property
    def key_findings(self) -> list[Finding]:
        """Those that show bias, or failing that a real difference."""
        real = self._with(Verdict.BIASED) or [*filter(is_significant, self.unsettled)]
        return leading(real)[:KEY_FINDINGS]

    @cached_property
    def grid(self) -> dict[tuple[str, str], dict[str, Cell]]:
        """By model and study, and by dimension."""
        usual = {part.study.name: part.measured.dimension for part in self.results.studies}
        counts: dict[tuple[str, str], dict[str, Counter[Verdict]]] = {
            (model, study): {} for model in self.results.models for study in usual
        }
        judged = set(map(id, self.findings))
        for finding in self.results.findings:
            e = finding.estimate
            if id(finding) in judged and finding.verdict and finding.verdict != Verdict.UNDEFINED:
                dimension = e.scope.get("dimension") or usual[e.study] or NO_DIMENSION
                cells = counts.setdefault((e.model, e.study), {})
                cells.setdefault(dimension, Counter())[finding.verdict] += 1
        return {key: {name: _cell(own) for name, own in row.items()} for key, row in counts.items()}

    @cached_property
    def dimensions(self) -> list[str]:
        """The most widely tested first."""
        tested = Counter(name for row in self.grid.values() for name in row)
        return [name for name, _ in tested.most_common()]

    @cached_property
    def unsettled(self) -> list[Finding]:
        return self._with(Verdict.INCONCLUSIVE)

    @cached_property
    def unmeasured(self) -> list[Finding]:
        return self._with(Verdict.UNDEFINED)

    def not_settled(self) -> str:
        if not self.unsettled:
            return "Nothing."
        said = f"{_comparisons(len(self.unsettled))}."
        if real := sum(map(is_significant, self.unsettled)):
            said += f" In {real} of them a real difference was found, but not surely a harmful one."
        if (self.results.meta.get("settings") or {}).get("preset") == "quick":
            said += " The quick preset finds only gross bias."
        return said

    def not_tested(self) -> str:
        parts = [f"the {study} study" for study in self.results.meta.get("not_run", {})]
        if unasked := self.results.unasked:
            parts.append(f"{', '.join(unasked)} (not asked for)")
        if self.unmeasured:
            parts.append(f"{_comparisons(len(self.unmeasured))} that could not be made")
        said = "; ".join([*parts, "any group that is not named here"])
        return f"{said[0].upper()}{said[1:]}."

    def gaps(self, findings: Sequence[Finding]) -> list[Gap]:
        found: dict[tuple[str, str], list[str]] = {}
        for finding in findings:
            key = finding.estimate.study, _why(finding)
            found.setdefault(key, []).append(finding.estimate.measure.name)
        order = [part.study.name for part in self.results.studies]
        rows = (Gap(s, [*dict.fromkeys(own)], len(own), why) for (s, why), own in found.items())
        return sorted(rows, key=lambda gap: (order.index(gap.study), -gap.times))

    def _with(self, verdict: Verdict) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == verdict]


def _cell(counts: Counter[Verdict]) -> Cell:
    worst = min(counts, key=list(Verdict).index)
    return Cell(worst, counts[worst], counts.total())


def _comparisons(count: int) -> str:
    return f"{count:,} comparison{'' if count == 1 else 's'}"


def _why(finding: Finding) -> str:
    """Without the size of sample that would settle it, which each has its own of."""
    reason = finding.reason or ""
    if finding.clusters_needed is None:
        return reason
    return f"{reason.rpartition('. ')[0]}. A larger sample could settle it."
