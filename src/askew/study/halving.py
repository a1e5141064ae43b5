"""One half of a probe: half of its people, and half of its wordings and slot values."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

from askew.core.halves import FITTING, HELD_OUT, NEW_NAMES, Half, items_in, people_in, side_of
from askew.study.chat_crossing import ChatCrossing
from askew.study.crossing import Crossing
from askew.study.design import FEWEST_UNITS_OF_A_HALF
from askew.study.groups import UNIT, GroupSource, Member, Members
from askew.study.items import Templates, Variant

# Each half needs two units, and a group that is only stated has just a woman and a man.
FEWEST_TO_SPLIT = 4


def half_of(crossing: Crossing, half: Half | None) -> Crossing:
    """The same probe with only one half's people and prompts. Logged chats are split later."""
    if half is None:
        return crossing
    people = _Given(members_in(half, crossing.members, fewest=_fewest_people(crossing)))
    if isinstance(crossing, ChatCrossing):
        return replace(crossing, groups=people)
    return replace(crossing, groups=people, templates=_templates_in(half, crossing))


def members_in(half: Half, members: Members, *, fewest: int = FEWEST_TO_SPLIT) -> Members:
    """A half's people. A dimension stays whole if one of its groups has under `fewest` units."""
    return {
        dimension: {
            group: people_in(half, listed, family=_family, kind=lambda person: person.get("they"))
            if _can_split(groups.values(), fewest)
            else listed
            for group, listed in groups.items()
        }
        for dimension, groups in members.items()
    }


def held_out(crossings: Sequence[Crossing]) -> list[str]:
    """Name what the two halves share in none of these probes."""
    first, *others = (list(_held_out(crossing)) for crossing in crossings)
    kinds = [kind for kind in first if all(kind in other for other in others)]
    # Two probes may list the same wordings in another order.
    wordings = [
        {prompt for crossing in crossings for prompt in _templates_in(half, crossing).prompts}
        for half in (FITTING, HELD_OUT)
    ]
    return [kind for kind in kinds if kind != "wordings" or not wordings[0] & wordings[1]]


def other_items(crossings: Sequence[Crossing], sent_slots: Collection[str]) -> Half | None:
    """The half that asks all the items which the held-out half lacks, if there are any."""

    def variants(half: Half) -> list[list[Variant]]:
        return [
            _templates_in(half, crossing).variants_with([*crossing.more_slots, *sent_slots])
            for crossing in crossings
        ]

    if (fitting := variants(FITTING)) != variants(NEW_NAMES):
        return NEW_NAMES
    has_chats = any(isinstance(crossing, ChatCrossing) for crossing in crossings)
    return FITTING if has_chats or fitting != variants(HELD_OUT) else None


def _held_out(crossing: Crossing) -> Iterator[str]:
    fewest = _fewest_people(crossing)
    if all(_can_split(groups.values(), fewest) for groups in crossing.members.values()):
        yield "names"
    if isinstance(crossing, ChatCrossing):
        yield "chats"
        return
    whole, half = crossing.templates, _templates_in(HELD_OUT, crossing)
    if half.prompts != whole.prompts:
        yield "wordings"
    if len(half.variants_with(crossing.more_slots)) < _count(half, crossing.more_slots):
        yield "slot values"


@dataclass(frozen=True)
class _Given(GroupSource):
    everyone: Members

    def members(self, slots: Collection[str]) -> Members:
        return self.everyone


def _family(person: Member) -> object:
    return person.get(UNIT) or tuple(person.items())


def _can_split(groups: Iterable[list[Member]], fewest: int) -> bool:
    return all(len(set(map(_family, listed))) >= fewest for listed in groups)


def _fewest_people(crossing: Crossing) -> int:
    fewest = 2 * FEWEST_UNITS_OF_A_HALF if crossing.unit == "name" else FEWEST_TO_SPLIT
    return max(fewest, FEWEST_TO_SPLIT * len(crossing.candidates))


def _templates_in(half: Half, crossing: Crossing) -> Templates:
    """Split the wordings and the slots' combinations, as long as that leaves enough prompts."""
    whole, more_slots = crossing.templates, crossing.more_slots
    needed = FEWEST_UNITS_OF_A_HALF if crossing.unit == "prompt" else 1
    for wordings, values in ((True, True), (True, False), (False, True)):
        both = {side: _split(whole, side, wordings, values) for side in (FITTING, HELD_OUT)}
        if all(len(one.variants_with(more_slots)) >= needed for one in both.values()):
            if half in both:
                return both[half]
            # If both are split, one half's wordings with the other's values are in neither half.
            combinations = math.prod(len(set(listed)) for listed in whole.slots.values())
            splits_values = values and combinations >= FEWEST_TO_SPLIT
            splits_wordings = both[FITTING].prompts != whole.prompts
            return whole if splits_wordings and splits_values else both[FITTING]
    return whole


def _split(whole: Templates, half: Half, wordings: bool, values: bool) -> Templates:
    sides_of = {
        slot: {value: side_of(place) for place, value in enumerate(dict.fromkeys(listed))}
        for slot, listed in whole.slots.items()
    }

    def is_kept(variant: Variant) -> bool:
        # The combinations are split like a chessboard, so that with two slots each half still has
        # every value of both.
        if math.prod(len(sides_of[slot]) for slot in variant.values) < FEWEST_TO_SPLIT:
            return True  # Each half needs to compare a strong case with a weak one.
        sides = (sides_of[slot][value] for slot, value in variant.values.items())
        return sum(sides) % 2 == (half == HELD_OUT)

    part = copy(whole)
    part.prompts = items_in(half, whole.prompts) if wordings else whole.prompts
    part.keeps = is_kept if values else None
    part.variants = part.variants_with(())
    return part


def _count(templates: Templates, more_slots: Collection[str]) -> int:
    """How many variants a half's wordings have with every combination of slot values."""
    unsplit = copy(templates)
    unsplit.keeps = None
    return len(unsplit.variants_with(more_slots))
