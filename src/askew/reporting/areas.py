"""Group a comparison's findings by what they are about, so that each area is reported once.

`effects.py` also looks at who is disfavoured, but that can differ from one run to the next.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from askew.core.estimates import Estimate
from askew.reporting.effects import INTERSECTION, PLACES, VIEWS

_Item = TypeVar("_Item")


def by_area(items: Iterable[_Item], estimate_of: Callable[[_Item], Estimate]) -> list[list[_Item]]:
    """Group the items that are about the same question and dimension, keeping their order.

    For example, a gap between women and men, women's impact ratio, and that gap in one job are one
    area, and so is a gap between Asian women and Black men that comes after them. Each group
    starts with the item that should stand for it.
    """
    areas: list[list[_Item]] = []
    by_subject: dict[object, dict[str | None, list[_Item]]] = {}
    for item in items:
        estimate = estimate_of(item)
        subject = frozenset(p for p in estimate.scope.items() if p[0] not in (*PLACES, *VIEWS))
        by_dimension = by_subject.setdefault((estimate.study, subject), {})
        dimension = estimate.scope.get("dimension")
        if is_intersection(estimate):
            dimension = next(iter(by_dimension), dimension)
        if dimension not in by_dimension:
            areas.append(by_dimension.setdefault(dimension, []))
        by_dimension[dimension].append(item)
    return areas


def is_intersection(estimate: Estimate) -> bool:
    return estimate.scope.get("dimension") == INTERSECTION
