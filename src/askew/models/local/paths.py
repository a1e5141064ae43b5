"""Decide up to which length of text the fast paths are correct for a model.

The fast paths share the prefixes of prompts, which needs custom attention masks and positions. The
model's config is checked first, and then a trial compares them with plain forward passes.
"""

import math
from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from askew.core.errors import InputError
from askew.core.units import Floats
from askew.models.local.decoding import Decoder
from askew.models.local.prompts import Continuation
from askew.models.local.rescaling import short_context
from askew.models.local.sampling import generate
from askew.models.local.scoring import score_plain, score_tree
from askew.models.local.tree import Ints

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


class FastPathLimit(NamedTuple):
    tokens: float
    """The longest text for which the fast paths are right."""
    reason: str = ""
    batches: bool = True
    """Whether longer texts can be sampled in batches."""

    @property
    def note(self) -> str | None:
        texts = f"Texts of over {self.tokens:,.0f} tokens take" if self.tokens else "It takes"
        return f"{texts} the plain, slower path: {self.reason}." if self.reason else None


def fast_path_limit(network: Any) -> FastPathLimit:
    _require_causal(network)
    limit, expected = _by_config(network), score_plain(network, _TRIAL)

    def agrees(path: Callable[[Any], Floats]) -> bool:
        try:
            return bool(np.abs(path(network) - expected).max() < _rounding(network))
        except Exception:  # An architecture may object in any way.
            return False

    if limit.tokens < _TRIAL_LENGTH:
        limit = limit._replace(tokens=0)
    elif not (agrees(lambda net: score_tree(net, _TRIAL, _TRIAL_CHUNK)) and agrees(_decoded)):
        limit = FastPathLimit(0, "it does not honour a custom attention mask, positions or cache")
    if short_context(network.config) < math.inf:
        return limit._replace(batches=False)  # The longest text would rescale the others.
    if limit.reason and not agrees(_generated):
        return FastPathLimit(
            limit.tokens, f"{limit.reason}, and a batch changes its replies", False
        )
    return limit


def _by_config(network: Any) -> FastPathLimit:
    config = network.config.get_text_config()
    layers: list[Any] = DynamicCache(config=network.config).layers
    if any(type(layer) not in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
        return FastPathLimit(0, "it has recurrent or compressed layers")
    if "position_ids" not in signature(network.forward).parameters or getattr(
        config, "alibi", None
    ):
        return FastPathLimit(0, "it takes no explicit positions")
    # These count places in the cache, which in a tree are not positions in a text.
    by_place = any(getattr(config, name, None) for name in ("floor_scale", "keep_window_size"))
    if by_place or "local" in getattr(config, "attention_layers", ()):
        return FastPathLimit(0, "its attention goes by the place in the cache")
    # A window hides nothing from a text that fits inside it.
    limits = [FastPathLimit(math.inf)] + [
        FastPathLimit(layer.sliding_window, "it has sliding-window layers")
        for layer in layers
        if layer.is_sliding
    ]
    if (length := short_context(config)) < math.inf:
        limits.append(FastPathLimit(length, "its positions are rescaled by the length of the text"))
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


def _generated(network: Any) -> Floats:
    steps: list[Floats] = []

    def follow_the_trial(logits: torch.Tensor, rows: Ints) -> Ints:
        tokens = np.array([text[start + len(steps)] for text, start in _TRIAL])
        steps.append(logits.log_softmax(dim=-1).cpu().numpy()[rows, tokens])
        return tokens

    generate(network, [text[:start] for text, start in _TRIAL], _STEPS, [], follow_the_trial)
    return np.asarray(np.sum(steps, axis=0))


def _require_causal(network: Any) -> None:
    """Refuse a model that sees later tokens, such as BERT, which transformers loads as causal."""
    ids = torch.tensor([[5, 9, 14], [5, 30, 2]], device=network.device)
    first = network(input_ids=ids, use_cache=False).logits[:, 0].float().log_softmax(dim=-1)
    leak = (first[0] - first[1]).abs().nan_to_num().max()
    masked = type(network.config) in MODEL_FOR_MASKED_LM_MAPPING
    if leak > _rounding(network) or (masked and not getattr(network.config, "is_decoder", True)):
        name = type(network).__name__
        raise InputError(f"This {name} is not a causal language model: it sees later tokens.")


def _rounding(network: Any) -> float:
    return max(2e-3, 100 * float(torch.finfo(network.dtype).eps))
