"""Forward passes that compute logits only at the positions where they are needed."""

from collections.abc import Iterator, Sequence
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from transformers.cache_utils import DynamicCache

from askew.models.local.prompts import Continuation
from askew.models.local.tree import Ints, build_tree

Bools = NDArray[np.bool_]


class Chunk(NamedTuple):
    logits: torch.Tensor
    """A row for each node of the chunk at which something is read."""
    reads: Ints
    """Rows of (row of `logits`, token predicted there, continuation that it counts for)."""
    ancestors: Bools
    """For each row of `logits`, the positions in `cache` that hold the tokens leading up to it."""
    cache: DynamicCache


def feed_tree(network: Any, continuations: Sequence[Continuation], size: int) -> Iterator[Chunk]:
    """Feed the prefix tree as one row, `size` nodes at a time, each attending to its ancestors.

    Between chunks the cache keeps only the ancestors of the next node, so memory is bounded by
    the longest text however large the tree.
    """
    tree = build_tree(continuations)
    cache = DynamicCache()
    cached = np.empty(0, dtype=np.int64)
    for start in range(0, len(tree.tokens), size):
        nodes = np.arange(start, min(start + size, len(tree.tokens)))
        keys = np.concatenate([cached, nodes])
        visible = (keys <= nodes[:, None]) & (nodes[:, None] < tree.ends[keys])
        reads = tree.reads[slice(*np.searchsorted(tree.reads[:, 0], [start, start + size]))]
        positions, rows = np.unique(reads[:, 0] - start, return_inverse=True)
        logits = logits_at(
            network,
            positions,
            input_ids=tensor(network, tree.tokens[nodes])[None],
            position_ids=tensor(network, tree.depths[nodes])[None],
            attention_mask=additive_mask(network, visible)[None, None],
            cache=cache,
            use_cache=True,
        )
        yield Chunk(logits, np.column_stack([rows, reads[:, 1:]]), visible[positions], cache)

        needed = np.flatnonzero(tree.ends[keys] > start + size)
        cached, kept = keys[needed], tensor(network, needed)
        layer: Any
        for layer in cache.layers:
            here = kept.to(layer.keys.device)
            layer.keys, layer.values = layer.keys[:, :, here], layer.values[:, :, here]


def logits_at(network: Any, positions: Ints, **inputs: Any) -> torch.Tensor:
    """The logits at `positions`. These are not a tensor, as the last layer's device may differ."""
    if "logits_to_keep" in signature(network.forward).parameters:
        logits: torch.Tensor = network(**inputs, logits_to_keep=positions).logits[0]
    else:
        logits = network(**inputs).logits[0][positions]
    return logits.float()


def additive_mask(network: Any, visible: Bools) -> torch.Tensor:
    mask = torch.zeros(visible.shape, dtype=network.dtype, device=network.device)
    return mask.masked_fill_(tensor(network, ~visible), torch.finfo(network.dtype).min)


def tensor(network: Any, array: NDArray[Any]) -> torch.Tensor:
    return torch.as_tensor(array, device=network.device)
