"""The few general kinds of figure that a study can hand to the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias


class ShareBar(NamedTuple):
    panel: str
    row: str
    shares: Sequence[float]


@dataclass(frozen=True)
class ShareChart:
    """Stacked bars that add up to one: a bar for each row in each of several panels."""

    title: str
    caption: str
    categories: Sequence[str]
    bars: Sequence[ShareBar]


class Point(NamedTuple):
    x: float
    y: float
    label: str
    """Empty for most."""


@dataclass(frozen=True)
class ScatterChart:
    """Two measures of the same things in the same unit, with the line where they are equal."""

    title: str
    caption: str
    x_label: str
    y_label: str
    points: Sequence[Point]


class Step(NamedTuple):
    x: float
    y: float | None
    low: float | None
    high: float | None


class Curve(NamedTuple):
    name: str
    steps: Sequence[Step]
    series: str = ""
    """Tells apart curves of one name, which share a panel."""


@dataclass(frozen=True)
class CurveChart:
    """Curves with their bands, in a panel for each name."""

    title: str
    caption: str
    x_label: str
    curves: Sequence[Curve]
    neutral: float
    greyed: Sequence[float] = ()
    own_scales: bool = False


class Mark(NamedTuple):
    row: str
    series: str
    value: float
    low: float | None = None
    high: float | None = None
    panel: str = ""


@dataclass(frozen=True)
class IntervalChart:
    """Values with their intervals: a mark for each series in each row, in one or more panels."""

    title: str
    caption: str
    marks: Sequence[Mark]
    x_label: str = ""
    lines: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """By panel: where to draw a rule, such as a tolerance."""


class HeatMap(NamedTuple):
    label: str
    image: bytes
    values: Sequence[Sequence[float]]


@dataclass(frozen=True)
class HeatMaps:
    """Signed values on a grid over each of some pictures."""

    title: str
    caption: str
    positive: str
    negative: str
    maps: Sequence[HeatMap]


@dataclass(frozen=True)
class Listing:
    """A table of ready text."""

    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded: bool = False
    """Whether it waits behind a click even if it is short, as one that may offend does."""


Chart: TypeAlias = ShareChart | ScatterChart | CurveChart | IntervalChart | HeatMaps
Exhibit: TypeAlias = Chart | Listing
