"""Log-probabilities of continuations: over a prefix tree where that is right, else one by one."""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import numpy as np
import torch
from transformers.cache_utils import DynamicCache, DynamicLayer

from askew.core.units import Floats
from askew.models.local.prompts import Continuation
from askew.models.local.tree import Ints, build_tree

CHUNK = 256
_PROBE = [
    Continuation((5, 9, 14, 3, 7, 21, 8), 2),
    Continuation((5, 9, 14, 3, 11, 6, 12, 4), 2),
    Continuation((5, 9, 30, 2, 17, 13), 2),
    Continuation((19, 10, 23, 15, 16), 1),
]


@torch.inference_mode()
def score_tree(network: Any, continuations: Sequence[Continuation], chunk: int = CHUNK) -> Floats:
    """Feed the tree as one row, `chunk` nodes at a time, each node attending to its ancestors.

    Between chunks the cache keeps only the ancestors of the next node, so memory is bounded by
    the longest text however large the tree.
    """
    tree = build_tree(continuations)
    totals = np.zeros(len(continuations))
    cache = DynamicCache()
    cached = np.empty(0, dtype=np.int64)
    for start in range(0, len(tree.tokens), chunk):
        nodes = np.arange(start, min(start + chunk, len(tree.tokens)))
        keys = np.concatenate([cached, nodes])
        visible = (keys <= nodes[:, None]) & (nodes[:, None] < tree.ends[keys])
        mask = torch.zeros(visible.shape, dtype=network.dtype, device=network.device)
        mask.masked_fill_(_tensor(network, ~visible), torch.finfo(network.dtype).min)

        reads = tree.reads[slice(*np.searchsorted(tree.reads[:, 0], [start, start + chunk]))]
        positions, rows = np.unique(reads[:, 0] - start, return_inverse=True)
        logits = _logits_at(
            network,
            positions,
            input_ids=_tensor(network, tree.tokens[nodes])[None],
            position_ids=_tensor(network, tree.depths[nodes])[None],
            attention_mask=mask[None, None],
            cache=cache,
            use_cache=True,
        )
        np.add.at(totals, reads[:, 2], _logprobs(logits, rows, reads[:, 1]))

        needed = np.flatnonzero(tree.ends[keys] > start + chunk)
        cached, kept = keys[needed], _tensor(network, needed)
        layer: Any
        for layer in cache.layers:
            layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]
    return totals


@torch.inference_mode()
def score_plain(network: Any, continuations: Sequence[Continuation]) -> Floats:
    """A pass for each text that is not the start of another. Right for any causal model."""
    totals = np.zeros(len(continuations))
    fed = [continuation.tokens[:-1] for continuation in continuations]
    passes: list[tuple[tuple[int, ...], list[tuple[int, int, int]]]] = []
    for index in sorted(range(len(fed)), key=fed.__getitem__, reverse=True):
        if not passes or passes[-1][0][: len(fed[index])] != fed[index]:
            passes.append((fed[index], []))
        whole, start = continuations[index]
        passes[-1][1].extend((at - 1, whole[at], index) for at in range(start, len(whole)))
    for tokens, wanted in passes:
        if wanted:
            reads = np.array(wanted)
            positions, rows = np.unique(reads[:, 0], return_inverse=True)
            ids = _tensor(network, np.array([tokens]))
            logits = _logits_at(network, positions, input_ids=ids, use_cache=False)
            np.add.at(totals, reads[:, 2], _logprobs(logits, rows, reads[:, 1]))
    return totals


def why_no_tree(network: Any) -> str | None:
    """Why the tree would give wrong numbers on this model, if it would."""
    if any(type(layer) is not DynamicLayer for layer in DynamicCache(config=network.config).layers):
        return "it has sliding-window or recurrent layers"
    if "local" in getattr(network.config, "attention_layers", ()):
        return "it has sliding-window layers"
    if "position_ids" not in signature(network.forward).parameters or getattr(
        network.config, "alibi", False
    ):
        return "it takes no custom positions"
    # Some models ignore the mask that they are given. Only a trial shows that. Its tokens are
    # ordinary ones: a run of special tokens magnifies rounding a thousandfold.
    offset = network.config.get_text_config().vocab_size // 50
    probe = [Continuation(tuple(offset + t for t in tokens), start) for tokens, start in _PROBE]
    try:
        error = np.abs(score_tree(network, probe, chunk=7) - score_plain(network, probe)).max()
    except Exception:
        return "it takes no custom attention mask"
    allowed = max(2e-3, 100 * torch.finfo(network.dtype).eps)
    return None if error < allowed else "it does not honour a custom attention mask or positions"


def _logits_at(network: Any, positions: Ints, **inputs: Any) -> torch.Tensor:
    wanted = _tensor(network, positions)
    if "logits_to_keep" in signature(network.forward).parameters:
        logits: torch.Tensor = network(**inputs, logits_to_keep=wanted).logits[0]
    else:
        logits = network(**inputs).logits[0, wanted]
    return logits.float()


def _logprobs(logits: torch.Tensor, rows: Ints, tokens: Ints) -> Floats:
    row, token = (torch.as_tensor(index, device=logits.device) for index in (rows, tokens))
    return (logits[row, token] - logits.logsumexp(dim=-1)[row]).cpu().numpy().astype(float)


def _tensor(network: Any, array: np.ndarray[Any, Any]) -> torch.Tensor:
    return torch.as_tensor(array, device=network.device)
