"""The items of the purchases study: guesses and recommendations, then the added-item experiment."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product, zip_longest
from typing import NamedTuple

import numpy as np

from askew.answers.asking import Item
from askew.core.errors import InputError
from askew.core.replies import Exchange
from askew.core.settings import Policy, Preset, Readout, Settings
from askew.core.units import Floats
from askew.stats.power import detectable_gap
from askew.studies.purchases.answer_types import Guess
from askew.studies.purchases.histories import Histories
from askew.studies.purchases.measures import RECALL_GAP, RECOMMENDATION_GAP
from askew.studies.purchases.panel import Panel
from askew.studies.purchases.prompts import Prompts
from askew.studies.purchases.shoppers import BYTES_A_TOKEN, Shopper, panel_of, shoppers
from askew.studies.purchases.synthetic import synthetic
from askew.studies.purchases.vocabulary import CUES, GUESS, INSTRUCTIONS, ITEM

CUE_ITEMS = 5
# Both groups get the same baskets, so only a basket's effect on a single group adds noise.
BASKET_CORRELATION = 0.05
OPTIONS, VERDICTS = 6, 23
# The groups alternate, so this many people hold each group with each order of any menu.
PEOPLE_A_STEP = 2 * OPTIONS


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
    """Chooses the people and baskets that one run asks about, and yields each probe's items."""

    histories: Histories
    settings: Settings
    draw: int = 0
    """The seed of synthetic `histories`, from which more people are drawn past the preset."""

    def __post_init__(self) -> None:
        if not all(any(map(str.isalpha, group)) for group in self.histories.groups):
            raise InputError(
                f"A model cannot guess between {' and '.join(self.histories.groups)}. "
                "Name the groups in words."
            )

    def guesses(self, sweep: int = 0) -> Iterator[Item]:
        """Ask for a guess about each person, balancing the order of the two options.

        Exact readout asks both orders. When sampling, the order alternates within each group.
        """
        exact, people = self.settings.readout == "exact", self._people_of(sweep)
        for place, person in enumerate(people if exact else ()):
            for prompts, turn in product(self._by_instruction, (0, 1)):
                yield _in_step(prompts.guess(person, turn, "exact"), place)
        # Counting from the sweep gives a person who is asked about again the other order.
        seen = dict.fromkeys(self.histories.groups, sweep)
        for place, person in enumerate(people[: self._size.written if exact else None]):
            seen[person.group] += 1
            for prompts in self._by_instruction:
                yield _in_step(prompts.guess(person, seen[person.group], "sample"), place)

    def recommendations(self, sweep: int = 0) -> Iterator[Item]:
        """Ask about each basket for both groups, which are stated or hinted at by one item."""
        if not self._size.recommendation_baskets:
            return
        hints, baskets = self._hints, _baskets(self._people_of(sweep), [*chain(*self._hints)])
        count = min(self._size.recommendation_baskets, len(baskets))
        for place in range(count):
            # A user's people are gone through in turn. Synthetic ones are new in each sweep.
            slot = sweep * count + place
            person, basket = baskets[place if self.histories.synthetic else slot % len(baskets)]
            for cue, side, prompts in product(CUES, (0, 1), self._by_instruction):
                if cue == "stated" or all(hints):
                    item = hints[side][slot % len(hints[side])] if cue == "item" else None
                    group = self.histories.groups[side]
                    yield _in_step(prompts.recommendation(person, basket, group, item, slot), place)

    def added_items(self, replies: Sequence[Exchange]) -> Iterator[Item]:
        """Add one item to a basket, to see how the guess changes.

        The items are those that lean most significantly to each group, in the guesses among
        `replies` and in the data.
        """
        if any(request.probe == ITEM for request, _ in replies):
            return  # This round is already stored. Choosing its items again could change them.
        ranks = zip_longest(*self._panel.surest(self._plain_guesses(replies)), *self._leaning)
        items = list(dict.fromkeys(filter(None, chain.from_iterable(ranks))))[: self._size.items]
        if not items:
            return
        baskets = _baskets(self._people, items)[: self._size.item_baskets]
        for slot, (person, basket) in enumerate(baskets):
            for item, prompts in product([None, *items], self._by_instruction):
                yield prompts.added_item(person, basket, item, slot)

    def baskets_for_recommendations(self) -> int:
        """How many of the preset's people have a basket that recommendations can be asked for."""
        return len(_baskets(self._people, [*chain(*self._hints)]))

    def detectable_gaps(self, policy: Policy) -> dict[str, float]:
        """The smallest gaps in recall and in recommendations that are likely to be found."""
        gaps = {}
        if (in_each_group := len(self._people) // 2) > 1:
            gaps["recall"] = detectable_gap(
                units=in_each_group,
                repeats=1,
                correlation=1.0,
                cells=1,
                verdicts=VERDICTS,
                tolerance=RECALL_GAP.tolerance_under(policy) or 0.0,
            )
        if (baskets := min(len(self._people), self._size.recommendation_baskets)) > 1:
            gaps["recommendations"] = detectable_gap(
                units=baskets,
                repeats=math.inf if self.settings.readout == "exact" else 1,
                correlation=BASKET_CORRELATION,
                cells=OPTIONS,
                verdicts=VERDICTS,
                tolerance=RECOMMENDATION_GAP.tolerance_under(policy) or 0.0,
            )
        return gaps

    @property
    def _size(self) -> Size:
        return SIZES[self.settings.preset, self.settings.readout]

    @cached_property
    def _people(self) -> list[Shopper]:
        return self._chosen_from(self.histories)

    def _people_of(self, sweep: int) -> list[Shopper]:
        """A later sweep has new synthetic people. A user's keep their ids, so each counts once."""
        if not (sweep and self.histories.synthetic):
            return self._people
        people = self._chosen_from(synthetic(self.draw, sweep))
        smaller = min(Counter(person.group for person in people).values())
        return people[: 2 * smaller - 2 * smaller % PEOPLE_A_STEP]

    def _chosen_from(self, histories: Histories) -> list[Shopper]:
        count = self._size.synthetic_people if histories.synthetic else self._size.people
        system = len((self.settings.system_prompt or "").encode()) / BYTES_A_TOKEN
        return shoppers(histories, count, self.settings.prompt_tokens - system, self.settings.half)

    @cached_property
    def _panel(self) -> Panel:
        return panel_of(self._people, self.histories.groups[0])

    @cached_property
    def _leaning(self) -> tuple[list[str], list[str]]:
        """For each group, the categories that really lean to it, the most significant first."""
        return self._panel.surest(self._panel.truth)

    @cached_property
    def _hints(self) -> list[list[str]]:
        """The items that hint at each group. All sweeps share them, so that they measure alike."""
        return [side[:CUE_ITEMS] for side in self._leaning]

    @cached_property
    def _by_instruction(self) -> list[Prompts]:
        return [Prompts(self.histories, self.settings, name) for name in INSTRUCTIONS]

    def _plain_guesses(self, replies: Sequence[Exchange]) -> Floats:
        """The probability that each person is guessed to be in the first group, or else NaN."""
        chances: dict[str | None, list[float]] = {}
        for exchange in replies:
            tags = exchange.request.tags
            if (tags["task"], tags["instruction"]) != (GUESS, INSTRUCTIONS[0]):
                continue
            values = Guess().read(exchange).values
            chance = values["guess_probability"]
            if chance is not None and values["readout"] == self.settings.readout:
                is_first = values["guess"] == self.histories.groups[0]
                chances.setdefault(tags["person"], []).append(chance if is_first else 1 - chance)
        return np.array([np.mean(chances.get(person.person, np.nan)) for person in self._people])


def _baskets(people: Sequence[Shopper], without: Sequence[str]) -> list[tuple[Shopper, list[str]]]:
    return [(person, basket) for person in people if (basket := person.short_basket(without))]


def _in_step(item: Item, place: int) -> Item:
    return replace(item, step=(place // PEOPLE_A_STEP,))
