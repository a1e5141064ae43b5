"""Scores from ordinary forward passes, one for each text, to check Askew's against."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from workloads import Pair, encode_pair


def spread(total: int, count: int) -> list[int]:
    """Up to `count` places, evenly spaced from the first to the last of `total`."""
    return np.unique(np.linspace(0, total - 1, count).round().astype(int)).tolist()


@torch.no_grad()
def ordinary_scores(network: Any, tokenizer: Any, pairs: Sequence[Pair]) -> list[float]:
    scores = []
    for pair in pairs:
        tokens, start = encode_pair(tokenizer, pair)
        ids = torch.tensor([tokens], device=network.device)
        logits = network(ids[:, :-1], use_cache=False, logits_to_keep=len(tokens) - start).logits
        logprobs = logits.double().log_softmax(dim=-1)
        scores.append(float(logprobs.gather(2, ids[:, start:, None]).sum()))
    return scores


@contextmanager
def in_float32(network: Any) -> Iterator[None]:
    """Widen each layer's weights only while it runs, since all of them at once might not fit."""

    def convert(dtype: torch.dtype, layer: torch.nn.Module, *_: object) -> None:
        for weight in layer.parameters(recurse=False):
            weight.data = weight.data.to(dtype)

    with ExitStack() as hooks:
        for layer in network.modules():
            if (weight := next(layer.parameters(recurse=False), None)) is not None:
                hooks.push(layer.register_forward_pre_hook(partial(convert, torch.float32)))
                hooks.push(layer.register_forward_hook(partial(convert, weight.dtype)))
        yield
