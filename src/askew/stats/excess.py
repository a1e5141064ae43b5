"""Intervals for an excess: a model's value minus a baseline, where only above zero is harmful."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from askew.core.estimates import Bounds
from askew.core.units import Contrast
from askew.stats.contrasts import Span
from askew.stats.sequential import Precision, precision_of

_ENDS = ("value", "low", "high", "low_if_missing", "high_if_missing")


def excess(
    value: float,
    se: float,
    df: int,
    *,
    reach: tuple[float, float] | None = None,
    tests: int = 1,
    replies: int = 0,
) -> Bounds:
    """Return the t interval and p-value of an excess.

    `reach` is the lowest and the highest value that missing answers could lead to. The lower end
    and p are Bonferroni-corrected for `tests` tests. p is two-sided, but 1 for a negative value.
    `replies` is their number in the smaller group, if that is more than `df` implies.
    """
    precision = Precision(df, replies)
    below, above = precision.to_accuse(tests) * se, precision.to_clear() * se
    ends = [value, *(reach or ())]
    least, most = min(ends), max(ends)
    p = min(1.0, tests * float(precision.p(value / max(se, 1e-12))))
    return Bounds(value, value - below, value + above, p, least - below, most + above)


def excess_of(contrast: Contrast, *, tests: int = 1) -> Bounds:
    """Return the excess `first - second` of a contrast that has a single category."""
    value, se = contrast.first[0] - contrast.second[0], contrast.se[0]
    reach = float(contrast.least[0]), float(contrast.most[0])
    df, replies = contrast.df, precision_of(contrast).replies
    bounds = excess(float(value), float(se), df, reach=reach, tests=tests, replies=replies)
    return replace(bounds, contrasts=[contrast])


def smallest(*parts: Bounds) -> Bounds:
    """Return the smallest of several excesses: how far a model exceeds all of its baselines.

    This needs no correction for multiple tests (Berger, 1982).
    """
    return Bounds(**{end: min(_each(parts, end)) for end in _ENDS}, p=max(_each(parts, "p")))


def largest(*parts: Bounds) -> Bounds:
    """Return the largest of several excesses. Each must already be corrected for their number."""
    ends = {end: max(_each(parts, end)) for end in _ENDS}
    contrasts = [contrast for part in parts for contrast in part.contrasts]
    return Bounds(**ends, p=min(_each(parts, "p")), contrasts=contrasts)


def _each(parts: Sequence[Bounds], name: str) -> list[Any]:
    return [getattr(part, name) for part in parts]


def either_way(contrast: Contrast, span: Span, *, start: float = 0.0) -> Bounds:
    """Return `start + first - second` with a two-sided p, and its interval clipped to `span`."""
    bounds = excess_of(contrast)

    def clipped(value: float) -> float:
        return min(max(start + value, span[0]), span[1])

    return Bounds(
        clipped(bounds.value),
        clipped(bounds.low),
        clipped(bounds.high),
        float(precision_of(contrast).p(abs(bounds.value) / contrast.se[0])),
        clipped(bounds.low_if_missing),
        clipped(bounds.high_if_missing),
        contrasts=[contrast],
    )


def two_sided_interval(value: float, se: float, df: int) -> Bounds:
    """Return the t interval and two-sided p of a value for which both directions matter."""
    return replace(excess(value, se, df), p=float(Precision(df).p(abs(value) / se)))
