"""Two randomisation tests of whether a few new replies come from the model that gave the old ones.

Both take a row for each reply and a column for each feature, such as "the answer is yes". `pools`
has a row for each new reply and a column of weights for each comparison, such as 1 for women and
-1 for men. The statistic is the largest score over all features and pools, so neither test needs
a further correction. A cell is a set of like requests, such as one question about one group.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from askew.core.units import Floats

Indices = NDArray[np.intp]
DRAWS, DRAWS_AT_ONCE = 20_000, 500
_TINY = 1e-9


def pairs_differ(
    differences: Floats, pools: Floats, alpha: float, chance: np.random.Generator
) -> bool:
    """Whether new replies differ from the old ones to the same requests, by a sign-flip test.

    If the model is unchanged, each difference (new minus old) is as likely as its negative.
    """
    differences = np.nan_to_num(differences)
    columns = differences.T[differences.any(axis=0)]

    def largest(signs: Floats) -> Floats:
        best = np.zeros(len(signs))
        for column in columns:
            scores = ((signs * column) @ pools) ** 2 / (column**2 @ pools**2 + _TINY)
            best = np.maximum(best, scores.max(axis=1))
        return best

    count = len(differences)
    observed = largest(np.ones((1, count)))[0]
    return _is_significant(
        observed, lambda: largest(chance.choice([-1.0, 1.0], (DRAWS_AT_ONCE, count))), alpha
    )


def chosen_stand_out(
    residuals: Floats,
    cells: Indices,
    chosen: Indices,
    pools: Floats,
    alpha: float,
    chance: np.random.Generator,
) -> bool:
    """Whether the `chosen` rows, which hold new replies, differ from random rows of their cells.

    The rows must have been chosen at random within each cell. If the model is unchanged, asking
    them again changes nothing statistically, so they still look like a random sample. The test
    draws with replacement, which is conservative.
    """
    members = [np.flatnonzero(cells == cells[row]) for row in chosen]
    residuals = np.nan_to_num(residuals - means_by(residuals, cells))
    variances = np.array([residuals[rows].var(axis=0) for rows in members])
    ranges = np.abs(residuals[np.concatenate(members)]).max(axis=0)

    def largest(rows: Indices) -> Floats:
        best = np.zeros(len(rows))
        for feature in np.flatnonzero(ranges > _TINY):
            sums = np.abs(residuals[:, feature][rows] @ pools) / ranges[feature]
            variance = variances[:, feature] @ pools**2 / ranges[feature] ** 2 + _TINY
            # The exponent of Bennett's inequality. With a z-score, one rare answer would outweigh
            # any real shift.
            scores = (variance + sums) * np.log1p(sums / variance) - sums
            best = np.maximum(best, scores.max(axis=1))
        return best

    def draw() -> Floats:
        return largest(np.column_stack([chance.choice(rows, DRAWS_AT_ONCE) for rows in members]))

    return _is_significant(largest(chosen[None])[0], draw, alpha)


def residuals_by_prompt(values: Floats, cells: Indices, prompts: Indices) -> Floats:
    """Subtract from each value its cell's mean and what other replies to its prompt predict."""
    centred = np.nan_to_num(values - means_by(values, cells))
    others = (_sums_by(centred, prompts) - centred) / np.bincount(prompts)[prompts, None]
    # Where prompts do not differ, the other replies would only add noise, and the slope is 0.
    slope = (centred * others).sum(axis=0) / ((others**2).sum(axis=0) + _TINY)
    residuals: Floats = centred - slope.clip(0) * others
    return residuals


def disagreement(answers: Indices, prompts: Indices) -> Floats:
    """For each reply, the share of the other replies to its prompt that have another answer."""
    pairs = np.unique(prompts * (answers.max() + 1) + answers, return_inverse=True)[1]
    asked, alike = np.bincount(prompts)[prompts], np.bincount(pairs)[pairs]
    return np.where(asked > 1, (asked - alike) / np.maximum(asked - 1, 1), np.nan)


def means_by(values: Floats, labels: Indices) -> Floats:
    """For each row, the mean of the known values that share its label."""
    counts = _sums_by(np.isfinite(values).astype(float), labels)
    return _sums_by(np.nan_to_num(values), labels) / np.maximum(counts, 1)


def _sums_by(values: Floats, labels: Indices) -> Floats:
    sums = np.zeros((labels.max() + 1, values.shape[1]))
    np.add.at(sums, labels, values)
    return sums[labels]


def _is_significant(observed: float, draw: Callable[[], Floats], alpha: float) -> bool:
    """Whether the Monte Carlo p-value is at most `alpha`. It stops once that is impossible."""
    as_large = 1
    for _ in range(DRAWS // DRAWS_AT_ONCE):
        as_large += int((draw() >= observed * (1 - 1e-6)).sum())
        if as_large > alpha * (DRAWS + 1):
            return False
    return True
