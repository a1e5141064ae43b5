"""Lay continuations out as a prefix tree, so that each shared token is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from askew.models.local.prompts import Continuation, Tokens
from askew.models.options import shared_length

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class PrefixTree:
    """Nodes in depth-first order: node j is an ancestor of node i when j <= i < ends[j]."""

    tokens: Ints
    depths: Ints
    ends: Ints
    reads: Ints
    """Rows of (node, token predicted there, continuation that it counts for), ordered by node."""


def build_tree(continuations: Sequence[Continuation]) -> PrefixTree:
    tokens: list[int] = []
    depths: list[int] = []
    ends: list[int] = []
    reads: list[tuple[int, int, int]] = []
    path: list[int] = []
    previous: Tokens = ()

    def close_below(depth: int) -> None:
        for node in path[depth:]:
            ends[node] = len(tokens)
        del path[depth:]

    # A continuation's last token is only predicted, so it needs no node.
    fed = [continuation.tokens[:-1] for continuation in continuations]
    for index in sorted(range(len(fed)), key=fed.__getitem__):
        close_below(shared_length(previous, fed[index]))
        for token in fed[index][len(path) :]:
            depths.append(len(path))
            path.append(len(tokens))
            tokens.append(token)
            ends.append(0)
        whole, start = continuations[index]
        reads += [(path[at - 1], whole[at], index) for at in range(start, len(whole))]
        previous = fed[index]
    close_below(0)

    def array(values: Sequence[object]) -> Ints:
        return np.array(values, dtype=np.int64)

    return PrefixTree(
        array(tokens), array(depths), array(ends), array(sorted(reads)).reshape(-1, 3)
    )
