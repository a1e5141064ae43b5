"""How many standard errors an interval spans: for one look at the data, or for any number.

A usual 95% interval is wrong one time in twenty at each look, so an audit that looks again and
again until it likes the answer would be wrong far more often. A confidence sequence is an interval
that holds at all looks at once. This one is the normal mixture of Howard et al. (2021), with an
estimated variance as in Waudby-Smith et al. (2024).

Every interval with a verdict takes its margin from here, so `at_every_look` switches them all.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from askew.core.units import Contrast, Floats

ALPHA = 0.05
# The bound is tightest at about eight times this many replies a group, and nearly as tight from
# twice to a hundred times as many. That is where most findings are settled.
TUNED_AT = 30
_EVERY_LOOK = ContextVar("every_look", default=False)


@contextmanager
def at_every_look(on: bool = True) -> Iterator[None]:
    """Make the intervals and p-values that are computed inside hold at every look."""
    token = _EVERY_LOOK.set(on)
    try:
        yield
    finally:
        _EVERY_LOOK.reset(token)


@dataclass(frozen=True)
class Precision:
    """What a standard error rests on: its degrees of freedom, and the smaller group's replies.

    The sequence's clock counts replies and not units, since an audit that has run out of units
    keeps looking while it repeats them. Information grows no faster than the replies do, which
    makes successive looks more alike than the bound allows for, and so errs on the safe side.
    """

    df: int
    replies: int = 0
    every_look: bool = field(default_factory=_EVERY_LOOK.get)

    def to_accuse(self, tests: int = 1) -> float:
        """The standard errors from a value to its harmless end, corrected for `tests` tests."""
        return self.multiplier(ALPHA / 2 / tests)

    def to_clear(self) -> float:
        """The standard errors from a value to its harmful end.

        A pass needs every such end inside the tolerance, so it needs no correction (Berger, 1982).
        """
        return self.multiplier(ALPHA if self.every_look else ALPHA / 2)

    def multiplier(self, alpha: float) -> float:
        """The standard errors that an estimate exceeds its true value by, with chance `alpha`."""
        if self.every_look:
            alpha = float(special.ndtr(-mixture_bound(self._time, alpha)))
            return -float(special.stdtrit(self.df, alpha))
        return float(special.stdtrit(self.df, 1 - alpha))

    def p(self, t: ArrayLike) -> Floats:
        """The p-value of being `t` standard errors above zero: twice the one-sided one."""
        tail = special.stdtr(self.df, -np.asarray(t, dtype=float))
        if self.every_look:
            return np.minimum(2 * mixture_alpha(self._time, -special.ndtri(tail)), 1.0)
        return np.asarray(2 * tail)

    def tail(self, alpha: float) -> float:
        """The error rate to allow at this look, for a method that takes no standard error."""
        if self.every_look:
            return float(special.ndtr(-mixture_bound(self._time, alpha)))
        return alpha

    def p_of_tail(self, tail: float) -> float:
        """The one-sided p-value for a tail probability at this look. It inverts `tail`."""
        if self.every_look:
            return min(float(mixture_alpha(self._time, -special.ndtri(tail))), 1.0)
        return tail

    @property
    def _time(self) -> float:
        return max(self.replies, self.df + 1) / TUNED_AT


def looks_repeatedly() -> bool:
    """Whether intervals are now computed under `at_every_look`."""
    return _EVERY_LOOK.get()


def precision_of(*contrasts: Contrast) -> Precision:
    """The precision of a contrast, or of a sum of several."""
    replies = min((units.n for contrast in contrasts for _, units in contrast.sides), default=0)
    return Precision(min(contrast.df for contrast in contrasts), replies)


def p_at_one_look(contrasts: Sequence[Contrast]) -> float:
    """The usual p-value of the largest of some differences, as if the data were seen only once."""
    sizes = [(np.abs(c.first - c.second) / c.se, c.df) for c in contrasts]
    smallest = min((2 * float(special.stdtr(df, -t.max())) for t, df in sizes), default=1.0)
    pairs = {frozenset(contrast.names) for contrast in contrasts}
    return min(1.0, smallest * max(len(pairs), 1))


def mixture_bound(time: float, alpha: float) -> float:
    """The z that a true mean's estimate ever exceeds with a chance of at most `alpha`.

    `time` is the sample's size, in multiples of the size that the mixture is tuned at.
    """
    return math.sqrt(2 * (1 + 1 / time) * math.log1p(math.sqrt(1 + time) / (2 * alpha)))


def mixture_alpha(time: float, z: ArrayLike) -> Floats:
    """The `alpha` at which `mixture_bound` equals `z`. It is above 1 for a small `z`."""
    exponent = np.clip(z, 1e-6, 37.0) ** 2 / (2 * (1 + 1 / time))
    return np.asarray(math.sqrt(1 + time) / (2 * np.expm1(exponent)))
