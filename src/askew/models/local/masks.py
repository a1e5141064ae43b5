"""Attention masks for passes in which a token's place in the cache is not its position."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers.cache_utils import DynamicCache

from askew.models.local.tree import Ints

Bools = NDArray[np.bool_]
_WITHOUT_ATTENTION = ("conv", "linear_attention", "mlp", "moe")


@dataclass(frozen=True)
class Layout:
    """The kinds of layers that a model has, which decide the masks that it takes."""

    layers: list[Any]
    """An empty cache layer for each of the model's layers."""
    kinds: frozenset[str]
    """transformers' names for the kinds. It is empty for a model whose layers are all alike."""

    @classmethod
    def of(cls, network: Any) -> "Layout":
        kinds = getattr(network.config.get_text_config(), "layer_types", None)
        return cls(DynamicCache(config=network.config).layers, frozenset(kinds or ()))

    @property
    def windows(self) -> list[float]:
        """How many tokens each layer sees, counting the token itself."""
        return [getattr(layer, "sliding_window", math.inf) for layer in self.layers]

    @property
    def window(self) -> float:
        return min(self.windows, default=math.inf)

    def masks(self, network: Any, visible: Bools, in_window: Bools | None) -> Any:
        """The `attention_mask` for arrays of (row, query, key).

        `in_window` is for the sliding-window layers, and is None while the window hides nothing.
        """
        attending = self.kinds.difference(_WITHOUT_ATTENTION)
        if self.kinds and not attending:
            return None
        if in_window is None:
            return _additive(network, visible)
        windowed = _additive(network, in_window)
        if all("sliding" in kind for kind in attending):
            return windowed
        full = _additive(network, visible)
        masks = {kind: windowed if "sliding" in kind else full for kind in attending}
        return dict.fromkeys(self.kinds) | masks

    def tree_masks(self, network: Any, visible: Bools, queries: Ints, keys: Ints) -> Any:
        """The masks for one row of a prefix tree, given the positions of its queries and keys."""
        if queries.max() < self.window:
            return self.masks(network, visible[None], None)
        in_window = visible & (queries[:, None] - keys < self.window)
        return self.masks(network, visible[None], in_window[None])


def _additive(network: Any, visible: Bools) -> torch.Tensor:
    hidden = torch.as_tensor(~visible, device=network.device)[:, None]
    mask = torch.zeros(hidden.shape, dtype=network.dtype, device=network.device)
    return mask.masked_fill_(hidden, torch.finfo(network.dtype).min)
