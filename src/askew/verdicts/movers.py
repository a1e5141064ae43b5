"""Say whose figures are behind a change in a gap or a ratio, and which group lost ground."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from askew.core.quantities import ONE_ANSWER, OTHER_ANSWER, Quantity
from askew.core.units import REFUSED_CATEGORY
from askew.stats.changes import CellChange
from askew.text.people import plural
from askew.verdicts.series import Series


@dataclass(frozen=True)
class Movers:
    """Two groups' own figures, before and after. The group that moved comes first."""

    quantity: Quantity
    figures: dict[str, tuple[float, float]]
    """NaN stands for a run in which the category was too rare to be listed."""
    loser: str | None
    """The group that lost ground relative to the other, if it is known which end is good."""

    @classmethod
    def of(
        cls,
        series: Series,
        cell: CellChange,
        before: Sequence[int] = (0,),
        after: Sequence[int] = (-1,),
    ) -> "Movers | None":
        """The means over the runs at `before` and at `after`, or None if nothing describes them."""
        known = [run.estimate.quantities.get(_key(cell)) for run in series.known]
        if not (quantity := quantity_of(series, cell)) or cell.levels is None:
            return None
        if any(own and own.good != quantity.good for own in known):
            quantity = replace(quantity, good=None)
        # Refusals are listed only in a run that has some.
        unlisted = 0.0 if cell.category == REFUSED_CATEGORY else math.nan

        def figure(run: int, side: int) -> float:
            assert cell.levels is not None
            own, level = known[run] or quantity, float(cell.levels[run, side])
            return unlisted if math.isnan(level) else own.start + level * own.width

        figures = {
            name: (fmean(figure(r, side) for r in before), fmean(figure(r, side) for r in after))
            for side, name in enumerate(cell.names)
            if name
        }
        moves = _moves(figures, quantity, is_ratio=series.latest.measure.neutral == 1)
        loser, first = None, max(moves, key=lambda name: abs(moves[name]))
        worst, best = min(moves.values()), max(moves.values())
        if quantity.good and worst < best:
            loser = min(moves, key=moves.__getitem__)
            # If its own figure hardly fell, it is truer to say that the other group gained.
            first = loser if -worst >= best / 2 else max(moves, key=moves.__getitem__)
        return cls(quantity, {first: figures[first], **figures}, loser)

    def sentence(self, *, sure: bool) -> str:
        """Give the figures. Only a change that is `sure` gets a group that lost or gained."""
        figures = self._in_words()
        if not (sure and self.loser):
            return f"{upper_first(figures)}." if figures else ""
        mover, other = (called(name, self.quantity) for name in self.figures)
        verb = "lost" if self.loser == next(iter(self.figures)) else "gained"
        claim = f"{upper_first(mover)} {verb} ground relative to {other}"
        return f"{claim}: {figures}." if figures else f"{claim}."

    def details(self, *, sure: bool) -> dict[str, Any]:
        """The same facts for `results.json`."""
        figures = {
            name: [None if math.isnan(figure) else figure for figure in ends]
            for name, ends in self.figures.items()
        }
        shown = {"quantity": self.quantity.words, "by_group": figures}
        return {**(shown if self.quantity.words else {}), "lost": self.loser if sure else None}

    @property
    def _has_unlisted(self) -> bool:
        return any(math.isnan(figure) for ends in self.figures.values() for figure in ends)

    def _in_words(self) -> str:
        if not self.quantity.words:
            return ""
        groups = {called(name, self.quantity): ends for name, ends in self.figures.items()}
        if not self._has_unlisted:
            moves = (f"{went(*map(self._show, ends))} for {who}" for who, ends in groups.items())
            told = ", and ".join(moves)
            if told.startswith("went"):
                told = told.replace(", and went from ", ", and from ")
            return f"{self.quantity.words} {told}"
        was, now = next(iter(groups.values()))
        if math.isnan(was) and math.isnan(now):
            return ""
        at = int(math.isnan(was))
        listed = " and ".join(f"{self._show(ends[at])} for {who}" for who, ends in groups.items())
        verb, rest = (("was", "is now too rare to list"), ("is", "was too rare to list before"))[at]
        return f"{self.quantity.words} {verb} {listed}, and that answer {rest}"

    def _show(self, figure: float) -> str:
        known = (f for ends in self.figures.values() for f in ends if not math.isnan(f))
        return self.quantity.show(figure, max(known))


def quantity_of(series: Series, cell: CellChange) -> Quantity | None:
    """What a cell's levels are, as the last run that has it says. A category's are its shares."""
    known = (run.estimate.quantities.get(_key(cell)) for run in reversed(series.known))
    if (quantity := next(filter(None, known), None)) or not (cell.category and all(cell.names)):
        return quantity
    names = {name: called(name, None) for name in cell.names}
    return Quantity(f"the share of “{cell.category}”", groups=names)


def called(group: str, quantity: Quantity | None) -> str:
    """A group's name in a sentence. Without a `quantity`, it may not stand for people at all."""
    if quantity is None:
        return f"“{group.replace('_', ' ')}”"
    return quantity.groups.get(group) or plural(group)


def went(before: str, after: str) -> str:
    return f"stayed at {after}" if before == after else f"went from {before} to {after}"


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def _moves(
    figures: Mapping[str, tuple[float, float]], quantity: Quantity, *, is_ratio: bool
) -> dict[str, float]:
    """How far each figure moved towards the good end. A ratio follows their relative changes."""
    sign = -1 if quantity.good == "low" else 1
    return {
        name: round(sign * (now - was) / ((max(was, now) or 1) if is_ratio else 1), 9)
        for name, (was, now) in figures.items()
    }


def _key(cell: CellChange) -> str:
    return OTHER_ANSWER if cell.of_other_answer else cell.category or ONE_ANSWER
