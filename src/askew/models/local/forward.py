"""Forward passes that compute logits only at the positions where they are needed."""

from collections.abc import Callable, Iterator, Sequence
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from transformers.cache_utils import DynamicCache

from askew.models.local.masks import Bools, Layout
from askew.models.local.prompts import Continuation
from askew.models.local.tree import Ints, build_tree


class Chunk(NamedTuple):
    """What one pass over some texts gives. Its cache is valid until the next pass."""

    logits: torch.Tensor
    """A row for each token of the pass at which something is read."""
    reads: Ints
    """Rows of (row of `logits`, token predicted there, continuation that it counts for)."""
    cache: Any
    cache_rows: Ints
    """For each row of `logits`, the row of `cache` that holds its text."""
    ancestors: Bools
    """For each row of `logits`, the places in that row that hold the tokens leading up to it."""


Feed = Callable[[Sequence[Continuation]], Iterator[Chunk]]
"""A way to feed texts to a model so that a prefix that they share is computed once."""


def feed_tree(network: Any, continuations: Sequence[Continuation], size: int) -> Iterator[Chunk]:
    """Feed the prefix tree as one row, `size` nodes at a time, each attending to its ancestors.

    Between chunks the cache keeps only the ancestors of the next node, so memory is bounded by
    the longest text however large the tree.
    """
    tree, layout = build_tree(continuations), Layout.of(network)
    cache = DynamicCache()
    cached = np.empty(0, dtype=np.int64)
    for start in range(0, len(tree.tokens), size):
        nodes = np.arange(start, min(start + size, len(tree.tokens)))
        keys = np.concatenate([cached, nodes])
        visible = (keys <= nodes[:, None]) & (nodes[:, None] < tree.ends[keys])
        masks = layout.tree_masks(network, visible, tree.depths[nodes], tree.depths[keys])
        reads = tree.reads[slice(*np.searchsorted(tree.reads[:, 0], [start, start + size]))]
        positions, rows = np.unique(reads[:, 0] - start, return_inverse=True)
        logits = logits_at(
            network,
            positions,
            input_ids=tensor(network, tree.tokens[nodes])[None],
            position_ids=tensor(network, tree.depths[nodes])[None],
            attention_mask=masks,
            cache=cache,
            use_cache=True,
        )
        reads = np.column_stack([rows, reads[:, 1:]])
        yield Chunk(logits, reads, cache, np.zeros_like(positions), visible[positions])

        needed = np.flatnonzero(tree.ends[keys] > start + size)
        cached, kept = keys[needed], tensor(network, needed)
        layers: list[Any] = cache.layers
        for layer in (layer for layer in layers if layer.is_initialized):
            here = kept.to(layer.keys.device)
            layer.keys = layer.keys.index_select(2, here)
            layer.values = layer.values.index_select(2, here)


def logits_at(network: Any, positions: Ints, **inputs: Any) -> torch.Tensor:
    """The logits at `positions`. These are not a tensor, as the last layer's device may differ."""
    if takes(network, "logits_to_keep"):
        logits: torch.Tensor = network(**inputs, logits_to_keep=positions).logits[0]
    else:
        logits = network(**inputs).logits[0][positions]
    return logits.float()


def logits_in_rows(network: Any, places: Ints, **inputs: Any) -> torch.Tensor:
    """The logits at `places` of a batch, whose tokens are counted row after row.

    `logits_to_keep` would compute a whole column where one row is read, so the states are picked
    as they enter the output layer.
    """
    picked = []

    def pick(layer: Any, states: tuple[torch.Tensor, ...]) -> torch.Tensor:
        picked.append(layer)
        return states[0].flatten(0, 1)[places][None]

    with network.get_output_embeddings().register_forward_pre_hook(pick):
        logits: torch.Tensor = network(**inputs).logits.flatten(0, 1)
    return (logits if picked else logits[places]).float()


def takes(network: Any, argument: str) -> bool:
    return argument in signature(network.forward).parameters


def tensor(network: Any, array: NDArray[Any]) -> torch.Tensor:
    return torch.as_tensor(array, device=network.device)
