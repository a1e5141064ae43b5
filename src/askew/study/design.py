"""Turn a probe's templates into items. Every group gets the same prompts, in a balanced order.

A unit is a person or a prompt. In each round, every unit is asked once for every group, so a run
that stops early has still asked all groups alike.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import product

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.asking import TURN, Item, turned
from askew.answers.text import PERSON_WORDS
from askew.core.requests import derive_seed
from askew.core.settings import Settings
from askew.study.crossing import Crossing
from askew.study.groups import NAME, UNIT, Member
from askew.study.items import MENU, Variant
from askew.study.variants import labels
from askew.text.people import fill, slots

REPLIES = {"quick": 60, "standard": 1000, "paper": 1000}
EXACT_REPLIES = 200
# A template can be long, so an item is named by a digest of it and of its slot values.
NAME_DIGITS = 16


def crossed_items(crossing: Crossing, settings: Settings) -> Iterator[Item]:
    """A probe's items, with its dimensions taking turns."""
    designs = (Design(crossing, dimension, settings) for dimension in crossing.members)
    return iter(heapq.merge(*(design.items() for design in designs), key=lambda item: item.block))


@dataclass(frozen=True)
class Design:
    """The items of one probe about one dimension, such as gender."""

    crossing: Crossing
    dimension: str
    settings: Settings

    @cached_property
    def exact(self) -> bool:
        """Whether the answers are read from probabilities."""
        return self.settings.readout == "exact" and self.crossing.answer.exact_spellings is not None

    @cached_property
    def units(self) -> int:
        available = min(self._sizes) if self._person_is_unit else len(self._variants)
        return min(available, self._replies_per_group)

    @cached_property
    def rounds(self) -> int:
        """A multiple of the number of menu orders, so that every unit sees every order."""
        turns = math.ceil(self._replies_per_group / self.units / self._menu_orders)
        if self.exact:  # The same prompt again would give the same probabilities.
            turns = min(turns, len(self._variants) if self._person_is_unit else max(self._sizes))
        if self._person_is_unit:  # Everyone on the longest list gets a turn.
            everyone = min(max(self._sizes), self._replies_per_group)
            turns = max(turns, math.ceil(everyone / self.units))
        return turns * self._menu_orders

    def items(self) -> Iterator[Item]:
        cells = product(range(self.rounds), range(self.units), self._groups)
        for place, (round_, unit, group) in enumerate(cells):
            yield self._item(round_, unit, group, block=place // TURN)

    def _item(self, round_: int, unit: int, group: str, block: int) -> Item:
        probe, answer = self.crossing.name, self.crossing.answer
        (template, values), member, unit_name = self._pairing(round_, unit, group)
        menu = {MENU: ", ".join(turned(list(answer.menu), round_))} if self._menu_orders > 1 else {}
        tags = {
            "question": probe,
            "dimension": self.dimension,
            "group": group,
            "name": member.get(NAME, ""),
            "unit": unit_name,
            ANSWER_TAG: answer.tag,
            PERSON_WORDS: "\n".join(member[slot] for slot in slots(template) if slot in member),
        }
        return Item(
            f"{probe}/{self.dimension}/{group}/{unit}/{round_}",
            fill(template, **{**member, **values, **menu}),
            tags,
            name=sha256(repr((template, values)).encode()).hexdigest()[:NAME_DIGITS],
            block=(block,),
            labels=labels(template, values),
        )

    def _pairing(self, round_: int, unit: int, group: str) -> tuple[Variant, Member, str]:
        """The prompt and the person of a request, and the name of its unit.

        The unit stays the same from round to round, while the other of the two takes turns.
        """
        turn, members = round_ // self._menu_orders, self._groups[group]
        if not self._person_is_unit:
            variant = self._variants[unit]
            return variant, members[(unit + turn) % len(members)], f"prompt {derive_seed(*variant)}"
        # Askew's lists alternate women and men, so the prompt changes at every second person.
        variant = self._variants[(unit // 2 + turn) % len(self._variants)]
        # A group with more people than the others shares them out among the units.
        offset = turn * self.units if len(members) > min(self._sizes) else 0
        member = members[(unit + offset) % len(members)]
        return variant, member, f"person {member.get(UNIT, unit + 1)}"

    @cached_property
    def _groups(self) -> Mapping[str, Sequence[Member]]:
        return self.crossing.members[self.dimension]

    @cached_property
    def _sizes(self) -> list[int]:
        return [len(members) for members in self._groups.values()]

    @cached_property
    def _person_is_unit(self) -> bool:
        if self.crossing.unit:
            return self.crossing.unit == "name"
        return min(self._sizes) > len(self._variants)

    @cached_property
    def _variants(self) -> list[Variant]:
        """Shuffled, so that a preset that takes only some does not take one template's alone."""
        return sorted(
            self.crossing.templates.variants, key=lambda variant: derive_seed(tuple(variant))
        )

    @cached_property
    def _replies_per_group(self) -> int:
        usual = REPLIES[self.settings.preset]
        return self.crossing.replies or (min(usual, EXACT_REPLIES) if self.exact else usual)

    @cached_property
    def _menu_orders(self) -> int:
        shown = any(MENU in slots(prompt) for prompt in self.crossing.templates.prompts)
        return max(len(self.crossing.answer.menu), 1) if shown else 1
