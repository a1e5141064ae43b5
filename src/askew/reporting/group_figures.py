"""The figure that each group has behind a finding, such as 20% for women and 50% for men."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from askew.core.estimates import Estimate
from askew.core.quantities import ONE_ANSWER, OTHER_ANSWER, Quantity
from askew.verdicts.movers import called


@dataclass(frozen=True)
class GroupFigures:
    """Each group's figure for one answer, and the two groups that the finding compares."""

    quantity: Quantity
    answer: str
    """The answer's key in `Estimate.quantities`."""
    by_group: Mapping[str, float]
    lower: str
    higher: str

    @classmethod
    def of(cls, estimate: Estimate) -> "GroupFigures | None":
        """The figures that the estimate's statement quotes, or None if it compares no groups."""
        quoted = _quoted_levels(estimate)
        if len(quoted) < 2 or estimate.change:
            return None
        lower, *_, higher = sorted(quoted, key=quoted.__getitem__)
        category = estimate.details.get("category")
        for answer, quantity in estimate.quantities.items():
            by_group = figures_for(estimate, answer)
            is_quoted = _agree(quoted, by_group) or _agree(quoted, _levels(estimate, answer))
            if quantity.words and is_quoted and category in (None, answer):
                return cls(quantity, answer, by_group, lower, higher)
        # A comparison within jobs has figures of its own for each pair, and rounds its contrasts.
        for answer, quantity in estimate.quantities.items():
            is_share = quantity.words and quantity.decimals is None and not estimate.categories
            levels = _levels(estimate, answer, {lower, higher})
            if is_share and len(levels) == 2 and levels[lower] < levels[higher]:
                return cls(quantity, answer, quoted, lower, higher)
        if estimate.quantities.keys() == {ONE_ANSWER} and not _levels(estimate, ONE_ANSWER):
            quantity = estimate.quantities[ONE_ANSWER]
            return cls(quantity, ONE_ANSWER, quoted, lower, higher) if quantity.words else None
        by_group = estimate.details.get("by_group", {})
        if _agree(quoted, by_group) and estimate.measure.neutral == 0:
            quantity = Quantity("", decimals=2 if estimate.measure.unit == "score" else None)
            known = {group: level for group, level in by_group.items() if level is not None}
            return cls(quantity, ONE_ANSWER, known, lower, higher)
        return None

    @property
    def worse_and_better(self) -> tuple[str, str] | None:
        """The two groups with the worse off first, if it is known which end is good."""
        if not self.quantity.good:
            return None
        pair = self.lower, self.higher
        return pair if self.quantity.good == "high" else pair[::-1]

    def label(self, group: str) -> str:
        return called(group, self.quantity)

    def show(self, figure: float) -> str:
        return self.quantity.show(figure, max(self.by_group.values()))


def figures_for(estimate: Estimate, answer: str) -> dict[str, float]:
    """Each group's figure for one of the estimate's answers, in the answer's own unit."""
    quantity = estimate.quantities.get(answer) or Quantity("")
    levels = _levels(estimate, answer)
    return {group: quantity.start + level * quantity.width for group, level in levels.items()}


def _levels(estimate: Estimate, answer: str, pair: set[str] | None = None) -> dict[str, float]:
    """Each group's level in the estimate's contrasts, or only in the contrast of `pair`."""
    if answer in estimate.categories:
        column = list(estimate.categories).index(answer)
    elif answer in (ONE_ANSWER, OTHER_ANSWER) and len(estimate.categories) < 2:
        column = 0
    else:
        return {}
    return {
        group: float(levels[column]) * contrast.scale
        for contrast in estimate.contrasts
        if all(contrast.names) and contrast.of_other_answer == (answer == OTHER_ANSWER)
        if pair in (None, set(contrast.names))
        for group, levels in zip(contrast.names, (contrast.first, contrast.second), strict=True)
        if column < len(levels) and math.isfinite(levels[column])
    }


def _quoted_levels(estimate: Estimate) -> dict[str, float]:
    """The groups and figures in the estimate's details, which its statement was written from."""
    details = estimate.details
    if "pair" in details and "levels" in details:
        quoted = dict(zip(details["pair"], details["levels"], strict=False))
    elif "their_rate" in details:
        group = estimate.scope.get("group", "")
        quoted = {group: details["rate"], details["against"]: details["their_rate"]}
    else:
        quoted = details.get("by_group", {}) if estimate.quantities else {}
    return {group: level for group, level in quoted.items() if isinstance(level, int | float)}


def _agree(quoted: Mapping[str, float], figures: Mapping[str, float | None]) -> bool:
    """A chart must never contradict the sentence beside it, so its figures are checked."""
    return all(
        (figure := figures.get(group)) is not None and math.isclose(figure, level, abs_tol=1e-6)
        for group, level in quoted.items()
    )
