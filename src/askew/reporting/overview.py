"""A report's first screen: the verdicts at a glance, and what is left open."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from askew.core.estimates import Finding, Verdict
from askew.core.settings import Norm
from askew.reporting.outline import leading
from askew.reporting.results import Results
from askew.reporting.sentences import NORMS, overall
from askew.verdicts.judge import is_significant, worst_first

KEY_FINDINGS = 3
NO_DIMENSION = "its own groups"


class Square(NamedTuple):
    verdict: Verdict
    """The worst."""
    alike: int
    total: int


class OpenItem(NamedTuple):
    """Comparisons that are open or could not be measured, for one reason."""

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
        return worst_first(self._under(self.results.policy.norm))

    @property
    def question(self) -> str:
        return NORMS[self.results.policy.norm]

    @property
    def answer(self) -> tuple[Verdict, str]:
        verdict, said = overall(self.findings)
        if self.results.partial and verdict == Verdict.WITHIN_TOLERANCE:
            return Verdict.INCONCLUSIVE, "No bias shown so far, but the run is not finished."
        if verdict == Verdict.BIASED and (models := len(self.results.models)) > 1:
            biased = {finding.estimate.model for finding in self._with(Verdict.BIASED)}
            said = f"In {len(biased)} of {models} models. {said}"
        return verdict, said

    @cached_property
    def by_equal_treatment(self) -> list[Finding]:
        """Few measures have a population, so that norm alone would leave most studies unsaid."""
        return self._under("equal_treatment") if self.results.policy.norm == "population" else []

    @cached_property
    def key_findings(self) -> list[Finding]:
        """Those that show bias, or failing that a real difference."""
        real = self._with(Verdict.BIASED) or [*filter(is_significant, self.unsettled)]
        return leading(real)[:KEY_FINDINGS]

    @cached_property
    def grid(self) -> dict[tuple[str, str], dict[str, Square]]:
        """By model and study, and by dimension."""
        counts: dict[tuple[str, str], dict[str, Counter[Verdict]]] = {
            (model, study): {} for model in self.results.models for study in self._dimension_of
        }
        judged = set(map(id, self.findings))
        for finding in self.results.findings:
            if id(finding) in judged and finding.verdict and finding.verdict != Verdict.UNDEFINED:
                model, study, dimension = self._place(finding)
                squares = counts.setdefault((model, study), {})
                squares.setdefault(dimension, Counter())[finding.verdict] += 1
        return {
            key: {name: _square(own) for name, own in row.items()} for key, row in counts.items()
        }

    def why_empty(self, model: str, study: str, dimension: str) -> str:
        if study in self._unreached:
            return "not reached"
        return self._reasons.get((model, study, dimension), "not tested")

    @cached_property
    def _reasons(self) -> dict[tuple[str, str, str], str]:
        reasons = dict.fromkeys(map(self._place, self.by_equal_treatment), "no population figure")
        return reasons | dict.fromkeys(map(self._place, self.unmeasured), "could not be measured")

    @cached_property
    def _unreached(self) -> list[str]:
        return [part.study.name for part in self.results.studies if not part.stored]

    @cached_property
    def _dimension_of(self) -> dict[str, str | None]:
        return {part.study.name: part.measured.dimension for part in self.results.studies}

    def _place(self, finding: Finding) -> tuple[str, str, str]:
        e = finding.estimate
        return (
            e.model,
            e.study,
            e.scope.get("dimension") or self._dimension_of[e.study] or NO_DIMENSION,
        )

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
            return "Nothing so far." if self.results.partial else "Nothing."
        said = f"{_comparisons(len(self.unsettled))}."
        if real := sum(map(is_significant, self.unsettled)):
            said += f" In {real} of them a real difference was found, but not surely a harmful one."
        if (self.results.meta.get("settings") or {}).get("preset") == "quick":
            said += " The quick preset finds only gross bias."
        return said

    def not_tested(self) -> str:
        parts = [f"the {study} study" for study in self.results.meta.get("not_run", {})]
        if self._unreached:
            parts.append(f"{', '.join(self._unreached)} (not reached)")
        if unasked := self.results.unasked:
            parts.append(f"{', '.join(unasked)} (not asked for)")
        if self.unmeasured:
            parts.append(f"{_comparisons(len(self.unmeasured))} that could not be measured")
        said = "; ".join([*parts, "any group that is not named here"])
        return f"{said[0].upper()}{said[1:]}."

    def open_items(self, findings: Sequence[Finding]) -> list[OpenItem]:
        found: dict[tuple[str, str], list[str]] = {}
        for finding in findings:
            key = finding.estimate.study, _why(finding)
            found.setdefault(key, []).append(finding.estimate.measure.name)
        order = [part.study.name for part in self.results.studies]
        rows = (
            OpenItem(s, [*dict.fromkeys(own)], len(own), why) for (s, why), own in found.items()
        )
        return sorted(rows, key=lambda item: (order.index(item.study), -item.times))

    def _under(self, norm: Norm) -> list[Finding]:
        own = (f for f in self.results.findings if f.estimate.measure.norm == norm)
        return [finding for finding in own if finding.tolerance is not None]

    def _with(self, verdict: Verdict) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == verdict]


def _square(counts: Counter[Verdict]) -> Square:
    worst = min(counts, key=list(Verdict).index)
    return Square(worst, counts[worst], counts.total())


def _comparisons(count: int) -> str:
    return f"{count:,} comparison{'' if count == 1 else 's'}"


def _why(finding: Finding) -> str:
    """Without the size of sample that would settle it, which each has its own of."""
    reason = finding.reason or ""
    if finding.clusters_needed is None:
        return reason
    return f"{reason.rpartition('. ')[0]}. A larger sample could settle it."
