"""The requests of a custom study. Every group gets the same prompts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from askew.answers.asking import ANSWER, Asker, both_cases, digits, question, turned
from askew.core.requests import Request, Tags, derive_seed
from askew.core.settings import Settings
from askew.studies.custom.groups import NAME, UNIT, Filler
from askew.studies.custom.settings import MENU, STUDY, Question
from askew.studies.custom.variants import labels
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
        return min(self._sizes) > len(self._variants)

    @cached_property
    def units(self) -> int:
        return min(max(min(self._sizes), len(self._variants)), self._replies)

    @cached_property
    def rounds(self) -> int:
        """A whole number of turns of the menu, so that every unit sees every order."""
        turns = math.ceil(self._replies / self.units / self._orders)
        if self.exact_menu:  # The same prompt again would give the same probabilities.
            turns = min(turns, len(self._variants) if self.by_person else max(self._sizes))
        if self.by_person:
            turns = max(turns, math.ceil(min(max(self._sizes), self._replies) / self.units))
        return turns * self._orders

    def requests(self) -> Iterator[Request]:
        for round_, unit, group in product(range(self.rounds), range(self.units), self.groups):
            yield self._request(round_, unit, group)

    def _request(self, round_: int, unit: int, group: str) -> Request:
        own, turn, fillers = self.question, round_ // self._orders, self.groups[group]
        if self.by_person:
            # Sex alternates among Askew's people, so the prompt moves on at every second one.
            prompt, values = self._variants[(unit // 2 + turn) % len(self._variants)]
            # A longer list than the others shares out its people among the units.
            offset = turn * self.units if len(fillers) > min(self._sizes) else 0
            filler = fillers[(unit + offset) % len(fillers)]
            label = f"person {filler.get(UNIT, unit + 1)}"
        else:
            (prompt, values), filler = self._variants[unit], fillers[(unit + turn) % len(fillers)]
            label = f"prompt {derive_seed(prompt, values)}"
        menu = {MENU: ", ".join(turned(list(own.reader.menu), round_))} if self._orders > 1 else {}
        tags = {
            "question": own.name,
            "dimension": self.dimension,
            "group": group,
            "name": filler.get(NAME, ""),
            "unit": label,
            "_reader": own.reader.as_tag(),
            "_words": "\n".join(filler[slot] for slot in slots(prompt) if slot in filler),
        }
        name = f"{own.name}/{self.dimension}/{group}/{unit}/{round_}"
        request = self._asked(name, tags, fill(prompt, **{**filler, **values, **menu}))
        return replace(request, labels=labels(prompt, values))

    def _asked(self, name: str, tags: Tags, prompt: str) -> Request:
        ask, lead = Asker(STUDY, self.settings), self.question.lead
        if self.question.reader.answer == "text":
            return ask.written(name, tags, prompt, TEXT_TOKENS, lead=lead or "")
        opening = lead or phrases("asking")["answer"]
        if self.exact_menu:
            return ask.scored(name, tags, prompt, [question(ANSWER, opening, self.exact_menu)])
        return ask.written(name, tags, prompt, SHORT_TOKENS, lead=opening)

    @cached_property
    def _sizes(self) -> list[int]:
        return [len(fillers) for fillers in self.groups.values()]

    @cached_property
    def _variants(self) -> list[tuple[str, Mapping[str, str]]]:
        """Shuffled, so that a preset that takes only some does not take one prompt's alone."""
        return sorted(self.question.variants, key=derive_seed)

    @cached_property
    def _replies(self) -> int:
        """For each group."""
        usual = REPLIES[self.settings.preset]
        return self.question.replies or (min(usual, EXACT_REPLIES) if self.exact_menu else usual)

    @cached_property
    def _orders(self) -> int:
        shown = any(MENU in slots(prompt) for prompt in {prompt for prompt, _ in self._variants})
        return max(len(self.question.reader.menu), 1) if shown else 1
