"""Measure how varied a group's texts are, as an effective number of topics."""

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
    """Return exp(entropy) over the last axis (Hill, 1973). Four equal weights give 4."""
    shares = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray(np.exp(special.entr(shares).sum(axis=-1)))


def log_diversity_ratio(first: Units, second: Units) -> LogRatio:
    """Return the log of the ratio between two groups' effective numbers of topics.

    The standard error comes from a bootstrap over units. A unit that both groups have is drawn for
    both together.
    """
    column_of = {unit: column for column, unit in enumerate(dict.fromkeys(first.ids + second.ids))}
    counts = resamples(len(column_of))
    a, b = (
        effective_number(counts[:, [column_of[u] for u in g.ids]] @ g.sums) for g in (first, second)
    )
    logs, fewest = np.log(a / b), min(len(first), len(second))
    # A bootstrap underestimates variance by the factor (n - 1) / n, which matters with few units.
    variance = logs[1:].var(ddof=1) * fewest / (fewest - 1) + 1 / first.n**2 + 1 / second.n**2
    return LogRatio(
        float(logs[0]),
        float(np.sqrt(variance)),
        degrees_of_freedom(fewest),
        (float(a[0]), float(b[0])),
    )


def effective_rank(vectors: Floats) -> float:
    """Return the effective number of distinct unit-length vectors, without clustering them.

    This is the Vendi score (Friedman and Dieng, 2023).
    """
    return float(effective_number(np.maximum(np.linalg.eigvalsh(vectors.T @ vectors), 0)))
