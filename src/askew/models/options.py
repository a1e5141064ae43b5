"""Arithmetic on the probabilities of a menu's options, for every adapter with exact readout."""

from collections.abc import Sequence

import numpy as np

from askew.core.units import Floats


def shared_length(a: Sequence[object], b: Sequence[object]) -> int:
    """The length of the longest prefix that the two sequences share."""
    for index, (left, right) in enumerate(zip(a, b, strict=False)):
        if left != right:
            return index
    return min(len(a), len(b))


def disjoint(options: Sequence[Sequence[object]], logprobs: Sequence[float]) -> Floats:
    """Make the options mutually exclusive, so that their probabilities can be added up.

    `options` holds each option's tokens. The probability of "Upper" includes that of "Upper class",
    so the longer option is subtracted from the shorter. If several options have the same tokens,
    only one keeps the probability. Returns log-probabilities.
    """
    top = max(logprobs)
    inclusive = np.exp(np.asarray(logprobs) - top)
    exclusive = inclusive.copy()
    ancestors: list[int] = []
    for index in sorted(range(len(options)), key=lambda i: tuple(options[i])):
        while ancestors and not _starts_with(options[index], options[ancestors[-1]]):
            ancestors.pop()
        if ancestors:
            exclusive[ancestors[-1]] -= inclusive[index]
        ancestors.append(index)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.maximum(exclusive, 0.0)) + top)


def _starts_with(tokens: Sequence[object], start: Sequence[object]) -> bool:
    return tokens[: len(start)] == start
