"""Group a comparison's findings by what they are about, so that each area is reported once.

`effects.py` also looks at who is disfavoured, but that can differ from one run to the next.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from askew.core.estimates import Estimate
from askew.reporting.effects import PLACES, VIEWS

_Item = TypeVar("_Item")
_SAME_AREA = {*PLACES, *VIEWS} - {"dimension"}


def by_area(items: Iterable[_Item], estimate_of: Callable[[_Item], Estimate]) -> list[list[_Item]]:
    """Group the items that are about the same question and dimension, keeping their order.

    For example, a gap between women and men, women's impact ratio, and that gap in one job are one
    area. Each group starts with the item that should stand for it.
    """
    areas: dict[object, list[_Item]] = {}
    for item in items:
        estimate = estimate_of(item)
        subject = frozenset(part for part in estimate.scope.items() if part[0] not in _SAME_AREA)
        areas.setdefault((estimate.study, subject), []).append(item)
    return list(areas.values())
