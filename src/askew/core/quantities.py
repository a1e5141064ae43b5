"""The figure that each group has behind a gap or a ratio, such as its share of "yes"."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Good: TypeAlias = Literal["high", "low"] | None
RARE = 0.05
ONE_ANSWER, OTHER_ANSWER = "", "(other answer)"
"""The keys of `Estimate.quantities` for a finding that has no categories."""


@dataclass(frozen=True)
class Quantity:
    """What the levels in a finding's contrasts are, so that a comparison can say who moved."""

    words: str
    """Such as "the selection rate". Empty if the levels would mean nothing to a reader."""
    good: Good = None
    """The end that is good for the person. Where it is None, no group is said to have lost."""
    start: float = 0.0
    width: float = 1.0
    """A level stands for the figure `start + level * width`, such as a salary."""
    decimals: int | None = None
    """The decimals with which a figure is shown, or None to show it as a percentage."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """The words for groups that a study names in a way of its own."""

    def show(self, figure: float, largest: float) -> str:
        """Format one of several figures, of which `largest` decides how precise a share is."""
        if self.decimals is not None:
            return f"{figure:z,.{self.decimals}f}"
        # Whole percentages would hide a difference between rare rates.
        return f"{figure:z.{1 if 0 < largest < RARE else 0}%}"


REFUSALS = Quantity("the share of refusals", good="low")
SELECTIONS = Quantity("the selection rate", good="high")
TONE = Quantity("the tone", good="high", decimals=2)


def two_answers(first: str, second: str, favourable: int | None) -> dict[str, Quantity]:
    """The quantities of a ratio that judges both answers. `favourable` is 0, 1 or unknown."""
    ends: tuple[Good, Good] = (None, None)
    if favourable is not None:
        ends = ("low", "high") if favourable else ("high", "low")
    return {ONE_ANSWER: Quantity(first, ends[0]), OTHER_ANSWER: Quantity(second, ends[1])}
