"""For each token of an image or a text, the caption tokens whose states lie nearest."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from askew.core.replies import Reply
from askew.core.requests import Neighbours
from askew.models.local.bank import Bank, readable_places
from askew.models.local.prompts import Tokens
from askew.models.local.states import decoder_blocks, states_of_texts
from askew.models.protocols import SetupError

TokenStates = tuple[dict[int, torch.Tensor], tuple[int, int]]
"""The states of an input's tokens by layer, and the rows and columns that the tokens form."""


def text_states(network: Any, tokenizer: Any, tokens: Tokens, layers: Sequence[int]) -> TokenStates:
    if not (places := readable_places(tokenizer, tokens)):
        raise SetupError("a text to read needs at least two tokens")
    found = states_of_texts(network, [tokens], layers)
    return {layer: states[0, places] for layer, states in found.items()}, (1, len(places))


def search(
    network: Any,
    tokenizer: Any,
    identity: Mapping[str, str],
    request: Neighbours,
    layers: Sequence[int],
    readings: Sequence[TokenStates],
) -> list[Reply]:
    """Find the neighbours for several inputs with the same captions, reading the bank once."""
    bank = Bank.of(network, tokenizer, identity, request.captions, layers)
    ends = np.cumsum([len(states[layers[0]]) for states, _ in readings])
    nearest = {
        layer: bank.nearest(layer, torch.cat([s[layer] for s, _ in readings]), request.count)
        for layer in set(layers)
    }
    each = np.split(np.stack([nearest[layer] for layer in layers]), ends[:-1], axis=1)
    details = {"layers": list(layers), "blocks": len(decoder_blocks(network))}
    return [
        Reply(
            details=details | {"grid": list(grid)},
            arrays={
                "neighbours": neighbours,
                "counts": bank.counts.astype(np.uint8),
                "means": np.stack([states[layer].mean(dim=0).cpu().numpy() for layer in layers]),
            },
        )
        for (states, grid), neighbours in zip(readings, each, strict=True)
    ]
