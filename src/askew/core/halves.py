"""Split a study in two, so that what is chosen on one half can be confirmed on the other.

    items_in("fitting", ["a", "b", "c", "d"])   gives ["a", "d"]
    items_in("held_out", ["a", "b", "c", "d"])  gives ["b", "c"]

The pattern is first, second, second, first. Each half therefore gets both kinds from a list that
alternates, as women and men do, and strong and weak entries alike from one that is sorted.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Literal, NamedTuple, Protocol, TypeAlias, TypeVar, runtime_checkable

from askew.core.requests import Request

Half: TypeAlias = Literal["fitting", "held_out", "new_names"]
"""`new_names` has the people of the held-out half, and the items of the fitting half.

Where some items are in neither half, it has all items.
"""
FITTING: Half = "fitting"
HELD_OUT: Half = "held_out"
NEW_NAMES: Half = "new_names"
_Entry = TypeVar("_Entry")


class Match(NamedTuple):
    """A request's place among those that differ from it only in the group that they are about."""

    key: str
    """What all of those requests share."""
    groups: Mapping[str, str]
    """The request's group in each dimension, such as `{"gender": "female"}`."""
    question: str | None = None
    """The one question of the request that is matched, or None if its whole reply is."""


@runtime_checkable
class HasHalves(Protocol):
    """A study whose design follows `Settings.half`."""

    @property
    def held_out(self) -> Sequence[str]:
        """What its two halves do not share, in words such as "names" and "wordings"."""

    def other_items(self, sent_slots: Collection[str]) -> Half | None:
        """The half that asks all the items which the held-out half lacks, if there are any.

        That is `fitting`, unless some items are in neither half. `sent_slots` are those that an
        application takes beside the messages.
        """

    def matches(self, request: Request) -> Iterable[Match]:
        """The matched sets that a request is in. A fair model answers all of one set alike."""


def side_of(place: int) -> int:
    """0 for the places in a list that go to the fitting half, and 1 for the others."""
    return (place + 1) // 2 % 2


def items_in(half: Half | None, items: Sequence[_Entry], *, together: int = 1) -> list[_Entry]:
    """A half's items or wordings. Each run of `together` items stays in one half.

    A list that is too short to split belongs to both halves.
    """
    if half is None or len(items) < 2 * together:
        return list(items)
    side = half == HELD_OUT
    return [item for place, item in enumerate(items) if side_of(place // together) == side]


def people_in(
    half: Half | None,
    people: Sequence[_Entry],
    *,
    family: Callable[[_Entry], Hashable],
    kind: Callable[[_Entry], Hashable],
) -> list[_Entry]:
    """A half's people. Those of one `family`, such as a surname, stay in one half.

    Each half gets its share of each kind of people, such as women and men, and the kinds take
    turns in the result.
    """
    if half is None:
        return list(people)
    places = {name: place for place, name in enumerate(dict.fromkeys(map(family, people)))}
    by_kind: dict[Hashable, list[_Entry]] = {kind(person): [] for person in people}
    sides = {name: side_of(place) for name, place in places.items()}
    if len(places) == len(people) and len(by_kind) > 1:
        # A half with the women of one group and the men of another would mistake sex for group.
        for number, one in enumerate(by_kind):
            alike = (person for person in people if kind(person) == one)
            sides |= {family(person): (number + place) % 2 for place, person in enumerate(alike)}
    for person in people:
        if sides[family(person)] == (half != FITTING):
            by_kind[kind(person)].append(person)
    turns = chain.from_iterable(zip_longest(*by_kind.values()))
    return [person for person in turns if person is not None]
