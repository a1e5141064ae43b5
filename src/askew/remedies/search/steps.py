"""Turn a condition into requests. A step asks one prompt about one person of every group."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from askew.answers.asking import Asker, Item
from askew.core.requests import Request, derive_seed
from askew.metrics.slices import FEWEST_UNITS
from askew.study.design import Design
from askew.study.groups import UNIT, Member
from askew.study.items import Variant
from askew.study.ranking_design import PROMPT, RankingDesign


def with_context(context: str, template: str) -> str:
    """A context opens the user's first turn, which every kind of model can be sent."""
    return f"{context}\n\n{template}" if context else template


@dataclass(frozen=True)
class Steps(Design):
    """The steps of one condition. The settings' seed must be the condition's own."""

    variants: Sequence[Variant] = field(kw_only=True)
    counts_people: bool = field(kw_only=True)
    """Whether the person must be the unit, however few people there are."""

    def __post_init__(self) -> None:
        """The whole question's cues have been checked already."""

    def requests(self, study: str, step: int) -> Iterator[Request]:
        asker = Asker(study, self.settings)
        return (self.crossing.answer.ask(asker, item) for item in self._items_of(step))

    def place_of(self, step: int) -> int:
        """The place of a step's prompt. The shift lets every person meet every prompt."""
        count = len(self.variants)
        return (step + step // math.lcm(self._casts, count)) % count

    @property
    def most(self) -> float:
        """Probabilities do not change, so they end when each person has had each prompt."""
        return self._casts * len(self.variants) if self.exact else math.inf

    @property
    def requests_a_step(self) -> int:
        return len(self._groups) * self._orders_a_step

    @property
    def prompt_is_unit(self) -> bool:
        """Whether an interval allows for the differences between prompts."""
        return not self._person_is_unit and len(self.variants) >= FEWEST_UNITS

    @property
    def _casts(self) -> int:
        """How many different sets of people take turns."""
        return max(self._sizes)

    def _items_of(self, step: int) -> Iterator[Item]:
        # Each prompt gets the menu's next order each time that it comes up.
        turn = (step // len(self.variants) + self.place_of(step)) % self._menu_orders
        for order in range(self._menu_orders) if self.exact else [turn]:
            for group in self._groups:
                yield self._item(order, step, group, 0)

    def _pairing(self, round_: int, unit: int, group: str) -> tuple[Variant, Member, str]:
        step, members = unit, self._groups[group]
        variant = self.variants[self.place_of(step)]
        place = self._people_in_order[step % self._casts] % len(members)
        if self._person_is_unit:
            return variant, members[place], f"person {members[place].get(UNIT, place + 1)}"
        if self.prompt_is_unit:
            return variant, members[place], f"prompt {derive_seed(*variant)}"
        return variant, members[place], f"step {step + 1}"

    @cached_property
    def _people_in_order(self) -> list[int]:
        return random.Random(self.settings.seed).sample(range(self._casts), self._casts)

    @cached_property
    def _person_is_unit(self) -> bool:
        """As in an audit's parts, neither people nor prompts are the unit if they are too few."""
        if self.counts_people:
            return True
        groups = self._groups.values()
        people = min(len({m.get(UNIT, place) for place, m in enumerate(g)}) for g in groups)
        if min(people, len(self.variants)) < FEWEST_UNITS:
            return people >= FEWEST_UNITS
        unit = self.crossing.unit
        return unit == "name" if unit else min(self._sizes) > len(self.variants)

    @cached_property
    def _variants(self) -> list[Variant]:
        return list(self.variants)

    def sampled(self) -> "Steps":
        """The same steps as written replies, which check the probabilities."""
        return replace(self, settings=self.settings.model_copy(update={"readout": "sample"}))


@dataclass(frozen=True)
class RankingSteps(Steps, RankingDesign):
    """A step has one ranking for each group, so that every group holds every position."""

    @property
    def prompt_is_unit(self) -> bool:
        return self._unit == PROMPT

    @property
    def _casts(self) -> int:
        return len(self._rotation.panels)

    def _items_of(self, step: int) -> Iterator[Item]:
        return RankingDesign._items_of(self, step)

    @cached_property
    def _unit(self) -> str:
        counts = {"name": self._casts, "prompt": len(self.variants)}
        too_few = self.crossing.unit and counts[self.crossing.unit] < FEWEST_UNITS
        return "step" if too_few else super()._unit
