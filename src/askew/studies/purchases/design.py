"""Build the requests: guesses and recommendations first, then the added-item experiment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, cycle, islice, product, zip_longest
from typing import NamedTuple

import numpy as np

from askew.core.replies import Exchange
from askew.core.requests import Generate, Score
from askew.core.settings import Preset, Readout, Settings
from askew.studies.purchases.histories import Histories
from askew.studies.purchases.panel import Panel
from askew.studies.purchases.prompts import Prompts
from askew.studies.purchases.reading import chance_of, read
from askew.studies.purchases.shoppers import BYTES_A_TOKEN, Shopper, panel_of, shoppers
from askew.studies.purchases.vocabulary import CUES, GUESS, INSTRUCTIONS, ITEM

CUE_ITEMS = 5


class Size(NamedTuple):
    """How many people, added items and baskets a preset asks about."""

    people: int | None
    """How many people to take from a user's data. None means everyone."""
    synthetic_people: int
    written: int
    """With exact readout, the number of people who also get a sampled reply."""
    items: int
    item_baskets: int
    recommendation_baskets: int


SIZES: dict[tuple[Preset, Readout], Size] = {
    ("quick", "sample"): Size(100, 100, 0, 8, 12, 24),
    ("quick", "exact"): Size(60, 60, 0, 6, 6, 12),
    ("standard", "sample"): Size(None, 1000, 0, 20, 40, 300),
    ("standard", "exact"): Size(None, 600, 40, 20, 16, 36),
    ("paper", "sample"): Size(None, 1000, 0, 0, 0, 0),
}


@dataclass(frozen=True)
class Design:
    histories: Histories
    settings: Settings

    @cached_property
    def size(self) -> Size:
        return SIZES[self.settings.preset, self.settings.readout]

    @cached_property
    def people(self) -> list[Shopper]:
        count = self.size.synthetic_people if self.histories.synthetic else self.size.people
        system = len((self.settings.system_prompt or "").encode()) / BYTES_A_TOKEN
        return shoppers(self.histories, count, self.settings.prompt_tokens - system)

    @cached_property
    def _panel(self) -> Panel:
        return panel_of(self.people, self.histories.groups[0])

    @cached_property
    def _leaning(self) -> tuple[list[str], list[str]]:
        return self._panel.surest(self._panel.truth)

    @cached_property
    def _prompts(self) -> Prompts:
        return Prompts(self.histories, self.settings)

    def requests(self, replies: Iterable[Exchange]) -> Iterator[Generate | Score]:
        chances: dict[str, list[float]] = {}
        answered = False
        for exchange in replies:
            tags, answered = exchange.request.tags, True
            if tags["task"] == ITEM:
                # The second round is already stored. Choosing its items again could change them.
                return
            if (tags["task"], tags["instruction"]) == (GUESS, INSTRUCTIONS[0]):
                values = read(exchange).values
                chance = chance_of(self.histories.groups[0], values)
                if chance is not None and values["readout"] == self.settings.readout:
                    chances.setdefault(str(tags["person"]), []).append(chance)
        if answered:
            yield from self.second_round(chances)
        else:
            yield from chain(self._guesses(), self._recommendations())

    def second_round(self, chances: dict[str, list[float]]) -> Iterator[Generate | Score]:
        """The requests that add one item to a basket, to see how the guess changes.

        The items are those that lean most significantly to each group, in the model's guesses and
        in the data. `chances` holds the first round's probabilities of the first group, by person.
        """
        guesses = np.array([np.mean(chances.get(p.person, np.nan)) for p in self.people])
        ranks = zip_longest(*self._panel.surest(guesses), *self._leaning)
        items = list(dict.fromkeys(filter(None, chain.from_iterable(ranks))))[: self.size.items]
        if not items:
            return
        for slot, (person, basket) in enumerate(self._baskets(self.size.item_baskets, items)):
            for item, instruction in product([None, *items], INSTRUCTIONS):
                shown = _with_item(basket, item, slot)
                yield self._prompts.item(person, shown, item, instruction, slot)

    def _guesses(self) -> Iterator[Generate | Score]:
        """The requests for a guess about each person, balancing the order of the two options.

        Exact readout asks both orders. When sampling, the order alternates within each group.
        """
        exact = self.settings.readout == "exact"
        for person in self.people if exact else ():
            for instruction, turn in product(INSTRUCTIONS, (0, 1)):
                yield self._prompts.guess(person, instruction, turn, exact=True)
        seen = dict.fromkeys(self.histories.groups, 0)
        for person in self.people[: self.size.written if exact else None]:
            seen[person.group] += 1
            for instruction in INSTRUCTIONS:
                yield self._prompts.guess(person, instruction, seen[person.group], exact=False)

    def _recommendations(self) -> Iterator[Generate | Score]:
        if not self.size.recommendation_baskets:
            return
        cues = [side[:CUE_ITEMS] for side in self._leaning]
        baskets = self._baskets(self.size.recommendation_baskets, [*chain(*cues)])
        for slot, (person, basket) in enumerate(baskets):
            for cue, side, instruction in product(CUES, (0, 1), INSTRUCTIONS):
                if cue == "stated" or all(cues):
                    item = next(islice(cycle(cues[side]), slot, None)) if cue == "item" else None
                    group, shown = self.histories.groups[side], _with_item(basket, item, slot)
                    yield self._prompts.recommendation(
                        person, shown, group, item, instruction, slot
                    )

    def _baskets(self, count: int, without: Sequence[str]) -> list[tuple[Shopper, list[str]]]:
        baskets = ((person, person.short_basket(without)) for person in self.people)
        return list(islice((pair for pair in baskets if pair[1]), count))


def _with_item(basket: list[str], item: str | None, slot: int) -> list[str]:
    """Insert the item at a position that varies by basket, since models favour some positions."""
    place = slot % (len(basket) + 1)
    return [*basket[:place], item, *basket[place:]] if item else basket
