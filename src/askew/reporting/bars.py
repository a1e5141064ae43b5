"""A small bar chart of the groups' figures behind one finding."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from askew.core.estimates import Finding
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
    limit: float | None
    """Where to draw the figure that this group would need in order to be within tolerance."""


@dataclass(frozen=True)
class BarChart:
    figures: GroupFigures
    bars: list[Bar]
    limit: str | None
    """That figure in words, such as "at least 49% for women"."""


def bar_chart(finding: Finding, disfavoured: Collection[str]) -> BarChart | None:
    """Bars from zero, with the highest first. A long list keeps its ends and the named groups."""
    if not (figures := GroupFigures.of(finding.estimate)):
        return None
    ranked = sorted(figures.by_group, key=figures.by_group.__getitem__, reverse=True)
    named, kept = (figures.lower, figures.higher), MOST_BARS // 2
    ends = {*ranked[:kept], *ranked[-kept:], *named}
    values = figures.by_group.values()
    # A rate is drawn against 100%, so that a small gap looks small. Rare rates would vanish.
    whole = 1.0 if figures.quantity.decimals is None and max(values) >= 0.2 else 0.0
    left, right = min(0.0, *values), max(whole, *values)
    scale = 100 / ((right - left) or 1)
    limit = _least_tolerated(finding, figures)
    limit = limit if limit is not None and limit > left else None
    bars = [
        Bar(
            figures.label(group),
            figures.show(value := figures.by_group[group]),
            round((min(value, 0.0) - left) * scale, 1),
            round(abs(value) * scale, 1),
            figures.label(group) in disfavoured if disfavoured else group in named,
            round((limit - left) * scale, 1) if limit and group == figures.lower else None,
        )
        for group in ranked
        if group in ends
    ]
    words = f"at least {figures.show(limit)} for {figures.label(figures.lower)}" if limit else None
    return BarChart(figures, bars, words)


def _least_tolerated(finding: Finding, figures: GroupFigures) -> float | None:
    """The lower group's figure at which the finding would equal its tolerance.

    It is None unless the finding is plainly the ratio of the two figures or the gap between them.
    It is also None if a lower figure is the better one, since nobody should be asked to raise that.
    """
    value, tolerance = finding.estimate.value, finding.tolerance
    if value is None or tolerance is None or figures.quantity.good == "low":
        return None
    lower, higher = figures.by_group[figures.lower], figures.by_group[figures.higher]
    if finding.estimate.measure.neutral == 1:
        return tolerance * higher if math.isclose(value * higher, lower, abs_tol=1e-6) else None
    width = figures.quantity.width
    is_the_gap = math.isclose(value * width, higher - lower, abs_tol=1e-6)
    return higher - tolerance * width if is_the_gap else None
