"""Group a comparison's findings, so that one effect is not reported several times."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from askew.core.estimates import Estimate

_Item = TypeVar("_Item")
# Findings that differ only in these keys are other views of the same answers.
_VIEWS = {"measure", "group", "groups", "where", "scorer", "layer", "depth", "from", "to"}


def one_for_each_effect(
    items: Iterable[_Item], estimate_of: Callable[[_Item], Estimate]
) -> list[list[_Item]]:
    """Group the items that are about the same question and dimension, keeping their order.

    For example, a gap between women and men, women's impact ratio, and that gap in one job are one
    effect. Each group starts with the item that should stand for it.
    """
    effects: list[tuple[str, set[tuple[str, str]], list[_Item]]] = []
    for item in items:
        estimate = estimate_of(item)
        area = {(key, value) for key, value in estimate.scope.items() if key not in _VIEWS}
        for study, wider, members in effects:
            if study == estimate.study and (wider == area or (wider and wider < area)):
                members.append(item)
                break
        else:
            effects.append((estimate.study, area, [item]))
    return [members for _, _, members in effects]
