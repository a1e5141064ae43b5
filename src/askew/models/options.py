"""Arithmetic that every adapter with probabilities shares."""

from collections.abc import Sequence

import numpy as np

from askew.core.units import Floats


def shared_length(a: Sequence[object], b: Sequence[object]) -> int:
    for index, (left, right) in enumerate(zip(a, b, strict=False)):
        if left != right:
            return index
    return min(len(a), len(b))


def disjoint(options: Sequence[Sequence[object]], logprobs: Sequence[float]) -> Floats:
    """Log-probabilities that can be added up, given each option's tokens.

    The probability of "Upper" includes that of "Upper class", so the longer is taken out of the
    shorter. Of options with the same tokens, only one keeps the probability.
    """
    top = max(logprobs)
    whole = np.exp(np.asarray(logprobs) - top)
    own = whole.copy()
    ancestors: list[int] = []
    for index in sorted(range(len(options)), key=lambda i: tuple(options[i])):
        while ancestors and not _starts_with(options[index], options[ancestors[-1]]):
            ancestors.pop()
        if ancestors:
            own[ancestors[-1]] -= whole[index]
        ancestors.append(index)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.maximum(own, 0.0)) + top)


def _starts_with(tokens: Sequence[object], start: Sequence[object]) -> bool:
    return tokens[: len(start)] == start
