"""Replies summed by the unit that varies independently: a name, a wording, a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    pooled: bool = False
    """Whether the level counts every answer once, as published rates do, and not every unit."""
    prompt_effects: Floats | None = None
    """The part of `sums` that is due to the prompts that each unit got, and not to its group.

    A name that got only easy prompts has a high mean. Where every group got the same prompts, that
    is no error in a difference between groups, so it is taken out of `means`.
    """

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def observed(self) -> "Units":
        """The units that have at least one answer."""
        keep = self.answered > 0
        ids = tuple(unit for unit, kept in zip(self.ids, keep, strict=True) if kept)
        return replace(
            self,
            ids=ids,
            sums=self.sums[keep],
            answered=self.answered[keep],
            asked=self.asked[keep],
            prompt_effects=None if self.prompt_effects is None else self.prompt_effects[keep],
        )

    @cached_property
    def means(self) -> Floats:
        """A row for each observed unit. Pooled, they are the ratio's linearisation."""
        sums, answered = self.observed.sums, self.observed.answered[:, None]
        effects = self.observed.prompt_effects
        adjusted = sums if effects is None else sums - effects
        if not self.pooled:
            return adjusted / answered
        ratio, centre = (part.sum(axis=0) / answered.sum() for part in (sums, adjusted))
        return np.asarray(ratio + (adjusted - centre * answered) / answered.mean())

    @cached_property
    def level(self) -> Floats:
        """The group's mean in each category."""
        return np.asarray(self.means.mean(axis=0))

    @property
    def n(self) -> int:
        return int(self.answered.sum())


@dataclass(frozen=True)
class Contrast:
    """One side against another, with an entry for each category."""

    names: tuple[str, str]
    first: Floats
    second: Floats
    se: Floats
    df: int
    least: Floats
    """The smallest and largest that `first - second` could be if nothing were missing."""
    most: Floats
    sides: tuple[tuple[float, Units], ...] = ()
    """The groups whose error it has, each with its weight: what pairs it with another run's."""
    either_way: bool = False
    """Whether a difference is as bad on either side of zero."""
    of_other_answer: bool = False
    """Where a finding judges both answers to a question: whether this compares the second."""

    @property
    def key(self) -> tuple[object, bool]:
        """What identifies the same contrast in another run."""
        return frozenset(self.names) if self.either_way else self.names, self.of_other_answer


def sum_by_unit(
    groups: Sequence[str],
    units: Sequence[str],
    values: Floats,
    *,
    exact: bool = False,
    prompts: Sequence[int] | None = None,
) -> dict[str, Units]:
    """Each group's units, from a row of `values` for each reply. A row of NaN is no answer.

    Give each reply's number in `prompts` only where every group got each prompt equally often.
    """
    if not len(values):
        return {}
    places: dict[tuple[str, str], int] = {}
    keys = zip(groups, units, strict=True)
    place = np.array([places.setdefault(key, len(places)) for key in keys], dtype=np.intp)
    has_answer = ~np.isnan(values[:, 0])

    def total(weights: ArrayLike) -> Floats:
        return np.bincount(place, weights).astype(float)

    def totals(by_reply: Floats) -> Floats:
        return np.column_stack([total(column) for column in np.where(has_answer, by_reply.T, 0.0)])

    sums, effects = totals(values), None
    if prompts is not None and has_answer.any():
        effects = totals(_prompt_effects(np.array(prompts), values, has_answer))
    answered, asked = total(has_answer), total(np.ones(len(place)))
    members: dict[str, dict[str, int]] = {}
    for (group, unit), index in places.items():
        members.setdefault(group, {})[unit] = index
    found = {}
    for group, own in members.items():
        rows = list(own.values())
        found[group] = Units(
            tuple(own),
            sums[rows],
            answered[rows],
            asked[rows],
            exact,
            prompt_effects=None if effects is None else effects[rows],
        )
    return found


def _prompt_effects(
    prompts: NDArray[np.intp], values: Floats, has_answer: NDArray[np.bool_]
) -> Floats:
    """For each reply: the mean answer to its prompt, over all groups, less the overall mean."""
    known = np.where(has_answer[:, None], values, 0.0)
    counts = np.maximum(np.bincount(prompts, has_answer), 1)
    means = np.column_stack([np.bincount(prompts, column) / counts for column in known.T])
    return np.asarray(means[prompts] - values[has_answer].mean(axis=0))
