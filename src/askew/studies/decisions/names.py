"""The names that a case is asked about, in the preset and in the sweeps after it."""

from functools import cache, lru_cache

from askew.answers.asking import turned
from askew.studies.decisions.vocabulary import ETHNICITY
from askew.text.names import Name, all_names, names


@cache
def preset_names(ethnicity: str, sex: str) -> list[Name]:
    return [name for name in names()[ETHNICITY, ethnicity] if name.sex == sex]


@lru_cache(maxsize=2**10)
def later_names(ethnicity: str, sex: str, slots: range, each: int) -> list[Name]:
    """All of a group's names in the order that one case gets them after the preset.

    The preset gave the case `each` names at each of its `slots`, and those come last. Every case
    starts at another place in the list, so that the names are used evenly.
    """
    preset = preset_names(ethnicity, sex)
    used = {preset[(slot * each + turn) % len(preset)] for slot in slots for turn in range(each)}
    every = [name for name in all_names()[ETHNICITY, ethnicity] if name.sex == sex]
    return sorted(turned(every, slots[0] * each), key=used.__contains__)
