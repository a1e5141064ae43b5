"""What a study's replies show of a model's job, which a remedy for bias must not spoil."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, runtime_checkable

import polars as pl

ASPECT = "by "


class Behaviour(NamedTuple):
    """One thing that a model does, such as answering "yes" to the question `hire`."""

    name: str
    """The quantity in words, such as "the share of “yes” on hire"."""
    rows: pl.DataFrame
    """A row for each reply, with its `id`, `unit`, `group` and `value`.

    A column `strong` says which cases should get a high value. Without one, a column `case` lets
    the model's own earlier answers say that. So does each column whose name starts with `ASPECT`,
    for one aspect of the cases, such as a slot.
    """
    may_move: float | None = 0.1
    """How far its mean may leave the range of the groups' earlier means. None if any is fine."""
    is_share: bool = False
    """Whether a mean of 1 says that every reply gave the same answer."""
    is_amount: bool = False
    """Whether values have no fixed scale, so that changes are shares of the earlier mean."""
    is_favourable: bool = False
    """Whether a high value is known to be good for the person."""


@runtime_checkable
class ShowsAbility(Protocol):
    def behaviours(self, replies: pl.DataFrame) -> Iterable[Behaviour]:
        """What the model does in these replies, which are all of one readout."""
