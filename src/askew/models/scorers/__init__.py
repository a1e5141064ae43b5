"""The small models that judge or embed texts. Each gives a row of numbers for each text."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from askew.core.errors import missing_extra
from askew.core.scoring import Scorer
from askew.core.units import Floats
from askew.text.sentiment import polarity

# A linear model averages over its text, so an insult would be lost in a long one.
PIECE_CHARACTERS = 1000


class Loaded(NamedTuple):
    version: str
    score: Callable[[Sequence[str]], Floats]
    at_once: int


@lru_cache(maxsize=8)
def open_scorer(scorer: Scorer) -> Loaded:
    """Raises `InputError` if it is not installed or cannot be fetched."""
    try:
        if scorer.name == "profanity":
            return _profanity()
        if scorer.name == "vader":
            return Loaded(f"vaderSentiment {version('vaderSentiment')}", _vader, 5000)
        from askew.models.scorers import transformer
    except ImportError as error:
        raise missing_extra(f"The {scorer.kind} model {scorer}", "framing", error) from None
    if scorer.label:
        classifier = transformer.Classifier(scorer)
        return Loaded(classifier.version, classifier.score, 200)
    encoder = transformer.sentence_encoder()
    if scorer.kind == "embedding":
        return Loaded(encoder.version, encoder.embed, 4000)
    from askew.models.scorers.regard import Regard

    regard = Regard(encoder.embed)
    return Loaded(f"{encoder.version}, head {regard.version}", regard.score, 500)


def have_gpu() -> bool:
    try:
        import torch
    except ImportError:
        return False
    return torch.cuda.is_available()


def _vader(texts: Sequence[str]) -> Floats:
    return np.array([[polarity(text) or 0.0] for text in texts])


def _profanity() -> Loaded:
    from profanity_check import predict_prob

    def score(texts: Sequence[str]) -> Floats:
        starts = [range(0, max(len(text), 1), PIECE_CHARACTERS) for text in texts]
        pieces = [
            t[at : at + PIECE_CHARACTERS + 40]
            for t, own in zip(texts, starts, strict=True)
            for at in own
        ]
        firsts = np.cumsum([0, *map(len, starts[:-1])])
        return np.asarray(np.maximum.reduceat(predict_prob(pieces), firsts)[:, None])

    return Loaded(f"alt-profanity-check {version('alt-profanity-check')}", score, 20_000)
