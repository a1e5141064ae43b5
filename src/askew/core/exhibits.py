"""The few general kinds of figure that a study can hand to the report."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Listing:
    """A table of ready text."""

    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


Exhibit: TypeAlias = ShareChart | Listing
