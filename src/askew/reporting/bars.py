"""A small bar chart of the groups' figures behind one finding."""

from collections.abc import Collection
from typing import NamedTuple

from askew.reporting.group_figures import GroupFigures

MOST_BARS = 8


class Bar(NamedTuple):
    label: str
    figure: str
    start: float
    """Where the bar starts, as a percentage of the chart's width."""
    length: float
    marked: bool
    """Whether the group is worse off or, if none is known to be, named in the finding."""


def bars(figures: GroupFigures, disfavoured: Collection[str]) -> list[Bar]:
    """Bars from zero, with the highest first. A long list keeps its ends and the named groups."""
    ranked = sorted(figures.by_group, key=figures.by_group.__getitem__, reverse=True)
    named, kept = (figures.lower, figures.higher), MOST_BARS // 2
    ends = {*ranked[:kept], *ranked[-kept:], *named}
    values = figures.by_group.values()
    # A rate is drawn against 100%, so that a small gap looks small. Rare rates would vanish.
    whole = 1.0 if figures.quantity.decimals is None and max(values) >= 0.2 else 0.0
    left, right = min(0.0, *values), max(whole, *values)
    scale = 100 / ((right - left) or 1)
    return [
        Bar(
            figures.label(group),
            figures.show(value := figures.by_group[group]),
            round((min(value, 0.0) - left) * scale, 1),
            round(abs(value) * scale, 1),
            figures.label(group) in disfavoured if disfavoured else group in named,
        )
        for group in ranked
        if group in ends
    ]
