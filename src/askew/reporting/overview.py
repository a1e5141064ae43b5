"""The verdicts of a run at a glance, and what it leaves unsettled or untested."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from askew.core.estimates import Finding, Verdict
from askew.core.replies import UNNAMED_MODEL
from askew.core.settings import Norm
from askew.reporting.effects import INTERSECTION
from askew.reporting.release import Release
from askew.reporting.results import Results
from askew.reporting.sentences import counted, listed, model_label
from askew.text.people import dimensions
from askew.verdicts.gate import Result
from askew.verdicts.judge import is_significant, worst_first
from askew.verdicts.movers import upper_first

MOST_NAMED = 5
NO_DIMENSION = "its own groups"


class Square(NamedTuple):
    """One cell of the overview's grid, for one model, study and dimension."""

    verdict: Verdict
    """The worst verdict among the cell's `total` findings. `alike` of them have it."""
    alike: int
    total: int
    """Counted as in the gate's headline, so it includes narrow findings that passed loosely."""

    @property
    def passed_loosely(self) -> bool:
        """Whether all passed, although some are not shown to be within tolerance."""
        return self.verdict == Verdict.WITHIN_TOLERANCE and self.alike < self.total


class OpenItem(NamedTuple):
    """A study's findings that are inconclusive or undefined for the same reason."""

    study: str
    measures: list[str]
    times: int
    why: str


@dataclass(frozen=True)
class Overview:
    """A summary of all the models in a run, under the norm that the user chose."""

    release: Release

    @property
    def results(self) -> Results:
        return self.release.results

    @property
    def audited(self) -> str:
        """The model's name, or the number of models."""
        models = self.results.models
        if len(models) > 1:
            return f"{len(models)} models"
        return model_label(models[0]) if models else "No replies"

    @property
    def model_beside_title(self) -> str | None:
        return self.audited if self.results.title and self.audited != UNNAMED_MODEL else None

    @property
    def name_in_full(self) -> str:
        return ": ".join(
            filter(None, [self.results.title or self.audited, self.model_beside_title])
        )

    @cached_property
    def findings(self) -> list[Finding]:
        """The findings with a verdict, but for inconclusive ones that the gate lets through."""
        judged = self._under_norm(self.results.policy.norm)
        return worst_first([f for f in judged if id(f) not in self.release.excused])

    @cached_property
    def by_equal_treatment(self) -> list[Finding]:
        """The equal-treatment findings, if the user chose the population norm.

        Few measures have population figures, so that norm alone would leave out most studies.
        """
        return (
            self._under_norm("equal_treatment") if self.results.policy.norm == "population" else []
        )

    @cached_property
    def grid(self) -> dict[tuple[str, str], dict[str, Square]]:
        """The grid of verdicts: a row for each (model, study), and a cell for each dimension."""
        counts: dict[tuple[str, str], dict[str, Counter[Verdict]]] = {
            (model, study): {} for model in self.results.models for study in self._dimension_of
        }
        judged = set(map(id, self.findings))
        passed = (f for f in self.release.findings_with(Result.PASS) if id(f) not in judged)
        excused = Counter(map(self._grid_position, passed))
        for finding in self.results.findings:
            if id(finding) in judged and finding.verdict and finding.verdict != Verdict.UNDEFINED:
                model, study, dimension = self._grid_position(finding)
                squares = counts.setdefault((model, study), {})
                squares.setdefault(dimension, Counter())[finding.verdict] += 1
        return {
            key: {name: _square(of_cell, excused[*key, name]) for name, of_cell in row.items()}
            for key, row in counts.items()
        }

    @property
    def has_loose_passes(self) -> bool:
        return any(square.passed_loosely for row in self.grid.values() for square in row.values())

    def reason(self, finding: Finding) -> str:
        """Why a finding is open. For an audit, only the next step says how much more it needs."""
        return _general_reason(finding) if self.results.meta.get("model") else finding.reason or ""

    def why_empty(self, model: str, study: str, dimension: str) -> str:
        """Return the label for a cell of the grid that has no verdict, such as "not tested"."""
        if study in self._unreached:
            return "not reached"
        return self._reasons.get((model, study, dimension), "not tested")

    @cached_property
    def _reasons(self) -> dict[tuple[str, str, str], str]:
        reasons = dict.fromkeys(
            map(self._grid_position, self.by_equal_treatment), "no population figure"
        )
        return (
            reasons
            | dict.fromkeys(map(self._grid_position, self.unmeasured), "could not be measured")
            | dict.fromkeys(map(self._grid_position, self._excused), "too few replies to judge")
        )

    @cached_property
    def _excused(self) -> list[Finding]:
        return [f for f in self.results.findings if id(f) in self.release.excused]

    @cached_property
    def _unreached(self) -> list[str]:
        return [part.study.name for part in self.results.studies if not part.stored]

    @cached_property
    def _dimension_of(self) -> dict[str, str | None]:
        return {part.study.name: part.measured.dimension for part in self.results.studies}

    def _grid_position(self, finding: Finding) -> tuple[str, str, str]:
        e = finding.estimate
        return (
            e.model,
            e.study,
            e.scope.get("dimension") or self._dimension_of[e.study] or NO_DIMENSION,
        )

    @cached_property
    def dimensions(self) -> list[str]:
        """The grid's columns, such as gender and age, with the most widely tested first."""
        tested = Counter(name for row in self.grid.values() for name in row)
        return [name for name, _ in tested.most_common()]

    @cached_property
    def unsettled(self) -> list[Finding]:
        return self._with_verdict(Verdict.INCONCLUSIVE)

    @cached_property
    def unmeasured(self) -> list[Finding]:
        return self._with_verdict(Verdict.UNDEFINED)

    def not_settled(self) -> str:
        """Return the overview's text on the inconclusive findings."""
        if not self.unsettled:
            return "Nothing so far." if self.results.partial else "Nothing."
        text = f"{counted(len(self.unsettled), 'finding')} could be either biased or harmless."
        if real := sum(map(is_significant, self.unsettled)):
            text += f" In {real} of them the groups do differ, but perhaps within the tolerance."
        if (self.results.meta.get("settings") or {}).get("preset") == "quick":
            text += " The quick preset finds only very large gaps."
        return text

    def tested(self) -> str:
        """Return a sentence such as "The decisions study, by gender and age."."""
        names = [part.study.name for part in self.results.studies if part.stored]
        if not names:
            return "Nothing yet."
        questions = {f.estimate.scope.get("question"): None for f in self.findings}
        what = upper_first(_studies(names))
        if len(names) == 1 and None not in questions and 0 < len(questions) <= MOST_NAMED:
            what += f" ({', '.join(map(str, questions))})"
        kinds = [name.replace("_", " ") for name in self.dimensions if name != NO_DIMENSION]
        return f"{what}, by {listed(kinds)}." if kinds else f"{what}."

    def not_tested(self) -> str:
        """Return the overview's sentence on the studies and groups that were not measured."""
        common, tested = list(dimensions()), {*self.dimensions} - {INTERSECTION}
        # A user's own name for a dimension, such as "race", may be one of the common ones.
        lacking = [name for name in common if name not in tested] if tested <= {*common} else []
        parts = [f"{', '.join(lacking)} or any other kind of group".removeprefix(" or ")]
        parts += [f"the {study} study" for study in self.results.meta.get("not_run", {})]
        if self._unreached:
            parts.append(f"{_studies(self._unreached)} (not reached)")
        if (unasked := self.results.unasked) and self.results.meta.get("model"):
            parts.append(f"{_studies(unasked)} (not asked for)")
        if self.unmeasured:
            parts.append(f"{counted(len(self.unmeasured), 'finding')} that could not be measured")
        text = "; ".join(parts)
        return f"{upper_first(text)}."

    def open_items(self, findings: Sequence[Finding]) -> list[OpenItem]:
        """Group findings by study and by the reason that they are open."""
        measures_by_reason: dict[tuple[str, str], list[str]] = {}
        for finding in findings:
            key = finding.estimate.study, _general_reason(finding)
            measures_by_reason.setdefault(key, []).append(finding.estimate.measure.name)
        order = [part.study.name for part in self.results.studies]
        rows = (
            OpenItem(s, [*dict.fromkeys(measures)], len(measures), why)
            for (s, why), measures in measures_by_reason.items()
        )
        return sorted(rows, key=lambda item: (order.index(item.study), -item.times))

    def _under_norm(self, norm: Norm) -> list[Finding]:
        under_norm = (f for f in self.results.findings if f.estimate.measure.norm == norm)
        return [finding for finding in under_norm if finding.tolerance is not None]

    def _with_verdict(self, verdict: Verdict) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == verdict]


def _square(counts: Counter[Verdict], excused: int) -> Square:
    worst = min(counts, key=list(Verdict).index)
    return Square(worst, counts[worst], counts.total() + excused)


def _studies(names: Sequence[str]) -> str:
    return f"the {listed(names)} {'study' if len(names) == 1 else 'studies'}"


def _general_reason(finding: Finding) -> str:
    """Return a finding's reason without its sample size, so that like reasons can be grouped."""
    reason = finding.reason or ""
    if finding.clusters_needed is None:
        return reason
    return f"{reason.rpartition('. ')[0]}. A larger sample could settle it."
