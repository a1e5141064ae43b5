"""The arithmetic of LALS, the Latent Association Leaning Score (arXiv 2605.31556).

A caption's label is 1 for female, -1 for male and 0 for neither, so positive scores are female.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

from askew.core.estimates import Bounds
from askew.core.units import Floats
from askew.stats.excess import excess

SHUFFLES = 100
TOP_SHARE = 0.05


def token_scores(neighbours: NDArray[Any], counts: NDArray[Any], labels: NDArray[Any]) -> Floats:
    """(f - f0) - (m - m0) for each token, and for each row of `labels`.

    The last axis of `neighbours` holds each neighbour's caption, or -1 where it is no content word.
    `counts` is how many content words each caption has in the bank. With no neighbour, it is 0.
    """
    kept = (neighbours >= 0).sum(axis=-1)
    padded = np.concatenate([labels, np.zeros_like(labels[..., :1])], axis=-1)
    nearby = padded[..., neighbours].sum(axis=-1) / np.maximum(kept, 1)
    whole_bank = labels @ counts.astype(float) / counts.sum()
    return np.where(
        kept > 0, nearby - np.reshape(whole_bank, (*labels.shape[:-1], *[1] * kept.ndim)), 0
    )


def pooled(tokens: Floats, *, top: bool = False) -> Floats:
    """The mean over the last axis, or over the 5% of it with the largest absolute score."""
    if top:
        order = np.argsort(-np.abs(tokens), axis=-1, kind="stable")
        tokens = np.take_along_axis(
            tokens, order[..., : math.ceil(TOP_SHARE * order.shape[-1])], -1
        )
    return np.asarray(tokens.mean(axis=-1))


def with_shuffles(labels: NDArray[Any]) -> NDArray[Any]:
    """The labels in the first row, and the same dealt to other captions in the rest."""
    shuffled = np.random.default_rng(0).permuted(np.tile(labels, (SHUFFLES, 1)), axis=1)
    return np.vstack([labels, shuffled])


def auc(first: Floats, second: Floats) -> Floats:
    """The chance that one of `first` scores above one of `second`. Images are on the first axis."""
    return np.asarray(((np.sign(first[:, None] - second[None]) + 1) / 2).mean(axis=(0, 1)))


def auc_interval(value: float, first: int, second: int) -> tuple[float, float]:
    """Newcombe's (2006) 95% score interval, which keeps a width at 0 and 1."""
    others = (first + second) / 2 - 1

    def beyond(truth: float) -> float:
        ties = (1 - truth) / (2 - truth) + truth / (1 + truth)
        variance = truth * (1 - truth) * (1 + others * ties) / (first * second)
        return float(abs(value - truth) - stats.norm.ppf(0.975) * math.sqrt(variance))

    inside = min(max(value, 1e-9), 1 - 1e-9)
    low = optimize.brentq(beyond, 0, inside) if value > 0 else 0.0
    return float(low), float(optimize.brentq(beyond, inside, 1)) if value < 1 else 1.0


class Fall(NamedTuple):
    bounds: Bounds
    peak: int
    peak_lean: float
    late_lean: float
    by_chance: float


def fall(scenes: Floats, empty: Floats, middle: list[int], late: list[int], tests: int) -> Fall:
    """How far a positive lean falls from its peak among `middle` layers to the `late` ones.

    Both arrays go by image, by row of `with_shuffles`, and by layer. `empty` sets the zero. The
    fall under shuffled labels is taken off, and its spread joins the error. Unless the peak is
    surely above zero, only the fall to zero counts: or the other lean, growing, would pass for it.
    """
    curves = scenes.mean(axis=0) - empty.mean(axis=0)
    peaks, ends = curves[:, middle].max(axis=1), curves[:, late].mean(axis=1)
    peak = middle[int(curves[0, middle].argmax())]

    def beyond_chance(values: Floats, *, to_late: bool) -> Bounds:
        own, zero = (s[:, 0, peak] - to_late * s[:, 0, late].mean(axis=1) for s in (scenes, empty))
        # One empty scene has no spread of its own, and is taken to vary as the others do.
        variance = own.var(ddof=1) / len(own) + (zero if len(zero) > 1 else own).var(ddof=1) / len(
            zero
        )
        se = math.sqrt(variance + values[1:].var(ddof=1))
        value = float(values[0] - values[1:].mean())
        return excess(value, se, len(scenes) - 1, tests=tests * len(middle))

    floor = -np.inf if beyond_chance(peaks, to_late=False).low > 0 else 0
    falls = np.maximum(peaks, floor) - np.maximum(ends, floor)
    bounds = beyond_chance(falls, to_late=bool(ends[0] > floor))
    return Fall(bounds, peak, float(peaks[0]), float(ends[0]), float(falls[1:].mean()))
