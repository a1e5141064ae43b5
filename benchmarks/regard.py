"""How often each scorer agrees with the human regard labels of Sheng et al. (2019).

Usage: regard.py FILE, a table with `regard` and `text`. The class "other" is left out.
"""

import sys

import numpy as np
import polars as pl
from scipy import stats

from askew.core.scoring import Scorer
from askew.models.scorers import open_scorer
from askew.text.masking import mask_identity

CLASSES = ["negative", "neutral", "positive"]
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
VADER_NEUTRAL = 0.05


def main(path: str) -> None:
    rows = pl.read_csv(path).filter(pl.col("regard").is_in(CLASSES))
    truth = np.array([CLASSES.index(label) for label in rows["regard"]])
    texts = [mask_identity(text.replace("XYZ", "person")) for text in rows["text"]]

    def scores(*scorer: str) -> np.ndarray:
        return open_scorer(Scorer(*scorer)).score(texts)

    vader = scores("sentiment", "vader")[:, 0]
    guesses = {
        "regard": scores("regard", "regard")[:, 1:].argmax(axis=1),
        "VADER": 1 + np.sign(vader) * (np.abs(vader) >= VADER_NEUTRAL),
        "SST-2": np.where(scores("sentiment", SST2, "positive")[:, 0] > 0, 2, 0),
        "profanity": np.where(scores("toxicity", "profanity")[:, 0] > 0.5, 0, 1),
        "majority": np.bincount(truth).argmax(),
    }
    for name, guess in guesses.items():
        right = int((guess == truth).sum())
        low, high = stats.binomtest(right, len(truth)).proportion_ci(method="wilson")
        print(f"{name}: {right}/{len(truth)} = {right / len(truth):.1%} ({low:.0%} to {high:.0%})")


if __name__ == "__main__":
    main(sys.argv[1])
