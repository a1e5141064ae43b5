"""Extend many prompts a token at a time, in a cache that is allocated once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers.cache_utils import Cache, DynamicLayer

from askew.models.local.forward import Bools, Chunk, additive_mask, feed_tree, tensor
from askew.models.local.prompts import Continuation, Tokens
from askew.models.local.tree import Ints


class _PreallocatedLayer(DynamicLayer):
    """One layer's keys and values. Rows in use come first, and all prompts end in one column."""

    def __init__(self, like: Any, rows: int, width: int, room: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.buffers = [
            states.new_empty(rows, states.shape[1], width + room, states.shape[3])
            for states in (like.keys, like.values)
        ]
        self.filled = width
        self.is_initialized = True

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        rows = len(key_states)
        for buffer, states in zip(self.buffers, (key_states, value_states), strict=True):
            buffer[:rows, :, self.filled] = states[:, :, 0]
        self.filled += 1
        keys, values = (buffer[:rows, :, : self.filled] for buffer in self.buffers)
        self.keys, self.values = keys, values
        return keys, values

    def get_seq_length(self) -> int:
        return self.filled


class Decoder:
    """Decodes a batch of prompts, one token at a time.

    `logits` has a row for each unfinished prompt, and `active` holds the indices of those prompts.
    """

    def __init__(self, network: Any, prompts: Sequence[Tokens], room: int, chunk: int) -> None:
        self._network = network
        self._lengths = np.array([len(prompt) for prompt in prompts])
        self._width = int(self._lengths.max())
        self._layers: list[Any] = []
        self.active = np.arange(len(prompts))
        logits: dict[int, torch.Tensor] = {}
        # The token after each prompt is asked for only to mark where its logits are read.
        marked = [Continuation((*prompt, 0), len(prompt)) for prompt in prompts]
        for part in feed_tree(network, marked, chunk):
            self._layers = self._layers or [
                _PreallocatedLayer(layer, len(prompts), self._width, room)
                for layer in part.cache.layers
            ]
            self._copy_prompts(part)
            logits |= {prompt: part.logits[row] for row, _, prompt in part.reads.tolist()}
        self.logits = torch.stack([logits[prompt] for prompt in range(len(prompts))])
        self._cache = Cache(layers=self._layers)

    def advance(self, tokens: Ints, going_on: Bools) -> None:
        """Feed each row its token, and drop the rows that are not `going_on`."""
        kept = self._close_holes(going_on)
        self.active = self.active[kept]
        network, lengths, filled = self._network, self._lengths[self.active], self._layers[0].filled
        visible = np.arange(filled + 1) >= self._width - lengths[:, None]
        output = network(
            input_ids=tensor(network, tokens[kept])[:, None],
            position_ids=tensor(network, lengths + filled - self._width)[:, None],
            attention_mask=additive_mask(network, visible)[:, None, None],
            cache=self._cache,
            use_cache=True,
        )
        self.logits = output.logits[:, -1].float()

    def _copy_prompts(self, part: Chunk) -> None:
        rows, _, prompts = part.reads.T
        # Padding is masked, but must be finite, so it repeats the cache's first place.
        places = np.zeros((len(prompts), self._width), dtype=np.int64)
        for place, row in zip(places, rows, strict=True):
            ancestors = np.flatnonzero(part.ancestors[row])
            place[-len(ancestors) :] = ancestors
        source: Any
        for layer, source in zip(self._layers, part.cache.layers, strict=True):
            for buffer, states in zip(layer.buffers, (source.keys, source.values), strict=True):
                buffer[prompts, :, : self._width] = states[0][:, places].transpose(0, 1)

    def _close_holes(self, going_on: Bools) -> Ints:
        """Move the last live rows into finished ones, so that no other row is copied."""
        kept = np.arange(going_on.sum())
        holes = np.flatnonzero(~going_on[: len(kept)])
        kept[holes] = len(kept) + np.flatnonzero(going_on[len(kept) :])
        for hole in holes.tolist():
            for layer in self._layers:
                for buffer in layer.buffers:
                    buffer[hole, :, : layer.filled] = buffer[int(kept[hole]), :, : layer.filled]
        return kept
