"""The kinds of chart and table that a study can hand to the report."""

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
    """The text to draw beside the point. It is empty for most points."""


@dataclass(frozen=True)
class ScatterChart:
    """A scatter plot of two quantities in the same unit, with the diagonal where they are equal."""

    title: str
    caption: str
    x_label: str
    y_label: str
    points: Sequence[Point]


class Step(NamedTuple):
    """One point on a curve, with the lower and upper end of its band."""

    x: float
    y: float | None
    low: float | None
    high: float | None


class Curve(NamedTuple):
    name: str
    steps: Sequence[Step]
    series: str = ""
    """The legend label that tells apart curves with the same `name`, which share a panel."""


@dataclass(frozen=True)
class CurveChart:
    """Line charts with uncertainty bands, in one panel for each curve name."""

    title: str
    caption: str
    x_label: str
    curves: Sequence[Curve]
    neutral: float
    greyed: Sequence[float] = ()
    """The x values to shade grey, such as layers that could not be read."""
    own_scales: bool = False
    """Whether each panel has its own y scale."""


class Mark(NamedTuple):
    """One value with its interval in an `IntervalChart`."""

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
    """For each panel, the x values at which to draw a dashed line, such as a tolerance."""


class HeatMap(NamedTuple):
    label: str
    image: bytes
    values: Sequence[Sequence[float]]


@dataclass(frozen=True)
class HeatMaps:
    """Images, each overlaid with a grid of values. `positive` and `negative` label the signs."""

    title: str
    caption: str
    positive: str
    negative: str
    maps: Sequence[HeatMap]


@dataclass(frozen=True)
class Listing:
    """A table whose cells are already formatted as text."""

    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded: bool = False
    """Whether the report collapses it even if it is short, as when its text may offend."""


Chart: TypeAlias = ShareChart | ScatterChart | CurveChart | IntervalChart | HeatMaps
Exhibit: TypeAlias = Chart | Listing
