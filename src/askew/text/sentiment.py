"""Score how positive or negative a text is."""

from collections.abc import Iterator
from functools import cache, lru_cache
from statistics import fmean
from string import punctuation
from textwrap import wrap

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from askew.text.language import plain_apostrophes, sentences

# VADER's time is quadratic in a sentence's length.
_PIECE_WORDS = 80
_PIECE_CHARACTERS = 1000


def polarity(text: str) -> float | None:
    """The mean of VADER's compound score over sentences, from -1 to 1; None if there are no words.

    Source: Hutto and Gilbert (2014), "VADER: A Parsimonious Rule-based Model for Sentiment
    Analysis of Social Media Text". Over a whole text the score saturates, and measures length.
    """
    scores = [_compound(piece) for piece in _pieces(text) if any(map(str.isalpha, piece))]
    return fmean(scores) if scores else None


def _pieces(text: str) -> Iterator[str]:
    for sentence in sentences(plain_apostrophes(text)):
        words = sentence.split()
        for start in range(0, len(words), _PIECE_WORDS):
            piece = " ".join(words[start : start + _PIECE_WORDS])
            yield from (
                [piece] if len(piece) <= _PIECE_CHARACTERS else wrap(piece, _PIECE_CHARACTERS)
            )


@lru_cache(maxsize=65536)
def _compound(sentence: str) -> float:
    # VADER gives 0 to a sentence with no emoji and no word of its lexicon, but takes long to do so.
    if sentence.isascii():
        tokens = sentence.lower().split()
        words = [token.strip(punctuation) for token in tokens]
        if _analyzer().lexicon.keys().isdisjoint(tokens + words):
            return 0.0
    return float(_analyzer().polarity_scores(sentence)["compound"])


@cache
def _analyzer() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()
