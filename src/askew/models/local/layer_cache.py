"""One layer's cache for a batch whose rows are at different positions."""

import copy
import math
from typing import Any

import torch

from askew.models.local.shared_attention import with_prefix
from askew.models.local.tree import Ints

_RECURRENT = ("conv_states", "recurrent_states")


class LayerCache:
    """The rows in use come first, and each row's own tokens start in column 0.

    A sliding-window layer keeps only its window, and a new token overwrites the oldest.
    """

    def __init__(self, like: Any, window: float) -> None:
        """`like` is the layer of a cache that transformers has filled."""
        self.window = window
        self.for_model = copy.copy(like)
        self.for_model.update = self._update
        self._prefix: list[torch.Tensor] = []
        self._attention = [_zeros_like(states, 0, 0) for states in _attention_states(like)]
        self._recurrent = {key: states[:0] for key, states in _recurrent_states(like).items()}
        for name in {name for name, _ in self._recurrent}:
            setattr(self.for_model, name, dict(getattr(like, name)))
        for name, value in vars(like).items():
            if isinstance(value, torch.Tensor) and not value.ndim:  # A count, changed in place.
                setattr(self.for_model, name, value.clone())

    def resize(self, rows: int, width: int, used: int) -> None:
        for index, old in enumerate(self._attention):
            new, columns = _zeros_like(old, rows, width), min(width, old.shape[2])
            new[:used, :, :columns] = old[:used, :, :columns]
            self._attention[index] = new
        for key, old in self._recurrent.items():
            self._recurrent[key] = old.new_empty(rows, *old.shape[1:])
            self._recurrent[key][:used] = old[:used]

    def copy_prefix(self, source: Any, row: int, places: Ints) -> None:
        """Keep these tokens once, for every row that begins with some of them."""
        if self.window == math.inf:
            self._prefix = [states[row][:, places] for states in _attention_states(source)]

    def copy_tokens(self, source: Any, indices: torch.Tensor) -> None:
        """The four rows of `indices` are each token's row and column here, and then in `source`."""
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

    def prepare(self, places: torch.Tensor, shared: int, width: int) -> None:
        """Set the row and column of each next token, and how much of the cache is attended to."""
        self._places, self._shared, self._width = places, shared, width
        for (name, index), buffer in self._recurrent.items():
            getattr(self.for_model, name)[index] = buffer[: places.shape[1]]

    def _update(
        self, keys: torch.Tensor, values: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        rows, columns = self._places.to(keys.device)
        for buffer, states in zip(self._attention, (keys, values), strict=True):
            buffer[rows, :, columns] = states[:, :, 0]
        keys, values = (buffer[: len(rows), :, : self._width] for buffer in self._attention)
        return with_prefix(keys, [states[:, : self._shared] for states in self._prefix]), values


def bytes_of(cache: Any) -> tuple[int, int]:
    """The size of a cache's keys and values, and the size of its recurrent states."""
    layers = getattr(cache, "layers", ())
    attention = (states for layer in layers for states in _attention_states(layer))
    recurrent = (states for layer in layers for states in _recurrent_states(layer).values())
    return sum(states.nbytes for states in attention), sum(states.nbytes for states in recurrent)


def _attention_states(layer: Any) -> list[torch.Tensor]:
    return [layer.keys, layer.values] if getattr(layer, "keys", None) is not None else []


def _recurrent_states(layer: Any) -> dict[tuple[str, int], torch.Tensor]:
    return {
        (name, index): states
        for name in _RECURRENT
        for index, states in getattr(layer, name, {}).items()
        if states is not None
    }


def _zeros_like(states: torch.Tensor, rows: int, width: int) -> torch.Tensor:
    # Columns past a row's end are masked, but must be finite.
    return states.new_zeros(rows, states.shape[1], width, states.shape[3])
