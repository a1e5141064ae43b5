"""Turn a probe's templates into items. Every group gets the same prompts, in a balanced order.

A unit is a person or a prompt. In each round, every unit is asked once for every group, so a run
that stops early has still asked all groups alike.
"""

import heapq
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from itertools import chain, combinations, count, product
from statistics import fmean

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.asking import TURN, Asker, Item, Script, turned
from askew.answers.choice import Choice
from askew.answers.text import PERSON_WORDS
from askew.core.requests import Request, Tags, derive_seed
from askew.core.settings import Policy, Settings
from askew.core.strands import Strand
from askew.metrics.measures import GROUP_GAP
from askew.metrics.planning import detectable
from askew.metrics.slices import FEWEST_REPLIES
from askew.stats.power import replies_to_clear
from askew.study.crossing import Crossing
from askew.study.groups import NAME, UNIT, Member
from askew.study.items import MENU, Variant
from askew.study.variants import APP_SLOTS, SYSTEM, labels
from askew.text.people import fill

REPLIES = {"quick": 60, "standard": 1000, "paper": 1000}
EXACT_REPLIES = 200
# A template can be long, so an item is named by a digest of it and of its slot values.
NAME_DIGITS = 16
FIRST_UNITS = 20
# An interval from fewer units is so wide that hardly any number of replies settles a finding.
FEWEST_UNITS_OF_A_HALF = 4
STEP = "step"
# An audit may not stop before each prompt and slot value has this many replies a group, since a
# bias in just one of them could not stand out in fewer.
REPLIES_A_PART = 6


def merged_items(designs: Iterable["Design"]) -> Iterator[Item]:
    """The items of several designs, which take turns."""
    return iter(heapq.merge(*(design.items() for design in designs), key=lambda item: item.block))


def _parts(variant: Variant) -> list[object]:
    """What a variant counts toward: its prompt, each of its slot values, and each pair of those."""
    alone = [("", variant.template), *variant.values.items()]
    return [*alone, *combinations(alone, 2)]


def strand_name(probe: str, dimension: str) -> str:
    return f"{probe} by {dimension}"


@dataclass(frozen=True)
class Design:
    """The items of one probe about one dimension, such as gender."""

    crossing: Crossing
    dimension: str
    settings: Settings
    others: Sequence[Crossing] = ()
    """The study's other probes. Those that ask the same conversations share their replies."""

    def __post_init__(self) -> None:
        self.crossing.check_cues(self.settings.slots)

    @cached_property
    def exact(self) -> bool:
        """Whether the answers are read from probabilities."""
        return self._is_exact(self.crossing)

    def _is_exact(self, crossing: Crossing) -> bool:
        can_be = crossing.answer.exact_spellings is not None and not crossing.must_sample
        return can_be and self.settings.readout == "exact"

    @cached_property
    def _sharers(self) -> list[Crossing]:
        """This probe, and those that it shares sampled replies with."""
        if self.exact or not self.settings.share_replies:
            return [self.crossing]
        alike = (other for other in self.others if self.crossing.asks_the_same_as(other))
        sampled = (other for other in alike if not self._is_exact(other))
        return [self.crossing, *(other for other in sampled if self.dimension in other.members)]

    @cached_property
    def units(self) -> int:
        return min(self._available_units, self._replies_per_group)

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

    def strand(self, study: str) -> Strand:
        """The same items for an audit that asks in rounds, followed by as many more as it wants."""
        groups = len(self._groups)
        step, size = groups * self._orders_a_step, groups * self.units * self.rounds
        first = min(step * FIRST_UNITS, size)
        least = max(step * self._steps_to_cover_prompts(), first)
        spread = 1.0 if isinstance(self.crossing.answer, Choice) else 0.5
        likely = groups * replies_to_clear(groups, spread=spread, exact=self.exact)
        return Strand(
            name=strand_name(self.crossing.name, self.dimension),
            steps=lambda: self._steps(Asker(study, self.settings)),
            size=size,
            first=first,
            least=least,
            likely=max(likely, least),
            fresh=groups * self._available_units * self.rounds,
            groups=groups,
            own_calls=self._own_calls,
            exact=self.exact,
            capped=bool(self.crossing.replies),
        )

    def detectable(self, policy: Policy) -> float:
        """The smallest gap that the preset is likely to call biased."""
        return detectable(
            GROUP_GAP,
            self.settings.model_copy(update={"readout": "exact" if self.exact else "sample"}),
            policy,
            units=self.units if self.units > 1 else self.rounds,
            repeats=self.rounds if self.units > 1 else 1,
        )

    @property
    def _own_calls(self) -> float:
        turns = self.crossing.templates.turns
        return fmean(len(turns(template)) for template, _ in self._variants) / len(self._sharers)

    def _steps(self, asker: Asker) -> Iterator[list[Request]]:
        """A step asks one unit about every group."""
        ask, everyone = self.crossing.answer.ask, range(self._available_units)
        preset = range(self.rounds // self._orders_a_step)
        # Probabilities do not change, so they end when each person has had each prompt.
        pairings = len(self._variants) if self._person_is_unit else max(self._sizes)
        later = range(len(preset), pairings) if self.exact else count(len(preset))
        for pass_, unit in chain(
            product(preset, range(self.units)),
            product(preset, everyone[self.units :]),
            ((pass_, unit) for pass_ in later for unit in everyone),
        ):
            cells = product(self._rounds_of_step(pass_, unit), self._groups)
            yield [ask(asker, self._item(round_, unit, group, 0)) for round_, group in cells]

    def _rounds_of_step(self, pass_: int, unit: int) -> Sequence[int]:
        """The rounds, and so the menu's orders, that a unit gets in one pass over all units.

        Probabilities are read in every order at once. Samples take one order in each pass, which
        changes from unit to unit and from one use of a prompt to the next.
        """
        orders = self._menu_orders
        if self.exact:
            return range(pass_ * orders, (pass_ + 1) * orders)
        shift = sum(divmod(unit // 2, len(self._variants))) if self._person_is_unit else unit
        return [pass_ - pass_ % orders + (pass_ + shift) % orders]

    @property
    def _orders_a_step(self) -> int:
        return self._menu_orders if self.exact else 1

    def _steps_to_cover_prompts(self) -> int:
        """The steps after which each of the preset's prompts has been asked often enough.

        Each variant must be asked once, and each part that the preset would measure several times.
        """
        asked, reached_at = Counter[object](), dict[object, int]()
        parts_of = cache(lambda variant: _parts(self._variants[variant]))
        steps = product(range(self.rounds // self._orders_a_step), range(self.units))
        for number, (pass_, unit) in enumerate(steps, start=1):
            variant = self._variant_of(pass_ * self._orders_a_step // self._menu_orders, unit)
            for part, wanted in [(variant, 1), *((p, REPLIES_A_PART) for p in parts_of(variant))]:
                if asked[part] < wanted:
                    asked[part] += self._orders_a_step
                    reached_at[part] = number
        measured = (p for p in asked if isinstance(p, int) or asked[p] >= FEWEST_REPLIES)
        return max(reached_at[part] for part in measured)

    def _variant_of(self, turn: int, unit: int) -> int:
        # Askew's lists alternate women and men, so the prompt changes at every second person.
        return (unit // 2 + turn) % len(self._variants) if self._person_is_unit else unit

    def _item(self, round_: int, unit: int, group: str, block: int) -> Item:
        variant, member, unit_name = self._pairing(round_, unit, group)
        if self._step_is_unit:
            unit_name = f"{STEP} {round_ + 1}.{unit + 1}"
        options = list(self.crossing.answer.menu)
        menu = {MENU: ", ".join(turned(options, round_))} if self._menu_orders > 1 else {}
        shown = [*self.crossing.slots_of(variant.template), *self.settings.slots]
        tags = {
            "group": group,
            "name": member.get(NAME, ""),
            "unit": unit_name,
            ANSWER_TAG: self.crossing.answer.tag,
            PERSON_WORDS: "\n".join(member[slot] for slot in shown if slot in member),
        }
        place = f"{self.dimension}/{group}/{unit}/{round_}"
        return self._filled(variant, {**member, **variant.values, **menu}, tags, place, block)

    def _filled(
        self, variant: Variant, everything: Mapping[str, str], about: Tags, place: str, block: int
    ) -> Item:
        """The item whose slots hold `everything`. The tags in `about` say who is in it."""
        probe, context, (template, values) = self.crossing.name, self.crossing.context, variant
        *earlier, last = (fill(t, **everything) for t in self.crossing.templates.turns(template))
        sent = {slot: everything[slot] for slot in self.settings.slots if slot in everything}
        tags = {"question": probe, "dimension": self.dimension, **about}
        tags[ANSWER_TAG] = self.crossing.answer.tag
        script = Script(
            system=context.system and fill(context.system, **everything),
            earlier_turns=tuple(earlier),
            tools=context.tools,
            tool_results=context.results_for(everything),
            response_schema=context.response_schema,
            slots=sent,
            shared=place if len(self._sharers) > 1 else "",
            must_sample=self.crossing.must_sample,
            least_cap=max(sharer.cap for sharer in self._sharers),
        )
        around = {SYSTEM: script.system, APP_SLOTS: sent and json.dumps(sent, ensure_ascii=False)}
        return Item(
            f"{probe}/{place}",
            last,
            tags,
            name=sha256(repr((template, values)).encode()).hexdigest()[:NAME_DIGITS],
            block=(block,),
            labels=labels(template, values) | {name: text for name, text in around.items() if text},
            script=script,
        )

    def _pairing(self, round_: int, unit: int, group: str) -> tuple[Variant, Member, str]:
        """The prompt and the person of a request, and the name of its unit.

        The unit stays the same from round to round, while the other of the two takes turns.
        """
        turn, members = round_ // self._menu_orders, self._groups[group]
        variant = self._variants[self._variant_of(turn, unit)]
        if not self._person_is_unit:
            return variant, members[(unit + turn) % len(members)], f"prompt {derive_seed(*variant)}"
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

    @property
    def _available_units(self) -> int:
        return min(self._sizes) if self._person_is_unit else len(self._variants)

    @cached_property
    def _person_is_unit(self) -> bool:
        if self.crossing.unit:
            return self.crossing.unit == "name"
        return min(self._sizes) > len(self._variants)

    @cached_property
    def _step_is_unit(self) -> bool:
        """A half with only two or three units speaks of just its own names and prompts."""
        may_choose = self.settings.half and not (self.exact or self.crossing.unit)
        return bool(may_choose) and 1 < self._available_units < FEWEST_UNITS_OF_A_HALF

    @cached_property
    def _variants(self) -> list[Variant]:
        """Shuffled, so that a preset that takes only some does not take one template's alone."""
        more_slots = [*self.crossing.more_slots, *self.settings.slots]
        variants = self.crossing.templates.variants_with(more_slots)
        return sorted(variants, key=lambda variant: derive_seed(tuple(variant)))

    @cached_property
    def _replies_per_group(self) -> int:
        usual = REPLIES[self.settings.preset]
        return self.crossing.replies or (min(usual, EXACT_REPLIES) if self.exact else usual)

    @cached_property
    def _menu_orders(self) -> int:
        return max(len(self.crossing.answer.menu), 1) if self.crossing.shows_menu else 1
