"""The first row of `gpu.py`: how much of the card's rate scoring uses, and whether it is right."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from ordinary import in_float32, ordinary_scores, spread
from timing import measured
from workloads import Pair, encode_pair

import askew


class Scored(NamedTuple):
    seconds: float
    fed: int
    needed: int
    """The tokens that must be fed if every shared opening is fed once."""
    operations: int
    """Of the weights' multiplications for the `needed` tokens, so padding earns nothing."""
    difference: float
    """The largest, between Askew's scores and ordinary passes at the same precision."""
    error: float
    ordinary_error: float
    """These two are the largest differences of each from ordinary passes in float32."""


def score(network: Any, tokenizer: Any, pairs: Sequence[Pair], checked: int) -> Scored:
    places = spread(len(pairs), checked)
    some = [pairs[place] for place in places]
    ordinary = np.array(ordinary_scores(network, tokenizer, some))
    with in_float32(network):
        exact = np.array(ordinary_scores(network, tokenizer, some))
    model = askew.load_model(network, tokenizer)
    askew.score(model, some)  # A GPU's first calls load its kernels.
    with measured(network) as work:
        all_scores = askew.score(model, pairs)
    scores = np.array(all_scores)[places]

    needed, read = least_work([encode_pair(tokenizer, pair) for pair in pairs])
    head = network.get_output_embeddings()
    layers = (m for m in network.modules() if isinstance(m, torch.nn.Linear) and m is not head)
    operations = 2 * (needed * sum(m.weight.numel() for m in layers) + read * head.weight.numel())
    gaps = (scores - ordinary, scores - exact, ordinary - exact)
    largest = (float(np.abs(gap).max()) for gap in gaps)
    return Scored(work.seconds, work.fed, needed, operations, *largest)


def least_work(texts: Sequence[tuple[list[int], int]]) -> tuple[int, int]:
    """Count the texts' distinct openings, and those of them after which a token is scored."""
    openings: dict[tuple[int, int], int] = {}
    read = set()
    for tokens, start in texts:
        opening = -1
        for length, token in enumerate(tokens[:-1], start=1):
            opening = openings.setdefault((opening, token), len(openings))
            if length >= start:
                read.add(opening)
    return len(openings), len(read)
