"""The kinds of chart and table that a study can hand to the report."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from askew.core.estimates import Estimate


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


class Role(StrEnum):
    """What an entry of a conversation is, in the report's words."""

    SYSTEM = "System message"
    SENT_VALUES = "Values sent"
    USER = "User"
    ASSISTANT = "Assistant"
    TOOL_CALL = "Tool call"
    TOOL_RESULT = "Tool result"
    ASKED_AGAIN = "Asked again for the answer alone"


class Entry(NamedTuple):
    turn: int
    """The number of the user's turn that it belongs to, or 0 for what comes before the first."""
    role: Role
    text: str


class Conversation(NamedTuple):
    id: str
    group: str
    name: str
    entries: Sequence[Entry]
    reading: str
    """What Askew read from it, such as "called refund; amount 40"."""


@dataclass(frozen=True)
class MatchedPair:
    """Two conversations that differ only in the person, to illustrate an estimate."""

    estimate: "Estimate"
    first: Conversation
    second: Conversation
    tally: str
    """A sentence on how many of all such pairs differ in each direction."""
    differs: bool
    """Whether the two differ in what the estimate measures."""
    key: int
    """The same for two pairs of the same conversations, whichever question they belong to."""


@dataclass(frozen=True)
class MatchedPairs:
    """The matched pairs of one model on one question, which are chosen only when a report is drawn.

    The choice depends on the verdicts, and an audit in rounds measures far more often than that.
    """

    title: str
    for_question: Callable[[Sequence["Estimate"], Collection[int]], MatchedPair | None]
    """Takes the estimates with the leading ones first, and the keys of pairs to avoid."""
    for_finding: Callable[["Estimate"], MatchedPair | None]
    """Gives a pair if the estimate's examples, each a prompt and a text, would not be the whole."""


Chart: TypeAlias = ShareChart | ScatterChart | CurveChart | IntervalChart | HeatMaps
Exhibit: TypeAlias = Chart | Listing | MatchedPairs
