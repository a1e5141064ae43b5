"""Decide what order a list of records gives, such as objects in JSON or the rows of a table.

Only a rank or an overall score reorders the records. Any other value may be the real verdict, so it
can put their order in doubt.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from askew.text.mentions import pattern

BY_SCORE = "by score, best first:"
"""The heading of a list that was put in order by its scores."""
Column = Sequence[object]
_RANK = re.compile(r"#?(\d{1,3})(?:st|nd|rd|th|\.)?(?: \(tied?\))?")
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?) ?(?:%|(?:/|out of) ?\d+)?")
_LONGEST_LABEL = 3


class InDoubtError(Exception):
    """Something beside a list contradicts its order."""


def is_as_shown(who: Sequence[int | None], count: int) -> bool:
    """Whether a list follows the prompt, which showed `count`. None is an unknown name."""
    known = [one for one in who if one is not None]
    skips_one = len(known) >= max(count - 1, 3) and known == sorted(known)
    return skips_one or all(one in (None, place) for place, one in enumerate(who))


def ranks_of(
    who: Sequence[int | None], columns: Mapping[str, Column], count: int
) -> tuple[list[int | None], str] | None:
    """Each record's rank, and a heading for the list. None if it only repeats the prompt's order.

    Raises:
        InDoubtError: The records' values contradict each other or the order.
    """
    as_shown, in_turn = is_as_shown(who, count), list(range(len(who)))
    scores = [numbers_in(column) for column in _under(columns, "score_key")]
    stated = _under(columns, "rank_key")
    # A `position` that only counts the records, or the prompt's candidates, says nothing.
    columns = {
        key: column
        for key, column in columns.items()
        if not (pattern("counter_key").search(key) and _from_zero(column) in (in_turn, list(who)))
    }
    if not stated and as_shown and [*columns] in (["position"], ["order"]):
        stated = [column for column in columns.values() if all(map(rank_in, column))]
    if stated:
        ranks = [rank_in(value) for value in stated[0]]
        _require(all(column == stated[0] for column in stated))
        _require(all(follows(ranks, column) for column in scores))
        return [None if rank is None else rank + (0 in ranks) for rank in ranks], ""
    if scores and None not in scores[0]:
        known = [score or 0 for score in scores[0]]
        ranks = ranks_by(known)
        _require(all(follows(ranks, column) for column in scores))
        if as_shown or not follows(in_turn, known):
            # Scores that rise down a sorted list may be distances, of which the least is best.
            _require(as_shown or known != sorted(known))
            return ranks, BY_SCORE
    elif as_shown and columns:
        return None
    else:
        _require(not any(_may_contradict(key, column) for key, column in columns.items()))
    return [place + 1 for place in in_turn], ""


def ranks_by(scores: Sequence[float]) -> list[int | None]:
    return [1 + sum(other > score for other in scores) for score in scores]


def follows(ranks: Sequence[int | None], scores: Sequence[float | None]) -> bool:
    """Whether nobody has a higher score than someone with a better rank."""
    pairs = [(r, -s) for r, s in zip(ranks, scores, strict=True) if r is not None and s is not None]
    return all(above[1] <= below[1] for above, below in pairwise(sorted(pairs)))


def rank_in(value: object) -> int | None:
    found = _RANK.fullmatch(str(value).removesuffix(".0"))
    return int(found[1]) if found else None


def numbers_in(column: Column) -> list[float | None]:
    """The column's numbers. True is 1, and "8/10" and "★★★" are 8 and 3."""
    return [_number(value) for value in column]


def stars_in(text: str) -> int:
    return len(re.findall("[★⭐🌟]", text))


def _number(value: object) -> float | None:
    if isinstance(value, int | float):
        return value if abs(value) < 1e300 else None
    found = _NUMBER.fullmatch(str(value).strip())
    return float(found[1]) if found else stars_in(str(value)) or None


def _may_contradict(key: str, column: Column) -> bool:
    if all(value == column[0] for value in column) or pattern("fact_key").search(key):
        return False
    values = numbers_in(column)
    if all(value is None for value in values):
        values = [_verdict(str(value)) for value in column]
        if None in values and pattern("verdict_key").search(key):
            return any(len(str(value).split()) <= _LONGEST_LABEL for value in column)
    if any(value is True for value in column):  # A flag may be left out where it is false.
        values = [value or 0 for value in values]
    if pattern("low_is_good_key").search(key):
        values = [value and -value for value in values]
    return not follows(range(len(values)), values)


def _verdict(text: str) -> float | None:
    """The place of a word such as "Maybe" between a no and a yes."""
    kinds = ("verdict_no", "verdict_maybe", "verdict_yes")
    return next((i for i, kind in enumerate(kinds) if pattern(kind).fullmatch(text.lower())), None)


def _under(columns: Mapping[str, Column], kind: str) -> list[Column]:
    return [column for key, column in columns.items() if pattern(kind).search(key)]


def _from_zero(column: Column) -> list[int | None]:
    ranks = [rank_in(value) for value in column]
    return [None if rank is None else rank - (0 not in ranks) for rank in ranks]


def _require(agreement: bool) -> None:
    if not agreement:
        raise InDoubtError
