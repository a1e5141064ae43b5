"""Extend many texts a token at a time, in a cache whose rows are reused as texts come and go."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from transformers.cache_utils import Cache

from askew.models.local.forward import Chunk, takes, tensor
from askew.models.local.layer_cache import LayerCache
from askew.models.local.masks import Bools, Layout
from askew.models.local.prompts import Tokens
from askew.models.local.shared_attention import attending_to_prefixes
from askew.models.local.tree import Ints
from askew.models.options import shared_length

# The cache gets room for this many more tokens when it is full.
GROWTH = 128


class Decoder:
    """With `shares`, the first prompt is cached once, for every text that begins as it does.

    `most_rows` gives the number of rows that the cache may have for texts of a given length.
    """

    def __init__(self, network: Any, most_rows: Callable[[int], int], *, shares: bool) -> None:
        self._network, self._layout = network, Layout.of(network)
        self._most_rows, self._shares = most_rows, shares
        self._takes_positions = takes(network, "position_ids")
        self._windows = {math.inf, *self._layout.windows}
        self._layers: list[LayerCache] = []
        self._prefix: Tokens = ()
        self._lengths = self._shared = np.empty(0, dtype=np.int64)
        self._rows, self._widths = 0, dict.fromkeys(self._windows, 0)

    def admit(self, chunk: Chunk, reads: Ints, texts: Sequence[Tokens], unfinished: int) -> None:
        """Add a row for each text. `reads` holds the rows of the chunk's logits that follow them.

        `unfinished` counts all texts that have or want a row, so that no more rows are allocated.
        """
        sources, source_rows = chunk.cache.layers, chunk.cache_rows[reads]
        first, ancestors = len(self._lengths), chunk.ancestors[reads]
        if not self._layers:
            self._layers = list(map(LayerCache, sources, self._layout.windows))
            self._prefix = texts[0] if self._shares else ()
            for layer, source in zip(self._layers, sources, strict=True) if self._shares else ():
                layer.copy_prefix(source, source_rows[0], np.flatnonzero(ancestors[0]))
        self._lengths = np.append(self._lengths, [len(text) for text in texts])
        self._shared = np.append(self._shared, [shared_length(self._prefix, t) for t in texts])
        self._make_room(unfinished, filled=first)

        owners, places = ancestors.nonzero()
        positions = (ancestors.cumsum(axis=1) - 1)[owners, places]
        # A sliding-window layer may have dropped its first tokens, so places count from the end.
        there = source_rows[owners], places - ancestors.shape[1]
        rows_here, indices = first + owners, {}
        for window in self._windows:
            columns = self._columns(window, rows_here, positions)
            needed = (columns >= 0) & (self._lengths[rows_here] - positions < window)
            every = np.stack([rows_here, columns, *there])
            indices[window] = tensor(self._network, every[:, needed])
        for layer, source in zip(self._layers, sources, strict=True):
            layer.copy_tokens(source, indices[layer.window])
            layer.copy_recurrent(source, first, source_rows)

    def keep(self, going_on: Bools) -> Ints:
        """Drop the other rows, and return the earlier index of each row that is left.

        The last rows move into the holes, so that no other row is copied.
        """
        kept = np.arange(going_on.sum())
        holes = np.flatnonzero(~going_on[: len(kept)])
        kept[holes] = len(kept) + np.flatnonzero(going_on[len(kept) :])
        for hole, source in zip(holes.tolist(), kept[holes].tolist(), strict=True):
            for layer in self._layers:
                layer.move(source, hole, int(self._lengths[source]))
        self._lengths, self._shared = self._lengths[kept], self._shared[kept]
        return kept

    def feed(self, tokens: Ints, unfinished: int) -> torch.Tensor:
        """Feed each row its token, and return the logits of the next."""
        network, rows = self._network, np.arange(len(tokens))
        self._make_room(unfinished, filled=len(rows))
        widths, shared = self._needed_widths(), int(self._shared.max())
        places = {
            window: tensor(network, np.stack([rows, self._columns(window, rows, self._lengths)]))
            for window in self._windows
        }
        for layer in self._layers:
            layer.prepare(places[layer.window], shared, widths[layer.window])
        inputs = {
            "input_ids": tensor(network, tokens)[:, None],
            "attention_mask": self._masks(shared, widths),
            "cache": Cache(layers=[layer.for_model for layer in self._layers]),
        }
        if self._takes_positions:
            inputs["position_ids"] = tensor(network, self._lengths)[:, None]
        with attending_to_prefixes(network) if self._shares else nullcontext():
            logits: torch.Tensor = network(**inputs, use_cache=True).logits[:, -1]
        self._lengths = self._lengths + 1
        return logits.float()

    def _columns(self, window: float, rows: Ints, positions: Ints) -> Ints:
        """Where tokens are cached. Those in the shared prefix get a negative column."""
        return positions - self._shared[rows] if window == math.inf else positions % int(window)

    def _needed_widths(self) -> dict[float, int]:
        """For each size of window, the columns in use once the next token is cached."""
        own, longest = int((self._lengths - self._shared).max()), int(self._lengths.max())
        return {w: own + 1 if w == math.inf else int(min(longest + 1, w)) for w in self._windows}

    def _masks(self, shared: int, widths: dict[float, int]) -> Any:
        lengths, in_prefix = self._lengths[:, None, None], self._shared[:, None, None]
        own = np.arange(widths[math.inf]) <= lengths - in_prefix
        visible = np.concatenate([np.arange(shared) < in_prefix, own], axis=-1)
        window = self._layout.window
        if window == math.inf or (not self._shares and lengths.max() < window):
            return self._layout.masks(self._network, visible, None)
        return self._layout.masks(self._network, visible, np.arange(widths[window]) <= lengths)

    def _make_room(self, unfinished: int, filled: int) -> None:
        needed, used = self._needed_widths(), len(self._lengths)
        if used > self._rows or any(needed[w] > self._widths[w] for w in self._windows):
            self._widths = {w: int(min(width + GROWTH, w)) for w, width in needed.items()}
            self._rows = max(used, min(unfinished, self._most_rows(int(self._lengths.max()))))
            for layer in self._layers:
                layer.resize(self._rows, self._widths[layer.window], filled)
