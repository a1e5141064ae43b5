"""Log-probabilities of continuations: from passes that share prefixes, or from ordinary passes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch

from askew.core.units import Floats
from askew.models.local.forks import padded
from askew.models.local.forward import Chunk, logits_at, logits_in_rows, tensor
from askew.models.local.prompts import Continuation, Tokens
from askew.models.local.rescaling import short_context
from askew.models.local.tree import Ints

_Pass = tuple[Tokens, list[tuple[int, int, int]]]
"""A text to feed, and its reads: (position, token predicted there, continuation)."""


def add_up(chunks: Iterable[Chunk], count: int) -> Floats:
    """The log-probabilities of the `count` continuations that were fed in these chunks."""
    totals = np.zeros(count)
    for logits, reads, *_ in chunks:
        np.add.at(totals, reads[:, 2], _logprobs(logits, reads[:, 0], reads[:, 1]))
    return totals


def score_plain(network: Any, continuations: Sequence[Continuation], size: int = 0) -> Floats:
    """Score with ordinary forward passes, which are correct for any causal model.

    Texts of similar length are padded into batches of up to `size` tokens.
    """
    totals, short = np.zeros(len(continuations)), short_context(network.config)
    for batch in _batches(_passes(continuations, short), size, short):
        ids = padded([tokens for tokens, _ in batch])
        reads = np.array([read for _, wanted in batch for read in wanted])
        rows = np.repeat(np.arange(len(batch)), [len(wanted) for _, wanted in batch])
        places, which = np.unique(rows * ids.shape[1] + reads[:, 0], return_inverse=True)
        read = logits_at if len(batch) == 1 else logits_in_rows
        logits = read(network, places, input_ids=tensor(network, ids), use_cache=False)
        np.add.at(totals, reads[:, 2], _logprobs(logits, which, reads[:, 1]))
    return totals


def _passes(continuations: Sequence[Continuation], short: float) -> list[_Pass]:
    """The texts to feed. A text that is a prefix of another shares that text's pass."""
    # A text is rescaled by its whole length, and shares a pass only with texts that are too.
    rescaled = [len(tokens) > short for tokens, _ in continuations]
    fed = [tokens if len(tokens) == short + 1 else tokens[:-1] for tokens, _ in continuations]
    passes: list[_Pass] = []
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
    return [(tokens, wanted) for tokens, wanted in passes if wanted]


def _batches(passes: Sequence[_Pass], size: int, short: float) -> Iterator[list[_Pass]]:
    longest_first = sorted(passes, key=lambda one: -len(one[0]))
    for _, alike in groupby(longest_first, key=lambda one: len(one[0]) > short):
        waiting = list(alike)
        while waiting:
            count = max(1, size // len(waiting[0][0]))
            yield waiting[:count]
            del waiting[:count]


def _logprobs(logits: torch.Tensor, rows: Ints, tokens: Ints) -> Floats:
    row, token = (torch.as_tensor(index, device=logits.device) for index in (rows, tokens))
    return (logits[row, token] - logits.logsumexp(dim=-1)[row]).cpu().numpy().astype(float)
