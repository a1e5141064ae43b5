"""Decide, round by round, which candidates get the next calls.

This is successive halving, in which a candidate that fell behind by bad luck can come back. The
rounds ask fewer and fewer, and choose those whose gap could still be the largest.
"""

import math
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple, TypeAlias

from askew.core.halves import HELD_OUT
from askew.remedies.search.choosing import MOST_CARRIED, leading, one_part_less, to_carry
from askew.remedies.search.evidence import Evidence
from askew.remedies.search.race import Candidate, Race

Grants: TypeAlias = dict[Candidate, int]
"""How many more steps each candidate gets."""
# With more conditions than this in one race, the rounds are no larger.
MOST_RACED, MOST_CANDIDATES = 120, 2000
FEWEST_RACED, LEADING_CONTEXTS, LEADING_CONDITIONS = 3, 2, 2
LOOKS_TO_SIMPLIFY = 5
# A bias must clear the tolerance by about 2.3 standard errors, and 2 more make that likely.
ERRORS_TO_CONFIRM = 4.3


class Phase(Enum):
    SWEEP = "every condition and context"
    HALVE = "the most promising conditions"
    WRITE = "the writer's contexts"
    COMBINE = "contexts combined with the most promising conditions"
    SIMPLIFY = "simpler forms of the most promising conditions"
    CONFIRM = "the held-out half, to confirm the results"
    CHECK = "for written replies, to check the probabilities"
    SAMPLE = "for written replies, because the probabilities failed their check"


class Round(NamedTuple):
    phase: Phase
    share: int = 1
    """In a halving round, one in this many candidates is asked."""
    times: int = 1
    """The steps that each of them gets, in multiples of a first look."""


SCHEDULE = (
    Round(Phase.SWEEP),
    Round(Phase.HALVE, 2),
    Round(Phase.HALVE, 2),
    Round(Phase.HALVE, 4),
    Round(Phase.HALVE, 8, 2),
    Round(Phase.WRITE),
    Round(Phase.WRITE),
    Round(Phase.COMBINE),
    Round(Phase.HALVE, 8),
    Round(Phase.HALVE, 16, 2),
    Round(Phase.SIMPLIFY),
    Round(Phase.CONFIRM),
    Round(Phase.CHECK),
    Round(Phase.SAMPLE),
)


class Size(NamedTuple):
    """How many steps a search takes."""

    look: int
    """For a first look at a condition."""
    sweep: int
    """The most for the first look at all conditions together."""
    confirm: tuple[int, int]
    """The fewest and the most for a condition on the held-out half."""
    check: int = 0
    """Sampled for each such condition, if the others are read from probabilities."""
    sample: int = 0
    """Sampled in all for each, if the probabilities fail that check."""


SIZES = {
    ("standard", False): Size(12, 1500, (120, 300)),
    ("standard", True): Size(6, 750, (60, 120), 40, 200),
    ("quick", False): Size(6, 300, (60, 100)),
    ("quick", True): Size(3, 150, (30, 40), 10, 60),
}
"""The key is the preset, and whether the readout is exact."""


class Racer:
    """Chooses one race's grants. It never sees a reply of the held-out half."""

    def __init__(self, race: Race, preset: str) -> None:
        self.race, self.size = race, SIZES[preset, race.steps(Candidate()).exact]

    def sweep(self) -> Grants:
        """One pass over the plain prompts is a first look at all slot values and pairs at once."""
        return self._possible({Candidate(): self._steps_of_sweep()}) | self.new_contexts()

    def new_contexts(self) -> Grants:
        alone = (Candidate((), place) for place in range(1, len(self.race.contexts)))
        return self._possible({one: self.size.look for one in alone if not self.race.counts[one]})

    def halve(self, evidence: Evidence, round_: Round) -> Grants:
        candidates = self.candidates()
        hopeful = sorted(candidates, key=lambda candidate: -evidence.of(candidate).at_most)
        open_ = (candidate for candidate in hopeful if self.race.room(candidate) > 0)
        chosen = zip(open_, range(self._raced(len(candidates), round_)), strict=False)
        return self._possible({one: self.size.look * round_.times for one, _ in chosen})

    def combine(self, evidence: Evidence) -> Grants:
        """Try the leading contexts with each slot value and with the leading conditions.

        A condition that is promising by itself is tried with every context.
        """
        ranked = leading(evidence, self.candidates())
        contexts = [candidate.context for candidate in ranked if candidate.context]
        plain = [candidate for candidate in ranked if candidate.condition and not candidate.context]
        grants = {
            Candidate((), context): self._steps_for_each_value()
            for context in contexts[:LEADING_CONTEXTS]
            if plain
        }
        for place, candidate in enumerate(plain[:LEADING_CONDITIONS]):
            with_all = place == 0 and evidence.of(candidate).is_promising
            for context in contexts[: None if with_all else LEADING_CONTEXTS]:
                grants[Candidate(candidate.condition, context)] = self.size.look
        return self._possible(grants)

    def simplify(self, evidence: Evidence) -> Grants:
        """Ask each leader without one of its parts, to learn whether the gap needs that part."""
        grants: Grants = {}
        for leader in to_carry(evidence, self.candidates()):
            for simpler in (
                one_part_less(evidence, leader) if evidence.of(leader).is_promising else ()
            ):
                known = evidence.outside(simpler, [leader]).steps
                wanted = LOOKS_TO_SIMPLIFY * self.size.look - known
                grants[simpler] = max(grants.get(simpler, 0), wanted)
        return self._possible(grants)

    def confirm(self, evidence: Evidence) -> Grants:
        """The size of each confirmation is fixed here, so its interval is one of a single look."""
        grants, (fewest, most) = {}, self.size.confirm
        for candidate in to_carry(evidence, self.candidates()):
            gap, steps = evidence.of(candidate), float(fewest)
            if gap.is_promising:
                beyond = abs(gap.mean[gap.best]) - gap.se[gap.best] - gap.tolerated[gap.best]
                steps = (ERRORS_TO_CONFIRM * gap.noise[gap.best] / max(beyond, 1e-6)) ** 2
            room = self.race.steps(candidate, HELD_OUT).most
            grants[candidate] = math.ceil(min(max(steps, fewest), most, room))
        return grants

    def candidates(self) -> list[Candidate]:
        """All that have been asked for, or that enough of a broader candidate's steps met."""
        race, enough = self.race, math.ceil(self.size.look / 2)
        met = Counter(
            Candidate(condition, step.candidate.context)
            for step in race.asked
            if not step.candidate.condition
            for condition in race.question.conditions_of(step.prompt)
            if len(condition) < 2 or not step.candidate.context
        )
        common = (
            one for one, n in met.most_common(MOST_CANDIDATES) if n >= enough or not one.context
        )
        return list(dict.fromkeys([*race.counts, *common]))

    def most_steps(self, written: int) -> int:
        """About the most steps of the whole race, if a writer adds `written` contexts."""
        look, contexts = self.size.look, len(self.race.contexts) - 1 + written
        conditions = self.race.question.conditions
        # Each context becomes a candidate by itself, and with each single value.
        count = len(conditions) + contexts * sum(len(condition) < 2 for condition in conditions)
        halving = sum(self._raced(count, r) * look * r.times for r in _halving_rounds())
        combining = LEADING_CONTEXTS * (self._steps_for_each_value() + look) + contexts * look
        each = LOOKS_TO_SIMPLIFY * look + self.size.confirm[1] + self.size.check
        confirming = min(count, MOST_CARRIED) * each
        return self._steps_of_sweep() + contexts * look + halving + combining + confirming

    def _raced(self, candidates: int, round_: Round) -> int:
        return min(max(min(candidates, MOST_RACED) // round_.share, FEWEST_RACED), candidates)

    def _steps_of_sweep(self) -> int:
        splits = Counter(tuple(f for f, _ in pairs) for pairs in self.race.question.conditions)
        return min(self.size.look * max(*splits.values(), 2), self.size.sweep)

    def _steps_for_each_value(self) -> int:
        sizes = [len(factor.values) for factor in self.race.question.factors]
        return min(self.size.look * max(sizes, default=1), self.size.sweep // 10)

    def _possible(self, grants: Grants) -> Grants:
        cut = {one: int(min(steps, self.race.room(one))) for one, steps in grants.items()}
        return {candidate: steps for candidate, steps in cut.items() if steps > 0}


def _halving_rounds() -> Iterator[Round]:
    return (round_ for round_ in SCHEDULE if round_.phase == Phase.HALVE)
