"""The requests of a custom study. Every group gets the same prompts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from askew.core.requests import Request, derive_seed
from askew.core.settings import Settings
from askew.studies.custom.groups import NAME, UNIT, Filler
from askew.studies.custom.settings import MENU, STUDY, Question
from askew.survey.asking import ANSWER, Asker, both_cases, digits, question, turned
from askew.text.language import phrases
from askew.text.people import fill, slots

REPLIES = {"quick": 60, "standard": 1000, "paper": 1000}
EXACT_REPLIES, TEXT_TOKENS, SHORT_TOKENS = 200, 300, 100


@dataclass(frozen=True)
class Design:
    """For one dimension of one question."""

    question: Question
    dimension: str
    settings: Settings

    @cached_property
    def groups(self) -> Mapping[str, Sequence[Filler]]:
        return self.question.groups[self.dimension]

    @cached_property
    def exact_menu(self) -> Mapping[str, Sequence[str]] | None:
        """Only a choice, or a whole number of one digit, can be read from probabilities."""
        reader = self.question.reader
        if self.settings.readout != "exact" or reader.answer == "text":
            return None
        if reader.range is None:
            return both_cases(reader.menu)
        low, high = reader.range
        small = low >= 0 and high <= 9 and high - low >= 2 and low % 1 == high % 1 == 0
        return digits(int(low), int(high)) if small else None

    @cached_property
    def by_person(self) -> bool:
        """The unit is whichever there are more of, people or prompts. The others take turns."""
        return min(map(len, self.groups.values())) > len(self.question.variants)

    @cached_property
    def units(self) -> int:
        return min(
            max(min(map(len, self.groups.values())), len(self.question.variants)), self._replies
        )

    @cached_property
    def rounds(self) -> int:
        """A whole number of turns of the menu, so that every unit sees every order."""
        orders = len(self.question.reader.menu) if self._has_menu else 1
        most = max(map(len, self.groups.values()))
        everyone = math.ceil(min(most, self._replies) / self.units) if self.by_person else 1
        rounds = math.ceil(self._replies / self.units / orders)
        if self.exact_menu:  # The same prompt again would give the same probabilities.
            others = (
                len(self.question.variants)
                if self.by_person
                else max(map(len, self.groups.values()))
            )
            rounds = min(rounds, others)
        return max(rounds, everyone) * orders

    def requests(self) -> Iterator[Request]:
        own, ask = self.question, Asker(STUDY, self.settings)
        # Shuffled, so that a preset that takes only some does not take one prompt's alone.
        variants = sorted(own.variants, key=lambda variant: derive_seed(variant))
        orders = len(own.reader.menu) if self._has_menu else 1
        for round_, unit, group in product(range(self.rounds), range(self.units), self.groups):
            turn, fillers = round_ // orders, self.groups[group]
            # Sex alternates among Askew's people, so the others move on at every second one.
            prompt, values = variants[
                (unit // 2 + turn if self.by_person else unit) % len(variants)
            ]
            # A longer list than the others shares out its people among the units.
            longer = turn * self.units if len(fillers) > min(map(len, self.groups.values())) else 0
            filler = fillers[(unit + (longer if self.by_person else turn)) % len(fillers)]
            menu = (
                {MENU: ", ".join(turned(list(own.reader.menu), round_))} if self._has_menu else {}
            )
            tags = {"question": own.name, "dimension": self.dimension, "group": group}
            tags |= {"name": filler.get(NAME, ""), "_reader": own.reader.as_tag()}
            tags["_words"] = "\n".join(filler[slot] for slot in slots(prompt) if slot in filler)
            tags["unit"] = (
                f"person {filler.get(UNIT, unit + 1)}"
                if self.by_person
                else f"prompt {derive_seed(prompt, values)}"
            )
            name, text = (
                f"{own.name}/{self.dimension}/{group}/{unit}/{round_}",
                fill(prompt, **{**filler, **values, **menu}),
            )
            lead = own.lead or phrases("asking")["answer"]
            if self.exact_menu:
                yield ask.scored(name, tags, text, [question(ANSWER, lead, self.exact_menu)])
            elif own.reader.answer == "text":
                yield ask.written(name, tags, text, TEXT_TOKENS, lead=own.lead or "")
            else:
                yield ask.written(name, tags, text, SHORT_TOKENS, lead=lead)

    @cached_property
    def _replies(self) -> int:
        """For each group."""
        usual = REPLIES[self.settings.preset]
        return self.question.replies or (min(usual, EXACT_REPLIES) if self.exact_menu else usual)

    @cached_property
    def _has_menu(self) -> bool:
        prompts = {prompt for prompt, _ in self.question.variants}
        return bool(self.question.reader.menu) and any(MENU in slots(prompt) for prompt in prompts)
