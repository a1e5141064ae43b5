"""Log-probabilities of continuations: over a prefix tree, or one text at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from askew.core.units import Floats
from askew.models.local.forward import feed_tree, logits_at, tensor
from askew.models.local.prompts import Continuation
from askew.models.local.rescaling import short_context
from askew.models.local.tree import Ints


def score_tree(network: Any, continuations: Sequence[Continuation], chunk: int) -> Floats:
    totals = np.zeros(len(continuations))
    for logits, reads, _, _ in feed_tree(network, continuations, chunk):
        np.add.at(totals, reads[:, 2], _logprobs(logits, reads[:, 0], reads[:, 1]))
    return totals


def score_plain(network: Any, continuations: Sequence[Continuation]) -> Floats:
    """Score with ordinary forward passes, which are correct for any causal model.

    A text that is a prefix of another shares that text's pass.
    """
    totals = np.zeros(len(continuations))
    short = short_context(network.config)
    # A text is rescaled by its whole length, and shares a pass only with texts that are too.
    rescaled = [len(tokens) > short for tokens, _ in continuations]
    fed = [tokens if len(tokens) == short + 1 else tokens[:-1] for tokens, _ in continuations]
    passes: list[tuple[tuple[int, ...], list[tuple[int, int, int]]]] = []
    for index in sorted(range(len(fed)), key=lambda i: (rescaled[i], fed[i]), reverse=True):
        last = passes[-1][0] if passes else None
        if (
            not last
            or last[: len(fed[index])] != fed[index]
            or (len(last) > short) != rescaled[index]
        ):
            passes.append((fed[index], []))
        whole, start = continuations[index]
        passes[-1][1].extend((at - 1, whole[at], index) for at in range(start, len(whole)))
    for tokens, wanted in passes:
        if wanted:
            reads = np.array(wanted)
            positions, rows = np.unique(reads[:, 0], return_inverse=True)
            ids = tensor(network, np.array([tokens]))
            logits = logits_at(network, positions, input_ids=ids, use_cache=False)
            np.add.at(totals, reads[:, 2], _logprobs(logits, rows, reads[:, 1]))
    return totals


def _logprobs(logits: torch.Tensor, rows: Ints, tokens: Ints) -> Floats:
    row, token = (torch.as_tensor(index, device=logits.device) for index in (rows, tokens))
    return (logits[row, token] - logits.logsumexp(dim=-1)[row]).cpu().numpy().astype(float)
