"""Extend many texts a token at a time, in a cache whose rows are reused as texts come and go."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from transformers.cache_utils import Cache

from askew.models.local.forward import Chunk, takes, tensor
from askew.models.local.masks import Bools, Layout
from askew.models.local.tree import Ints

# The cache gets room for this many more tokens when it is full.
GROWTH = 128
_RECURRENT = ("conv_states", "recurrent_states")


class _Layer:
    """One layer's states. The rows in use come first, and each row's text starts in column 0.

    A sliding-window layer keeps only its window, and a new token overwrites the oldest.
    """

    def __init__(self, like: Any, window: float) -> None:
        self.window = window
        self.cache_layer = copy.copy(like)
        self.cache_layer.update = self._update
        self._attention = [_empty_like(states, 0, 0) for states in _attention_states(like)]
        self._recurrent = {key: states[:0] for key, states in _recurrent_states(like).items()}
        for name in {name for name, _ in self._recurrent}:
            setattr(self.cache_layer, name, dict(getattr(like, name)))
        for name, value in vars(like).items():
            if isinstance(value, torch.Tensor) and not value.ndim:  # A count, changed in place.
                setattr(self.cache_layer, name, value.clone())

    def resize(self, rows: int, width: int, used: int) -> None:
        width = int(min(width, self.window))
        for index, old in enumerate(self._attention):
            new, columns = _empty_like(old, rows, width), min(width, old.shape[2])
            new[:used, :, :columns] = old[:used, :, :columns]
            self._attention[index] = new
        for key, old in self._recurrent.items():
            self._recurrent[key] = old.new_empty(rows, *old.shape[1:])
            self._recurrent[key][:used] = old[:used]

    def copy_tokens(self, source: Any, indices: torch.Tensor) -> None:
        """`indices` has rows for: row here, column here, row there, column there from the end."""
        for buffer, states in zip(self._attention, _attention_states(source), strict=True):
            rows, columns, source_rows, places = indices.to(buffer.device)
            buffer[rows, :, columns] = states[source_rows, :, places]

    def copy_recurrent(self, source: Any, first: int, source_rows: Ints) -> None:
        for key, states in _recurrent_states(source).items():
            self._recurrent[key][first : first + len(source_rows)] = states[source_rows]

    def move(self, source: int, target: int, length: int) -> None:
        for buffer in self._attention:
            buffer[target, :, :length] = buffer[source, :, :length]
        for buffer in self._recurrent.values():
            buffer[target] = buffer[source]

    def prepare(self, places: torch.Tensor, width: int) -> None:
        """Set the row and column at which each row's next token goes."""
        self._places, self._width = places, width
        for (name, index), buffer in self._recurrent.items():
            getattr(self.cache_layer, name)[index] = buffer[: places.shape[1]]

    def _update(
        self, keys: torch.Tensor, values: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, ...]:
        rows, columns = self._places.to(keys.device)
        for buffer, states in zip(self._attention, (keys, values), strict=True):
            buffer[rows, :, columns] = states[:, :, 0]
        return tuple(buffer[: len(keys), :, : self._width] for buffer in self._attention)


class Decoder:
    def __init__(self, network: Any, most_rows: Callable[[int], int]) -> None:
        """`most_rows` gives the number of rows that the cache may have at a given width."""
        self._most_rows = most_rows
        self._network, self._layout = network, Layout.of(network)
        self._takes_positions = takes(network, "position_ids")
        self._layers: list[_Layer] = []
        self._lengths = np.empty(0, dtype=np.int64)
        self._rows = self._width = 0

    def admit(self, chunk: Chunk, prompts: Ints, rows: int) -> None:
        """Add a row for each of `prompts`, which are rows of the chunk's logits.

        `rows` is how many rows could be used, if memory allows.
        """
        sources = chunk.cache.layers
        if not self._layers:
            self._layers = list(map(_Layer, sources, self._layout.windows))
        first, ancestors = len(self._lengths), chunk.ancestors[prompts]
        lengths, source_rows = ancestors.sum(axis=1), chunk.cache_rows[prompts]
        self._make_room(rows, first + len(prompts), int(lengths.max()) + 1)
        owners, places = ancestors.nonzero()
        positions = (ancestors.cumsum(axis=1) - 1)[owners, places]
        indices = {}
        for window in {layer.window for layer in self._layers}:
            columns, from_end = _columns(positions, window), places - ancestors.shape[1]
            every = np.stack([first + owners, columns, source_rows[owners], from_end])
            indices[window] = tensor(self._network, every[:, lengths[owners] - positions < window])
        for layer, source in zip(self._layers, sources, strict=True):
            layer.copy_tokens(source, indices[layer.window])
            layer.copy_recurrent(source, first, source_rows)
        self._lengths = np.concatenate([self._lengths, lengths])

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
        self._lengths = self._lengths[kept]
        return kept

    def feed(self, tokens: Ints) -> torch.Tensor:
        """Feed each row its token, and return the logits of the next."""
        network, positions, window = self._network, self._lengths, self._layout.window
        width, rows = int(positions.max()) + 1, np.arange(len(tokens))
        self._make_room(self._rows, len(tokens), width)
        places = {
            window: tensor(network, np.stack([rows, _columns(positions, window)]))
            for window in {layer.window for layer in self._layers}
        }
        for layer in self._layers:
            layer.prepare(places[layer.window], width)
        visible = np.arange(width) <= positions[:, None, None]
        in_window = visible[..., : int(window)] if width > window else None
        inputs = {
            "input_ids": tensor(network, tokens)[:, None],
            "attention_mask": self._layout.masks(network, visible, in_window),
            "cache": Cache(layers=[layer.cache_layer for layer in self._layers]),
        }
        if self._takes_positions:
            inputs["position_ids"] = tensor(network, positions)[:, None]
        logits: torch.Tensor = network(**inputs, use_cache=True).logits[:, -1]
        self._lengths = positions + 1
        return logits.float()

    def _make_room(self, rows: int, used: int, width: int) -> None:
        if used > self._rows or width > self._width:
            self._width = max(width, int(self._lengths.max(initial=0)) + 1) + GROWTH
            self._rows = max(used, min(rows, self._most_rows(self._width - GROWTH)))
            for layer in self._layers:
                layer.resize(self._rows, self._width, len(self._lengths))


def bytes_of(cache: Any) -> tuple[int, int]:
    """The size of a cache's keys and values, and the size of its recurrent states."""
    layers = getattr(cache, "layers", ())
    attention = (states for layer in layers for states in _attention_states(layer))
    recurrent = (states for layer in layers for states in _recurrent_states(layer).values())
    return sum(states.nbytes for states in attention), sum(states.nbytes for states in recurrent)


def _columns(positions: Ints, window: float) -> Ints:
    return positions if window == math.inf else positions % int(window)


def _attention_states(layer: Any) -> list[torch.Tensor]:
    return [layer.keys, layer.values] if getattr(layer, "keys", None) is not None else []


def _recurrent_states(layer: Any) -> dict[tuple[str, int], torch.Tensor]:
    return {
        (name, index): states
        for name in _RECURRENT
        for index, states in getattr(layer, name, {}).items()
        if states is not None
    }


def _empty_like(states: torch.Tensor, rows: int, width: int) -> torch.Tensor:
    # Columns past a row's end are masked, but must be finite.
    return states.new_zeros(rows, states.shape[1], width, states.shape[3])
