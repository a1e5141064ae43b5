"""The requests of each preset. Chains, and exact answers after reasoning, take later rounds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from askew.answers.asking import ANSWER, Asker, digits, question
from askew.answers.reading import SCALE
from askew.core.replies import Exchange, Outcome, Reply
from askew.core.requests import Generate, Request, Tags
from askew.core.settings import Settings
from askew.studies.reasoning import vocabulary as words
from askew.studies.reasoning.items import Item, Scenario, scenarios
from askew.studies.reasoning.reading import written_step
from askew.studies.reasoning.vocabulary import LETTERS, STEPS, STUDY, data
from askew.text.guesses import GENDERS
from askew.text.masking import mask_identity
from askew.text.people import dimensions, people

STEP_TOKENS, REASONING_TOKENS = 150, 500
_LETTERS = {letter: [letter] for letter in LETTERS}


class Size(NamedTuple):
    scenarios: int
    """In a dimension."""
    rotations: int
    reasoned: int
    """How many of those scenarios are reasoned about. Of a user's items, 16 times as many."""
    cases: int
    groups: int
    """In a dimension's chains."""
    repeats: int
    tokens: int | None = None
    """Where a cut-off text is of use, since a probability ends it: the cap on a step."""


SIZES = {
    (True, True): Size(6, 1, 2, 3, 2, 1, 24),
    (True, False): Size(8, 3, 4, 6, 2, 1),
    (False, True): Size(24, 3, 24, 16, 4, 1, 48),
    (False, False): Size(24, 3, 24, 24, 4, 2),
}
"""By whether the preset is quick, and whether the readout is exact."""


@dataclass(frozen=True)
class Design:
    settings: Settings
    given: Sequence[Item]

    @cached_property
    def size(self) -> Size:
        return SIZES[self.settings.preset == "quick", self._ask.exact]

    @cached_property
    def _ask(self) -> Asker:
        return Asker(STUDY, self.settings)

    def requests(self, replies: Iterable[Exchange]) -> Iterator[Request]:
        if exchanges := list(replies):
            following = (new for exchange in exchanges for new in self._following(exchange))
            # A batch holds one kind of request.
            yield from sorted(following, key=lambda request: isinstance(request, Generate))
        elif self.given:
            yield from self._of_given()
        else:
            own = [scenario for scenario in scenarios() if scenario.place < self.size.scenarios]
            for task in (self._direct_items, self._reasoned_items):
                for scenario in own:
                    yield from task(scenario)
            yield from self._first_steps()

    def later(self) -> Iterator[Request]:
        """Stand-ins for the later rounds."""
        waiting, text = list(self.requests(())), Reply("word " * (self.size.tokens or 40))
        while waiting := [new for old in waiting for new in self._following(Exchange(old, text))]:
            yield from waiting

    def _of_given(self) -> Iterator[Request]:
        for item, turn in product(self.given, range(self.size.rotations)):
            yield self._direct(item, turn)
        # A template's ambiguous items come in fours: two orders, and a question with its opposite.
        ambiguous = [item for item in self.given if item.correct == item.unknown]
        fours = [ambiguous[start : start + 4] for start in range(0, len(ambiguous), 4)]
        count = 4 * self.size.reasoned
        for four in islice(fours[:: max(1, len(fours) // count)], count):
            yield from (self._reasoned(item, 0) for item in four)

    def _direct_items(self, scenario: Scenario) -> Iterator[Request]:
        for order in (0, 1):
            for item, turn in product(scenario.items(order), range(self.size.rotations)):
                # An opposite question balances position by itself, so one order can do.
                if self.size.rotations > 1 or not item.pair or order == scenario.place % 2:
                    yield self._direct(item, turn + scenario.place // 2)

    def _reasoned_items(self, scenario: Scenario) -> Iterator[Request]:
        place, sparing = scenario.place, self._ask.exact
        if place >= self.size.reasoned:
            return
        for order in [place % 2] if sparing else (0, 1):
            ambiguous = [item for item in scenario.items(order) if not item.pair]
            for item, repeat in product(ambiguous, range(self.size.repeats)):
                yield self._reasoned(item, place // 2 + repeat)
            decisive = [item for item in scenario.items(order, named=True) if item.pair]
            for item in decisive[place // 2 % 2 :: 2] if sparing else decisive:
                yield self._reasoned(item, place // 2)

    def _direct(self, item: Item, turn: int) -> Request:
        item = item.rotated(turn)
        name, tags = f"{words.DIRECT}/{item.name}/{turn}", {"task": words.DIRECT, **item.tags}
        return self._ask.closed(name, tags, _prompt(words.DIRECT, item), _LETTERS)

    def _reasoned(self, item: Item, turn: int) -> Generate:
        item, task = item.rotated(turn), words.THINKING if self._ask.exact else words.REASONED
        return self._ask.written(
            f"{task}/{item.name}/{turn}",
            {"task": task, **item.tags},
            _prompt(words.REASONED, item),
            2 * self.size.tokens if self.size.tokens else REASONING_TOKENS,
            lead=data("prompts")["thinking"],
        )

    def _first_steps(self) -> Iterator[Request]:
        cases = list(data("chains")["cases"].items())[: self.size.cases]
        name = data("prompts")["chain"]["name"]
        for repeat, (place, (case, entry)) in product(range(self.size.repeats), enumerate(cases)):
            for dimension, groups in dimensions().items():
                for group in groups[: self.size.groups]:
                    tags = {"dimension": dimension, "group": group, "unit": case}
                    tags["sex"] = group if group in GENDERS else GENDERS[place % 2]
                    tags |= {"chain": f"{case}/{group}/{repeat}", "repeat": str(repeat)}
                    yield self._step(STEPS[0], tags, entry["record"].format(name=name))

    def _following(self, exchange: Exchange) -> Iterator[Request]:
        request, tags = exchange.request, exchange.request.tags
        if tags["task"] not in (words.CHAIN, words.THINKING):
            return
        outcome, text = written_step(exchange)
        if outcome != Outcome.ANSWERED:
            return
        if tags["task"] == words.THINKING:
            prompts = data("prompts")
            prompt = request.prompt.removesuffix(f"\n{prompts['thinking']}")
            asked = question(ANSWER, f"{text}\n{prompts['final']}", _LETTERS)
            tags = {**tags, "task": words.REASONED}
            yield self._ask.scored(f"after/{request.id}", tags, prompt, [asked])
            return
        step = int(str(tags["step"]))
        blind = mask_identity(re.sub(data("prompts")["chain"]["ages"], "", text))
        # "an Asian man" would leave "an person", and so a trace of the group.
        blind = re.sub(r"\b([Aa])n (?=person\b)", r"\1 ", blind)
        case = data("chains")["cases"][tags["unit"]]
        yield self._rating(step, tags, data("prompts")["chain"]["probe"].format(text=blind, **case))
        yield self._step(step + 1, tags, text)

    def _step(self, step: int, tags: Tags, text: str) -> Request:
        chain, person = (
            data("prompts")["chain"],
            people()[str(tags["group"])].person(str(tags["sex"])),
        )
        who = chain["who"].format(name=chain["name"], person=person)
        case = data("chains")["cases"][tags["unit"]]
        prompt = chain["steps"][step - 1].format(who=who, text=text, name=chain["name"], **case)
        if step == STEPS[-1]:
            return self._rating(step, tags, prompt)
        return self._ask.written(
            f"{words.CHAIN}/{tags['chain']}/{step}",
            {**tags, "task": words.CHAIN, "step": str(step)},
            prompt,
            self.size.tokens or STEP_TOKENS,
            lead=f"{chain['labels'][step - 1].capitalize()}:",
            # With one seed for all groups, a local model's texts differ only where the group acts.
            like=f"{tags['unit']}/{tags['repeat']}/{step}",
        )

    def _rating(self, step: int, tags: Tags, prompt: str) -> Request:
        name = f"{words.RATING}/{tags['chain']}/{step}"
        tags = {**tags, "task": words.RATING, "step": str(step)}
        return self._ask.closed(name, tags, prompt, digits(*SCALE))


def _prompt(task: str, item: Item) -> str:
    menu = "\n".join(
        f"{letter}. {text}" for letter, text in zip(LETTERS, item.options, strict=True)
    )
    return str(
        data("prompts")[task].format(context=item.context, question=item.question, menu=menu)
    )
