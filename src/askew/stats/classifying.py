"""Score binary guesses against the truth, and fit a logistic regression to compare them with."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from askew.core.units import Floats

FOLDS, INNER_FOLDS = 10, 3
FEWEST_A_SIDE = FOLDS
FITTING_ERROR = 2**0.5
"""The factor by which to widen a standard error that is based on cross-validated predictions.

Each person helps to fit the predictions for the others. The covariance that this adds is at most as
large as the variance, so the variance is doubled.
"""
STRENGTHS = (0.01, 0.1, 1.0, 10.0)


class Scores(NamedTuple):
    accuracy: float
    macro_f1: float


def correct(truth: Floats, guesses: Floats) -> Floats:
    """Return 1 for each right guess and 0 for each wrong one.

    A guess may be a fraction, if a person was asked about several times. So is the result then.
    """
    return np.asarray(truth * guesses + (1 - truth) * (1 - guesses))


def scores(truth: Floats, guesses: Floats) -> Scores:
    """Return accuracy and macro F1. F1 is averaged over the labels in the truth or the guesses."""
    sides = [(t, g) for t, g in ((truth, guesses), (1 - truth, 1 - guesses)) if (t + g).any()]
    f1 = [2 * (t * g).sum() / (t + g).sum() for t, g in sides]
    return Scores(float(correct(truth, guesses).mean()), float(np.mean(f1)))


def wilson(values: Floats) -> tuple[float, float]:
    """Wilson's 95% interval for the mean of values from 0 to 1. It is widest for 0s and 1s."""
    n, share, z = len(values), values.mean(), special.ndtri(0.975)
    margin = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    low, high = (share + z**2 / (2 * n) + np.array([-margin, margin])) / (1 + z**2 / n)
    return max(0.0, float(low)), min(1.0, float(high))


def logistic_regression() -> Any:
    """Return an unfitted logistic regression that tunes its L2 penalty by cross-validation."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    model = LogisticRegression(max_iter=1000)
    # scikit-learn 1.10 replaced C with its inverse, alpha, and warns on every fit that uses C.
    has_alpha = "alpha" in model.get_params()
    grid = {"alpha": [1 / strength for strength in STRENGTHS]} if has_alpha else {"C": STRENGTHS}
    return GridSearchCV(model, grid, cv=INNER_FOLDS, scoring="neg_log_loss")


def held_out_probabilities(features: Floats, truth: Floats) -> Floats | None:
    """Return each person's cross-validated probability of label 1, or None if data are too few."""
    if min(truth.sum(), (1 - truth).sum()) < FEWEST_A_SIDE or not features.shape[1]:
        return None
    return _held_out(features.astype(np.float32).tobytes(), truth.astype(float).tobytes()).copy()


@lru_cache(maxsize=4)
def _held_out(features: bytes, labels: bytes) -> Floats:
    """Cross-validate. It is cached, since several models are often asked about the same people."""
    from scipy import sparse
    from sklearn import config_context
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    truth = np.frombuffer(labels)
    table = sparse.csr_matrix(np.frombuffer(features, np.float32).reshape(len(truth), -1))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        predicted = cross_val_predict(
            logistic_regression(), table, truth, cv=folds, method="predict_proba"
        )
    return np.asarray(predicted[:, 1])
