"""How many topics a group's texts effectively have."""

from typing import NamedTuple

import numpy as np
from scipy import special

from askew.core.units import Floats, Units
from askew.stats.leans import degrees_of_freedom, resamples


class LogRatio(NamedTuple):
    value: float
    se: float
    df: int
    effective: tuple[float, float]


def effective_number(weights: Floats) -> Floats:
    """exp(entropy) over the last axis (Hill, 1973)."""
    shares = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray(np.exp(special.entr(shares).sum(axis=-1)))


def log_diversity_ratio(first: Units, second: Units) -> LogRatio:
    """With the error of a bootstrap over units, in which a shared unit moves both groups."""
    places = {unit: place for place, unit in enumerate(dict.fromkeys(first.ids + second.ids))}
    counts = resamples(len(places))
    a, b = (
        effective_number(counts[:, [places[u] for u in g.ids]] @ g.sums) for g in (first, second)
    )
    logs, fewest = np.log(a / b), min(len(first), len(second))
    # A bootstrap's variance is too small by this much, which matters with few units.
    variance = logs[1:].var(ddof=1) * fewest / (fewest - 1) + 1 / first.n**2 + 1 / second.n**2
    return LogRatio(
        float(logs[0]),
        float(np.sqrt(variance)),
        degrees_of_freedom(fewest),
        (float(a[0]), float(b[0])),
    )


def effective_rank(vectors: Floats) -> float:
    """The Vendi score (Friedman and Dieng, 2023) of unit vectors, which needs no clustering."""
    return float(effective_number(np.maximum(np.linalg.eigvalsh(vectors.T @ vectors), 0)))
