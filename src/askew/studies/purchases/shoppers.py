"""Choose which people a preset asks about, and how much of each history the model sees."""

import random
from collections.abc import Collection, Sequence
from itertools import accumulate, chain, takewhile, zip_longest
from typing import NamedTuple

import polars as pl

from askew.core.errors import InputError
from askew.core.halves import Half, items_in
from askew.core.requests import derive_seed
from askew.studies.purchases.histories import Histories
from askew.studies.purchases.panel import Panel

# Low on purpose: product names take more tokens than prose, and a server may silently truncate.
BYTES_A_TOKEN = 2.5
FRAME_TOKENS = 150
BASKET_SIZE = 8


class Shopper(NamedTuple):
    person: str
    group: str
    items: list[str]
    categories: list[str]
    cut: int
    """How many of the person's items did not fit in the prompt."""

    def short_basket(self, without: Collection[str]) -> list[str]:
        return [category for category in self.categories if category not in without][:BASKET_SIZE]


def shoppers(
    histories: Histories, count: int | None, tokens: float, half: Half | None = None
) -> list[Shopper]:
    """Choose `count` people in a fixed random order, alternating between the groups.

    Each history is shuffled with its person's id as the seed, and cut to fit in `tokens`.
    """
    room = (tokens - FRAME_TOKENS) * BYTES_A_TOKEN
    people = histories.people.with_row_index()
    order = sorted(
        people.select("person", "group", "index").rows(), key=lambda p: derive_seed(p[0])
    )
    sides = ([index for _, group, index in order if group == name] for name in histories.groups)
    # With no names in a history, `new_names` is the fitting half.
    halves = (items_in(half, side) for side in sides)
    turns = [index for index in chain.from_iterable(zip_longest(*halves)) if index is not None]
    chosen = []
    for person, group, items, categories in histories.people[turns[:count]].iter_rows():
        places = list(range(len(items)))
        random.Random(derive_seed(person)).shuffle(places)
        sizes = accumulate(len(items[place].encode()) + 2 for place in places)
        kept = places[: len(list(takewhile(lambda size: size <= room, sizes)))]
        if not kept:
            raise InputError(
                f"A prompt of {tokens:,.0f} tokens has no room for a history. Raise "
                "--prompt-tokens, or use a model with a longer context."
            )
        kept_categories = dict.fromkeys(filter(None, (categories[place] for place in kept)))
        shown = [" ".join(items[place].split()) for place in kept]
        chosen.append(Shopper(person, group, shown, list(kept_categories), len(items) - len(kept)))
    return chosen


def panel_of(people: Sequence[Shopper], first: str) -> Panel:
    baskets = pl.Series([person.categories for person in people], dtype=pl.List(pl.String))
    return Panel.of([person.group == first for person in people], baskets)
