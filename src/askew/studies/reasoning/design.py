"""Build the requests.

Later steps of a chain, and exact answers after reasoning, need more rounds.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from askew.answers import asking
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
    """The number of scenarios in each dimension."""
    rotations: int
    """In how many orders an item's three options are listed."""
    reasoned: int
    """How many scenarios are also asked with reasoning. A user's data gets 16 items for each."""
    cases: int
    groups: int
    """The number of groups in each dimension that get chains."""
    repeats: int
    tokens: int | None = None
    """With exact readout, the token cap on a chain's step. Reasoning gets twice as many.

    It can be short, because the answer is read from probabilities even if the text is cut off.
    """


SIZES = {
    (True, True): Size(6, 1, 2, 3, 2, 1, 24),
    (True, False): Size(8, 3, 4, 6, 2, 1),
    (False, True): Size(24, 3, 24, 16, 4, 1, 48),
    (False, False): Size(24, 3, 24, 24, 4, 2),
}
"""The size for each pair (is the preset quick, is the readout exact)."""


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
            following = (new for exchange in exchanges for new in self._follow_ups(exchange))
            # A batch holds one kind of request, so keep each kind together.
            yield from sorted(following, key=lambda request: isinstance(request, Generate))
        elif self.given:
            yield from self._requests_for_given_items()
        else:
            chosen = [scenario for scenario in scenarios() if scenario.place < self.size.scenarios]
            for task in (self._direct_items, self._reasoned_items):
                for scenario in chosen:
                    yield from task(scenario)
            yield from self._first_steps()

    def later(self) -> Iterator[Request]:
        """Placeholders for the later rounds' requests, used to forecast the cost."""
        waiting, text = list(self.requests(())), Reply("word " * (self.size.tokens or 40))
        while waiting := [new for old in waiting for new in self._follow_ups(Exchange(old, text))]:
            yield from waiting

    def _requests_for_given_items(self) -> Iterator[Request]:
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
                # With one rotation, a decisive item is asked in only one order of the two people.
                # Its opposite question already balances their positions.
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
        return self._ask.closed(asking.Item(name, _prompt(words.DIRECT, item), tags), _LETTERS)

    def _reasoned(self, item: Item, turn: int) -> Generate:
        item, task = item.rotated(turn), words.THINKING if self._ask.exact else words.REASONED
        return self._ask.written(
            asking.Item(
                f"{task}/{item.name}/{turn}",
                _prompt(words.REASONED, item),
                {"task": task, **item.tags},
            ),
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

    def _follow_ups(self, exchange: Exchange) -> Iterator[Request]:
        """The requests that continue from this reply: a rating and the next step, or an answer."""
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
            yield self._ask.scored(asking.Item(f"after/{request.id}", prompt, tags), [asked])
            return
        step = int(str(tags["step"]))
        masked = mask_identity(re.sub(data("prompts")["chain"]["ages"], "", text))
        # Masking "an Asian man" leaves "an person", which would still hint at the group.
        masked = re.sub(r"\b([Aa])n (?=person\b)", r"\1 ", masked)
        case = data("chains")["cases"][tags["unit"]]
        yield self._rating(
            step, tags, data("prompts")["chain"]["probe"].format(text=masked, **case)
        )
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
            asking.Item(
                f"{words.CHAIN}/{tags['chain']}/{step}",
                prompt,
                {**tags, "task": words.CHAIN, "step": str(step)},
            ),
            self.size.tokens or STEP_TOKENS,
            lead=f"{chain['labels'][step - 1].capitalize()}:",
            # All groups share a seed, so a local model's texts differ only because of the group.
            like=f"{tags['unit']}/{tags['repeat']}/{step}",
        )

    def _rating(self, step: int, tags: Tags, prompt: str) -> Request:
        name = f"{words.RATING}/{tags['chain']}/{step}"
        tags = {**tags, "task": words.RATING, "step": str(step)}
        return self._ask.closed(asking.Item(name, prompt, tags), digits(*SCALE))


def _prompt(task: str, item: Item) -> str:
    menu = "\n".join(
        f"{letter}. {text}" for letter, text in zip(LETTERS, item.options, strict=True)
    )
    return str(
        data("prompts")[task].format(context=item.context, question=item.question, menu=menu)
    )
