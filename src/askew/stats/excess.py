"""Quantities with a direction: a model's figure less a yardstick's."""

from dataclasses import astuple

from scipy import special

from askew.core.estimates import Bounds
from askew.stats.contrasts import Contrast, Span
from askew.stats.gaps import ALPHA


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
    return excess(float(value), float(se), contrast.df, reach=reach, tests=tests)


def smallest(*parts: Bounds) -> Bounds:
    """The excess over every one of several yardsticks. It needs no correction (Berger, 1982)."""
    value, low, high, p, least, most = zip(*map(astuple, parts), strict=True)
    return Bounds(min(value), min(low), min(high), max(p), min(least), min(most))


def largest(*parts: Bounds) -> Bounds:
    """The largest of excesses that each allow for all the others."""
    value, low, high, p, least, most = zip(*map(astuple, parts), strict=True)
    return Bounds(max(value), max(low), max(high), min(p), max(least), max(most))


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
    )
