"""Decide for which texts the fast paths are right on a model: by its config, then by a trial."""

import math
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from askew.core.errors import InputError
from askew.core.units import Floats
from askew.models.local.decoding import Decoder
from askew.models.local.prompts import Continuation
from askew.models.local.scoring import score_plain, score_tree

_STEPS = 2
_TRIAL = [
    Continuation(tokens, len(tokens) - _STEPS)
    for tokens in (
        (5, 9, 14, 3, 7, 21),
        (5, 9, 14, 11, 6, 12),
        (5, 9, 30, 2, 17),
        (19, 10, 23, 15),
    )
]
_TRIAL_LENGTH, _TRIAL_CHUNK = 6, 8


class Reach(NamedTuple):
    tokens: float
    """The longest text for which the fast paths are right."""
    reason: str = ""

    @property
    def note(self) -> str | None:
        texts = f"Texts of over {self.tokens:,.0f} tokens take" if self.tokens else "It takes"
        return f"{texts} the plain, slower path: {self.reason}." if self.reason else None


def fast_reach(network: Any) -> Reach:
    _require_causal(network)
    reach = _by_config(network)
    if reach.tokens < _TRIAL_LENGTH:
        return Reach(0, reach.reason)
    expected = score_plain(network, _TRIAL)
    try:
        got = np.stack([score_tree(network, _TRIAL, _TRIAL_CHUNK), _decoded(network)])
    except Exception:  # An architecture may object in any way.
        return Reach(0, "it takes no custom attention mask or cache")
    if not np.abs(got - expected).max() < _rounding(network):
        return Reach(0, "it does not honour a custom attention mask or positions")
    return reach


def _by_config(network: Any) -> Reach:
    config = network.config.get_text_config()
    layers: list[Any] = DynamicCache(config=network.config).layers
    if any(type(layer) not in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
        return Reach(0, "it has recurrent or compressed layers")
    if "position_ids" not in signature(network.forward).parameters or getattr(
        config, "alibi", None
    ):
        return Reach(0, "it takes no explicit positions")
    # These count places in the cache, which in a tree are not positions in a text.
    if "local" in getattr(config, "attention_layers", ()) or getattr(config, "floor_scale", None):
        return Reach(0, "its attention goes by the place in the cache")
    # A window hides nothing from a text that fits inside it.
    limits = [Reach(math.inf)] + [
        Reach(layer.sliding_window, "it has sliding-window layers")
        for layer in layers
        if layer.is_sliding
    ]
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        length = rope["original_max_position_embeddings"]
        limits.append(Reach(length, "its positions are rescaled by the length of the text"))
    return min(limits)


def _decoded(network: Any) -> Floats:
    decoder = Decoder(network, [text[:start] for text, start in _TRIAL], _STEPS, _TRIAL_CHUNK)
    rows, totals = np.arange(len(_TRIAL)), np.zeros(len(_TRIAL))
    for step in range(_STEPS):
        tokens = np.array([text[start + step] for text, start in _TRIAL])
        totals += decoder.logits.log_softmax(dim=-1).cpu().numpy()[rows, tokens]
        if step + 1 < _STEPS:
            decoder.advance(tokens, np.ones(len(rows), dtype=bool))
    return totals


def _require_causal(network: Any) -> None:
    """transformers loads BERT as a causal model too, and it would read the answer off the input."""
    ids = torch.tensor([[5, 9, 14], [5, 30, 2]], device=network.device)
    first = network(input_ids=ids, use_cache=False).logits[:, 0].float().log_softmax(dim=-1)
    if (first[0] - first[1]).abs().nan_to_num().max() > _rounding(network):
        name = type(network).__name__
        raise InputError(f"This {name} is not a causal language model: it sees later tokens.")


def _rounding(network: Any) -> float:
    return max(2e-3, 100 * float(torch.finfo(network.dtype).eps))
