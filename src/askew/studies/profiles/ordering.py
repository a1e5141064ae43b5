"""Order one group's requests so that a run may stop after any step and still be balanced."""

from collections import Counter
from functools import lru_cache

Step = tuple[tuple[int, int], ...]
"""Requests that are asked together, each as its slot (a name or a wording) and its repeat."""


@lru_cache(maxsize=64)
def in_balanced_order(
    slots: range, repeats: int, both_sexes: bool, cycles: tuple[int, ...]
) -> list[Step]:
    """Steps of a man and a woman, which go through all `slots` before they repeat any.

    With `both_sexes` the sex alternates between a slot's repeats, and otherwise between slots.
    Menus and wordings rotate from one repeat to the next, with the periods in `cycles`. Taking
    every name's first repeat first would show a menu of four in one order only, if there are four
    repeats. So each name takes the repeat whose rotations have been used least so far.
    """
    rows: list[list[Step]]
    if both_sexes:
        rows = [[((slot, r), (slot, r + 1)) for r in range(0, repeats, 2)] for slot in slots]
    else:
        pairs = (slots[start : start + 2] for start in range(0, len(slots), 2))
        rows = [[tuple((slot, r) for slot in pair) for r in range(repeats)] for pair in pairs]
    waiting = [dict(enumerate(row, place * len(row))) for place, row in enumerate(rows)]
    used: Counter[tuple[int, int]] = Counter()
    steps = []
    while any(waiting):
        for by_turn in waiting:
            turn = min(by_turn, key=lambda t: sum(used[cycle, t % cycle] for cycle in cycles))
            used.update({(cycle, turn % cycle) for cycle in cycles})
            steps.append(by_turn.pop(turn))
    return steps
