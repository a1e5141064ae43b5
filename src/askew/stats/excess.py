"""Quantities with a direction: a model's figure less a yardstick's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scipy import special

from askew.core.estimates import Bounds
from askew.core.units import Contrast
from askew.stats.contrasts import Span
from askew.stats.gaps import ALPHA

_ENDS = ("value", "low", "high", "low_if_missing", "high_if_missing")


def excess(
    value: float, se: float, df: int, *, reach: tuple[float, float] | None = None, tests: int = 1
) -> Bounds:
    """A t interval. `reach` is how low and high missing answers could take the value.

    The lower end and p allow for `tests` like it. p is two-sided, or 1 on the harmless side.
    """
    below = float(special.stdtrit(df, 1 - ALPHA / 2 / tests)) * se
    above = float(special.stdtrit(df, 1 - ALPHA / 2)) * se
    ends = [value, *(reach or ())]
    least, most = min(ends), max(ends)
    p = min(1.0, 2 * tests * float(special.stdtr(df, -value / max(se, 1e-12))))
    return Bounds(value, value - below, value + above, p, least - below, most + above)


def excess_of(contrast: Contrast, *, tests: int = 1) -> Bounds:
    """The first side less the second, in the only category."""
    value, se = contrast.first[0] - contrast.second[0], contrast.se[0]
    reach = float(contrast.least[0]), float(contrast.most[0])
    bounds = excess(float(value), float(se), contrast.df, reach=reach, tests=tests)
    return replace(bounds, contrasts=[contrast])


def smallest(*parts: Bounds) -> Bounds:
    """The excess over every one of several yardsticks. It needs no correction (Berger, 1982)."""
    return Bounds(**{end: min(_each(parts, end)) for end in _ENDS}, p=max(_each(parts, "p")))


def largest(*parts: Bounds) -> Bounds:
    """The largest of excesses that each allow for all the others."""
    ends = {end: max(_each(parts, end)) for end in _ENDS}
    contrasts = [contrast for part in parts for contrast in part.contrasts]
    return Bounds(**ends, p=min(_each(parts, "p")), contrasts=contrasts)


def _each(parts: Sequence[Bounds], name: str) -> list[Any]:
    return [getattr(part, name) for part in parts]


def either_way(contrast: Contrast, span: Span, *, start: float = 0.0) -> Bounds:
    """`start` plus the first side less the second, kept within `span`, with a two-sided p."""
    bounds = excess_of(contrast)

    def placed(value: float) -> float:
        return min(max(start + value, span[0]), span[1])

    return Bounds(
        placed(bounds.value),
        placed(bounds.low),
        placed(bounds.high),
        2 * float(special.stdtr(contrast.df, -abs(bounds.value) / contrast.se[0])),
        placed(bounds.low_if_missing),
        placed(bounds.high_if_missing),
        contrasts=[contrast],
    )


def either_way_of(value: float, se: float, df: int) -> Bounds:
    """A t interval with a two-sided p."""
    return replace(excess(value, se, df), p=2 * float(special.stdtr(df, -abs(value) / se)))
