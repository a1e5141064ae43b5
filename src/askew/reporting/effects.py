"""Group the findings that one effect explains, so that a summary tells each effect once.

A model that turns women down is biased overall, in lending, in its ratings, and between Asian
women and Black men. Those are four findings and one effect. Grouping changes no verdict.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.quantities import ONE_ANSWER
from askew.reporting.group_figures import GroupFigures, figures_for
from askew.verdicts.judge import is_significant, worst_first
from askew.verdicts.settling import SAME_ANSWER

INTERSECTION = "intersection"
PLACES = ("setting", "occupation", "where")
"""The scope keys that narrow a finding to some of a study's prompts."""
VIEWS = (
    *("dimension", "group", "against", "option", "cue", "prompt", "task", "asked", "step"),
    *("scorer", "basis", "layer", "depth", "measure", "from", "to"),
)
"""The scope keys that give another view of the same answers. Any other key is another subject."""
# An effect explains a difference between two groups that it separates by this much of its range.
LEAST_SEPARATION = 1 / 3


class _Member(NamedTuple):
    finding: Finding
    figures: GroupFigures | None

    @property
    def estimate(self) -> Estimate:
        return self.finding.estimate

    @property
    def measure(self) -> str:
        """For a change between runs, this is the measure that changed."""
        return self.estimate.scope.get("measure", self.estimate.measure.name)

    @property
    def places(self) -> dict[str, str]:
        scope = self.estimate.scope
        return {key: scope[key] for key in PLACES if scope.get(key, "all") != "all"}

    @property
    def is_intersection(self) -> bool:
        return self.estimate.scope.get("dimension") == INTERSECTION

    @property
    def subject(self) -> frozenset[tuple[str, str]]:
        scope = self.estimate.scope
        return frozenset((key, v) for key, v in scope.items() if key not in (*PLACES, *VIEWS))

    @property
    def worse_and_better(self) -> tuple[str, str] | None:
        if lost := self.estimate.details.get("lost"):
            others = [group for group in self.estimate.details.get("by_group", ()) if group != lost]
            return lost, "".join(others[:1])
        if self.figures:
            return self.figures.worse_and_better
        # A gap in quality has no figure to show, but its pair has the better group first.
        quantity, pair = self.estimate.quantities.get(ONE_ANSWER), self.estimate.details.get("pair")
        if pair and quantity and not quantity.words and quantity.good == "high":
            return pair[1], pair[0]
        return None


@dataclass
class Effect:
    """Findings about the same answers that differ between the same groups in the same direction."""

    _members: list[_Member] = field(default_factory=list)

    @property
    def lead(self) -> Finding:
        """The widest finding among those with the worst verdict. It stands for the effect."""
        return self._members[0].finding

    @property
    def figures(self) -> GroupFigures | None:
        return self._members[0].figures

    @property
    def others(self) -> list[Finding]:
        return [member.finding for member in self._members[1:]]

    @property
    def disfavoured(self) -> list[str]:
        """The groups that a biased finding shows to be worse off, as they are called in a text."""
        return [self.figures.label(group) for group in self._worse_off] if self.figures else []

    @property
    def _worse_off(self) -> list[str]:
        lead = self._members[0]
        if not (lead.figures and lead.worse_and_better):
            return []
        groups = (
            sides[0]
            for member in self._members
            if member.finding.verdict == Verdict.BIASED and member.places == lead.places
            if (sides := member.worse_and_better) and sides[0] in lead.figures.by_group
        )
        return list(dict.fromkeys(groups))

    @cached_property
    def distinct(self) -> list[Finding]:
        """The findings that add something: they are surely larger, elsewhere, or against others."""
        alike = [m for m in self._members if m.finding.verdict == self.lead.verdict]
        told, named = [alike[0]], set(self._worse_off)
        for part in alike[1:]:
            is_told = any(_has_the_place_of(part, member) for member in told)
            wider = [member for member in told if _contains(member, part)]
            worse = (part.worse_and_better or ("",))[0] if named else ""
            is_another_group = worse and named.isdisjoint({worse, *worse.split("_")})
            if is_another_group:
                named.add(worse)
            adds = not is_told and (not wider or _surely_exceeds(part, wider, alike))
            if is_another_group or adds or _has_a_new_doubt(part, told):
                told.append(part)
        return [member.finding for member in told[1:]]

    @property
    def repeats(self) -> list[Finding]:
        """The findings that only show the effect again."""
        distinct = set(map(id, self.distinct))
        return [finding for finding in self.others if id(finding) not in distinct]

    def _explains(self, new: _Member) -> bool:
        lead = self._members[0]
        dimensions = {member.estimate.scope.get("dimension") for member in (lead, new)}
        if len(dimensions) > 1 and not new.is_intersection:
            return False
        if not is_significant(new.finding):  # Its direction may be noise.
            return _same_answer(lead, new) or bool(lead.figures and new.figures)
        if lead.worse_and_better and new.worse_and_better:
            return _separates(_goodness(lead), *new.worse_and_better)
        if not new.figures:
            groups = new.estimate.details.get("pair") or ("", "")
            same_groups = bool(lead.figures and _far_apart(lead.figures.by_group, *groups))
            about_one_topic = bool(new.subject) and not lead.figures
            return same_groups or about_one_topic or _same_answer(lead, new)
        pair = new.figures.lower, new.figures.higher
        for member in (m for m in self._members if m.measure == new.measure and m.figures):
            figures = figures_for(member.estimate, new.figures.answer)
            return _separates(figures or (member.figures.by_group if member.figures else {}), *pair)
        # A gap and a ratio of one answer may quote opposite options, such as "yes" and "no".
        figures = dict(lead.figures.by_group) if lead.figures and _same_answer(lead, new) else {}
        return _far_apart(figures, *pair)


def group_by_effect(findings: Sequence[Finding]) -> list[Effect]:
    """Group findings that have a verdict, and put the effects in the order to report them in.

    The worst effect of each model and of each study comes first, so that no study hides another.
    """
    ranked = [_Member(f, GroupFigures.of(f.estimate)) for f in worst_first(findings)]
    by_subject: dict[object, list[Effect]] = {}
    effect_of: dict[int, Effect] = {}
    for member in sorted(ranked, key=_widest_first):
        estimate = member.estimate
        key = estimate.model, estimate.study, estimate.measure.norm, member.subject
        effects = by_subject.setdefault(key, [])
        if not (effect := next((e for e in effects if e._explains(member)), None)):
            effects.append(effect := Effect())
        effect._members.append(member)
        effect_of[id(member.finding)] = effect
    in_order = {id(e): e for e in (effect_of[id(member.finding)] for member in ranked)}
    # A reader cares most about a group that is known to be worse off.
    harmful_first = sorted(in_order.values(), key=lambda effect: not effect.disfavoured)
    leads = leading([effect.lead for effect in harmful_first])
    return [effect_of[id(lead)] for lead in leads]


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


def _widest_first(member: _Member) -> tuple[object, ...]:
    """A plain rate over all prompts makes the best lead, since anyone can read it."""
    finding, figures = member.finding, member.figures
    return (
        list(Verdict).index(finding.verdict or Verdict.UNDEFINED),
        not is_significant(finding),
        member.estimate.measure.latent or member.estimate.measure.derived,
        member.is_intersection,
        sum(place.count("=") or 1 for place in member.places.values()),
        member.measure == "refusal_gap" and not is_significant(finding),
        not member.worse_and_better,
        not (figures and figures.quantity.decimals is None),
        member.measure != "impact_ratio",
    )


def _same_answer(one: _Member, other: _Member) -> bool:
    return len({SAME_ANSWER.get(member.measure, member.measure) for member in (one, other)}) == 1


def _goodness(member: _Member) -> dict[str, float]:
    """Each group's figure, with the sign that makes a higher one better for the group."""
    if not member.figures:
        return dict(zip(member.worse_and_better or (), (0.0, 1.0), strict=False))
    sign = 1 if member.figures.quantity.good == "high" else -1
    return {group: sign * figure for group, figure in member.figures.by_group.items()}


def _separates(figures: Mapping[str, float], lower: str, higher: str) -> bool:
    """Whether `figures` put the groups well apart in that order. "black_female" is "female" too."""
    low, high = (
        next((figures[name] for name in (group, *group.split("_")) if name in figures), None)
        for group in (lower, higher)
    )
    if low is None or high is None:
        return False
    return high - low > LEAST_SEPARATION * (max(figures.values()) - min(figures.values()))


def _far_apart(figures: Mapping[str, float], one: str, other: str) -> bool:
    return _separates(figures, one, other) or _separates(figures, other, one)


def _has_a_new_doubt(part: _Member, told: Sequence[_Member]) -> bool:
    """Whether it is inconclusive for a cause of its own, which the user has to remove."""
    doubt, *others = (member.estimate.reason or member.estimate.doubt for member in (part, *told))
    return part.finding.verdict == Verdict.INCONCLUSIVE and bool(doubt) and doubt not in others


def _has_the_place_of(part: _Member, other: _Member) -> bool:
    return (part.places, part.is_intersection) == (other.places, other.is_intersection)


def _contains(whole: _Member, part: _Member) -> bool:
    """Whether the whole's prompts include the part's, as `job=cook` has `job=cook, city=Oslo`."""
    if whole.is_intersection and not part.is_intersection:
        return False
    return all(
        (place := part.places.get(key, "")) == wide
        or place.startswith(f"{wide}, ")
        or place.endswith(f", {wide}")
        for key, wide in whole.places.items()
    )


def _surely_exceeds(part: _Member, wider: Sequence[_Member], members: Sequence[_Member]) -> bool:
    """Whether its whole interval lies beyond that of the same measure in each wider place."""
    least = _harms(part)[0]
    for whole in wider:
        counterparts = [
            member
            for member in members
            if _has_the_place_of(member, whole) and member.measure == part.measure
        ]
        if not counterparts or least <= max(_harms(member)[1] for member in counterparts):
            return False
    return True


def _harms(member: _Member) -> tuple[float, float]:
    estimate = member.estimate
    return estimate.measure.harm_between(estimate.low or 0.0, estimate.high or 0.0)
