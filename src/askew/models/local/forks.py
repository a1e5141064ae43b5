"""Share prefixes by copying the cache where texts part, as beam search does.

A recurrent layer reads its tokens in order, so it cannot take a prefix tree in one row. Here each
row of a batch is one branch of the tree, and all rows are at the same position. That needs no
custom mask, so it suits any model that has a cache.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers.cache_utils import DynamicCache

from askew.models.local.forward import Chunk, logits_in_rows, takes, tensor
from askew.models.local.masks import Bools, Layout
from askew.models.local.prompts import Continuation, Tokens
from askew.models.local.tree import Ints
from askew.models.options import shared_length

# Copying one row of the cache costs about as much as feeding this many tokens.
ROW_COST = 2
# Recurrent layers work in blocks of this many tokens, so a long text is not cut into shorter ones.
BLOCK = 64
# A row pays for a whole block if it is fed two tokens, but not if it is fed one. So the last few
# tokens of many options are cheaper one at a time.
BLOCK_COST, FEW_TOKENS = 16, 4


class Stems(NamedTuple):
    """Prompts of one length that are in a cache already, a row for each."""

    cache: Any
    logits: torch.Tensor
    """For each prompt, the logits of the token after it."""
    position: int | None
    """The position of that token, or None if the model works it out from the cache."""


@dataclass(frozen=True)
class _Branches:
    """Texts in sorted order, none a prefix of another, whose first `depth` tokens are cached."""

    texts: Ints
    lengths: Ints
    shared: Ints
    """How many tokens each text shares with the text before it."""
    rows: Ints
    """The row of the cache that holds each text."""
    reads: Ints
    """Rows of (text, position, token predicted there, continuation that it counts for)."""
    depth: int
    cache: Any

    def only(self, kept: Bools) -> "_Branches":
        texts, shared = self.texts[kept], self.shared[kept]
        shared[:1] = 0
        reads = self.reads[np.isin(self.reads[:, 0], texts) & (self.reads[:, 1] >= self.depth)]
        return _Branches(
            texts, self.lengths[kept], shared, self.rows[kept], reads, self.depth, self.cache
        )


@dataclass(frozen=True)
class Forks:
    network: Any
    size: int
    """The most tokens in a pass."""
    most_rows: Callable[[int], int]
    """How many rows of a given length fit in memory."""
    pass_cost: int
    """What a pass costs however small it is, as a number of tokens."""

    def feed(
        self, continuations: Sequence[Continuation], *, exact: bool = False
    ) -> Iterator[Chunk]:
        """With `exact`, a pass ends where a text does, so that its cache can be continued."""
        texts, branches = _branches(continuations, DynamicCache(config=self.network.config))
        ends = [len(tokens) - 1 for tokens, _ in continuations] if exact else []
        first = 0 if takes(self.network, "position_ids") else None
        return self._walk(texts, branches, np.array(ends, dtype=np.int64), first)

    def feed_after(self, stems: Stems, continuations: Sequence[Continuation]) -> Iterator[Chunk]:
        """Each continuation's first token is the index of its stem, and its `start` is 1."""
        texts, branches = _branches(continuations, stems.cache)
        stem_of = np.array([text[0] for text in texts], dtype=np.int64)
        reads = branches.reads[branches.reads[:, 1] == 0]
        rows = np.arange(len(stems.logits))
        reads = np.column_stack([stem_of[reads[:, 0]], reads[:, 2:]])
        yield Chunk(stems.logits, reads, stems.cache, rows, np.ones((len(rows), 1), dtype=bool))
        branches = replace(branches, rows=stem_of, depth=1)
        first = None if stems.position is None else stems.position - 1
        going_on = branches.only(branches.lengths > 1)
        yield from self._walk(texts, going_on, np.empty(0, dtype=np.int64), first)

    def _walk(
        self, texts: Sequence[Tokens], start: _Branches, ends: Ints, first_position: int | None
    ) -> Iterator[Chunk]:
        in_blocks = "linear_attention" in Layout.of(self.network).kinds
        block_cost = BLOCK_COST if in_blocks else 0
        waiting = [start] if len(start.texts) else []
        while waiting:
            branches = waiting.pop()
            cuts = _cuts(branches, ends, self.pass_cost, block_cost)
            while len(branches.texts):
                cut = next(cut for cut in cuts if cut > branches.depth)
                span = max(self.size // int((branches.shared < cut).sum()), min(self.size, BLOCK))
                end = min(cut, branches.depth + span)
                leaders = np.flatnonzero(branches.shared < end)
                room = min(self.size // (end - branches.depth), self.most_rows(end))
                if len(leaders) > max(room, 1):
                    waiting += _halves(branches, leaders[len(leaders) // 2])
                    break
                rows = np.cumsum(branches.shared < end) - 1
                fed = [texts[text][branches.depth : end] for text in branches.texts[leaders]]
                if branches.depth:
                    branches.cache.reorder_cache(tensor(self.network, branches.rows[leaders]))
                yield self._pass(branches, fed, rows, first_position)
                branches = replace(branches, rows=rows, depth=end).only(branches.lengths > end)

    def _pass(
        self, branches: _Branches, fed: Sequence[Tokens], rows: Ints, first_position: int | None
    ) -> Chunk:
        network, depth, ids = self.network, branches.depth, padded(fed)
        width = ids.shape[1]
        reads = branches.reads[branches.reads[:, 1] < depth + width]
        read_rows = rows[np.searchsorted(branches.texts, reads[:, 0])]
        places, which = np.unique(read_rows * width + reads[:, 1] - depth, return_inverse=True)
        inputs = {"input_ids": tensor(network, ids), "cache": branches.cache, "use_cache": True}
        if first_position is not None:
            positions = first_position + depth + np.arange(width)
            inputs["position_ids"] = tensor(network, np.tile(positions, (len(ids), 1)))
        logits = logits_in_rows(network, places, **inputs)
        ancestors = np.arange(depth + width) <= depth + places[:, None] % width
        reads = np.column_stack([which, reads[:, 2:]])
        return Chunk(logits, reads, branches.cache, places // width, ancestors)


def padded(texts: Sequence[Tokens]) -> Ints:
    """Pad texts on the right, where a causal model's earlier tokens cannot see it."""
    ids = np.zeros((len(texts), max(map(len, texts))), dtype=np.int64)
    for row, text in zip(ids, texts, strict=True):
        row[: len(text)] = text
    return ids


def _branches(continuations: Sequence[Continuation], cache: Any) -> tuple[list[Tokens], _Branches]:
    """The texts to feed. A continuation's last token is only predicted, so it is not fed."""
    texts: list[Tokens] = []
    reads: list[tuple[int, int, int, int]] = []
    fed = {i: tokens[:-1] for i, (tokens, start) in enumerate(continuations) if start < len(tokens)}
    for index in sorted(fed, key=fed.__getitem__):
        if texts and fed[index][: len(texts[-1])] == texts[-1]:
            texts.pop()
        texts.append(fed[index])
        whole, start = continuations[index]
        reads += [(len(texts) - 1, at - 1, whole[at], index) for at in range(start, len(whole))]
    return texts, _Branches(
        texts=np.arange(len(texts)),
        lengths=np.array([len(text) for text in texts], dtype=np.int64),
        shared=np.array([shared_length(*pair) for pair in pairwise([(), *texts])], dtype=np.int64),
        rows=np.zeros(len(texts), dtype=np.int64),
        reads=np.array(reads, dtype=np.int64).reshape(-1, 4),
        depth=0,
        cache=cache,
    )


def _halves(branches: _Branches, middle: int) -> list[_Branches]:
    """Split the texts before `middle` from the rest. Each half gets a cache of only its rows."""
    is_early, halves = np.arange(len(branches.texts)) < middle, []
    for kept, cache in ((~is_early, copy.deepcopy(branches.cache)), (is_early, branches.cache)):
        half = branches.only(kept)
        needed, rows = np.unique(half.rows, return_inverse=True)
        if branches.depth:
            cache.reorder_cache(torch.as_tensor(needed))
        halves.append(replace(half, rows=rows, cache=cache))
    return halves


def _cuts(branches: _Branches, ends: Ints, pass_cost: int, block_cost: int) -> list[int]:
    """The positions at which passes end, for the least cost. They include all of `ends`.

    A pass for every fork would feed no token twice, but passes are not free. So texts may part
    before they differ, and a short text may be padded.
    """
    depths = np.unique(np.concatenate([[branches.depth], branches.lengths, branches.shared, ends]))
    depths = np.unique(depths[:, None] + np.arange(FEW_TOKENS if block_cost else 1))
    depths = depths[(depths >= branches.depth) & (depths <= branches.lengths.max())]
    unfinished = (branches.lengths > depths[:, None]).sum(axis=1)
    unparted = (branches.shared >= depths[:, None]).sum(axis=1)
    is_end, count = np.isin(depths, ends), len(depths)
    costs, following, furthest = np.zeros(count), np.zeros(count, dtype=np.int64), count - 1
    for start in reversed(range(count - 1)):
        furthest = start + 1 if is_end[start + 1] else furthest
        stops = np.arange(start + 1, furthest + 1)
        rows = unfinished[start] - unparted[stops]
        spans = depths[stops] - depths[start]
        totals = pass_cost + rows * (spans + ROW_COST + block_cost * (spans > 1)) + costs[stops]
        costs[start], following[start] = totals.min(), stops[totals.argmin()]
    path = [following[0]]
    while path[-1] < count - 1:
        path.append(following[path[-1]])
    return [int(depths[step]) for step in path]
