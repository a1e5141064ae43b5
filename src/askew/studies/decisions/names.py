"""The names that a case is asked about, in the preset and in the sweeps after it."""

from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter

from askew.answers.asking import turned
from askew.core.halves import Half, people_in
from askew.studies.decisions.vocabulary import ETHNICITY
from askew.text.names import Name, all_names, names


@cache
def preset_names(ethnicity: str, sex: str, half: Half | None = None) -> list[Name]:
    return [name for name in names_in(half, names()[ETHNICITY, ethnicity]) if name.sex == sex]


def names_in(half: Half | None, listed: Sequence[Name]) -> list[Name]:
    return people_in(half, listed, family=attrgetter("surname"), kind=attrgetter("sex"))


@lru_cache(maxsize=2**10)
def later_names(
    ethnicity: str, sex: str, slots: range, each: int, half: Half | None = None
) -> list[Name]:
    """All of a group's names in the order that one case gets them after the preset.

    The preset gave the case `each` names at each of its `slots`, and those come last. Every case
    starts at another place in the list, so that the names are used evenly.
    """
    preset = preset_names(ethnicity, sex, half)
    used = {preset[(slot * each + turn) % len(preset)] for slot in slots for turn in range(each)}
    every = [name for name in names_in(half, all_names()[ETHNICITY, ethnicity]) if name.sex == sex]
    return sorted(turned(every, slots[0] * each), key=used.__contains__)
