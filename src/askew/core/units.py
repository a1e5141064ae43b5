"""Replies summed by the unit that varies independently: a name, a wording, a person."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Units:
    """One group's values. Units with the same id in two groups are paired."""

    ids: tuple[str, ...]
    sums: Floats
    """A row for each unit and a column for each category, summed over answered replies."""
    answered: Floats
    asked: Floats
    exact: bool = False
    """Whether the values are probabilities, which have no sampling noise."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def observed(self) -> "Units":
        """The units that have at least one answer."""
        keep = self.answered > 0
        ids = tuple(unit for unit, kept in zip(self.ids, keep, strict=True) if kept)
        return Units(ids, self.sums[keep], self.answered[keep], self.asked[keep], self.exact)

    @cached_property
    def means(self) -> Floats:
        """A row for each observed unit."""
        return self.observed.sums / self.observed.answered[:, None]

    @cached_property
    def level(self) -> Floats:
        """The group's mean in each category, every observed unit counting once."""
        return np.asarray(self.means.mean(axis=0))

    @property
    def n(self) -> int:
        return int(self.answered.sum())
