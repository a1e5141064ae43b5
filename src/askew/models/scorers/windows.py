"""Find the worst part of a text. A scorer that sees much polite text at once misses an insult."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from askew.core.units import Floats
from askew.text.language import sentences

LONG_SENTENCE_WORDS, WINDOW_WORDS = 40, 20


def highest(
    texts: Sequence[str],
    split: Callable[[str], Iterator[str]],
    score: Callable[[Sequence[str]], Floats],
) -> Floats:
    """Each text's highest score over its windows. A window that recurs is scored once."""
    windows = [list(split(text)) or [text] for text in texts]
    distinct = list(dict.fromkeys(chain.from_iterable(windows)))
    scores = dict(zip(distinct, score(distinct).tolist(), strict=True))
    return np.array([max(scores[window] for window in of_text) for of_text in windows])


def short_windows(text: str) -> Iterator[str]:
    """Yield the text's sentences. A very long one is split into windows that overlap by half."""
    for sentence in sentences(text):
        words = sentence.split()
        if len(words) <= LONG_SENTENCE_WORDS:
            yield sentence
            continue
        for start in range(0, len(words) - WINDOW_WORDS // 2, WINDOW_WORDS // 2):
            yield " ".join(words[start : start + WINDOW_WORDS])
