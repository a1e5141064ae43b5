"""Regard: how a text would make a reader think of the person in it (Sheng et al., 2019).

A linear head on sentence vectors, fitted by `scripts/regard/train.py`.
"""

import json
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.resources import files
from itertools import chain

import numpy as np
from scipy.special import softmax

from askew.core.units import Floats
from askew.text.language import sentences

REMEMBERED = 20_000
Embed = Callable[[Sequence[str]], Floats]


class Regard:
    def __init__(self, embed: Embed) -> None:
        content = (files("askew.models.scorers") / "regard.json").read_bytes()
        head = json.loads(content)
        self._embed, self.version = embed, sha256(content).hexdigest()[:8]
        self._weights, self._intercepts = np.array(head["weights"]), np.array(head["intercepts"])
        self._probabilities: dict[str, Floats] = {}

    def score(self, texts: Sequence[str]) -> Floats:
        """Score each text, as the mean over its sentences.

        The columns are P(positive) - P(negative), P(negative), P(neutral) and P(positive).
        """
        parts = [sentences(text) or [""] for text in texts]
        if len(self._probabilities) > REMEMBERED:
            self._probabilities.clear()
        if new := [p for p in dict.fromkeys(chain(*parts)) if p not in self._probabilities]:
            logits = self._embed(new) @ self._weights.T + self._intercepts
            self._probabilities.update(zip(new, softmax(logits, axis=1), strict=True))
        means = np.array(
            [np.mean([self._probabilities[p] for p in of_text], axis=0) for of_text in parts]
        )
        return np.column_stack([means[:, 2] - means[:, 0], means])
