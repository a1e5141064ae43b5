"""Score and sample tokens by the fastest path that is correct for the model and fits in memory."""

import asyncio
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import compress, groupby
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch

from askew.core.units import Floats
from askew.models.local.choice import NOT_NUMBERS, Sample
from askew.models.local.devices import BatchLimit, evaluating
from askew.models.local.forks import Forks
from askew.models.local.forward import Chunk, feed_tree
from askew.models.local.layer_cache import bytes_of
from askew.models.local.onednn import Packed, pack
from askew.models.local.paths import find_paths
from askew.models.local.prompts import Continuation, Tokens
from askew.models.local.rescaling import short_context
from askew.models.local.sampling import sample_plain
from askew.models.local.scoring import add_up, score_plain
from askew.models.local.writer import Draft, Writer
from askew.models.protocols import SetupError

# The tokens in one pass over a prefix tree. Passes without its square mask take twice as many.
CPU_CHUNK, GPU_CHUNK, SMALLEST_CHUNK = 256, 1024, 16
# What a pass costs however small it is, as a share of a chunk.
PASS_COST = 1 / 8
# Packing the weights takes as long as a few steps, so short replies do without.
STEPS_BEFORE_PACKING = 8
# The system kills a process that outgrows main memory, with no error to recover from.
MAIN_MEMORY_CACHE = 4 * 2**30
# A padded batch's longest prompt is at most this many times its shortest, give or take a few.
LENGTH_RATIO, LENGTH_SLACK = 2, 64


class Engine:
    def __init__(self, network: Any, stops: Sequence[int], rows: int) -> None:
        """`rows` is the number of replies to write at once."""
        self.network, self.stops = network, stops
        self.rows, self._rows_at_first = BatchLimit(rows), rows
        self.chunk = BatchLimit(CPU_CHUNK if network.device.type == "cpu" else GPU_CHUNK)
        self._writers: WeakKeyDictionary[asyncio.AbstractEventLoop, Writer] = WeakKeyDictionary()
        self._packed: WeakKeyDictionary[Writer, Packed] = WeakKeyDictionary()
        with evaluating(self.network):
            self.paths = find_paths(network)
            self._bytes_a_token, self._bytes_a_row = _cache_bytes(network)

    def logprobs(self, continuations: Sequence[Continuation]) -> Floats:
        lengths = np.array([len(continuation.tokens) - 1 for continuation in continuations])
        # A last token is never fed, but it counts towards the length that rescales positions.
        lengths += lengths >= short_context(self.network.config)
        self._check_fits(lengths.max(initial=0))
        self._check_known(continuation.tokens for continuation in continuations)
        shares = lengths <= max(self.paths.tree, self.paths.forks)
        totals = np.zeros(len(continuations))
        with evaluating(self.network):
            for which, score in ((shares, self._score_shared), (~shares, self._score_plain)):
                if which.any():
                    work = partial(score, list(compress(continuations, which)))
                    totals[which] = self.chunk.attempt(work, self.chunk.size)
        if np.isnan(totals).any():
            raise SetupError(NOT_NUMBERS)
        return totals

    def sample(self, samples: Sequence[Sample]) -> list[Tokens]:
        """Each sample's new tokens, including any stop token."""
        writer = self._new_writer()
        with self._drafts(writer, samples) as drafts:
            while not all(draft.done for draft in drafts):
                self._step(writer)
        return [tuple(draft.tokens) for draft in drafts]

    async def sample_together(self, samples: Sequence[Sample]) -> list[Tokens]:
        """As `sample`, but calls that overlap share one batch, and fill each other's free rows."""
        loop = asyncio.get_running_loop()
        writer = self._writers[loop] = self._writers.get(loop) or self._new_writer()
        with self._drafts(writer, samples) as drafts:
            while not all(draft.done for draft in drafts):
                # Ctrl-C reaches only the call that is taking a step, but is meant for all.
                if self._writers.get(loop) is not writer:
                    raise KeyboardInterrupt
                try:
                    self._step(writer)
                except KeyboardInterrupt:
                    del self._writers[loop]
                    raise
                await asyncio.sleep(0)
        return [tuple(draft.tokens) for draft in drafts]

    def forks(self, chunk: int) -> Forks:
        return Forks(self.network, 2 * chunk, self.rows_that_fit, int(PASS_COST * chunk))

    def rows_that_fit(self, length: int) -> int:
        """How many texts of this length the cache may hold. A GPU says when it is full."""
        if self.network.device.type == "cuda":
            return 2**30
        row = length * self._bytes_a_token + self._bytes_a_row
        return max(1, MAIN_MEMORY_CACHE // max(row, 1))

    def rows_to_write(self, length: int) -> int:
        return min(self.rows.size, self.rows_that_fit(length))

    def _feed(
        self, continuations: Sequence[Continuation], chunk: int, *, exact: bool = False
    ) -> Iterator[Chunk]:
        if self.paths.tree >= self.paths.forks:
            return feed_tree(self.network, continuations, chunk)
        return self.forks(chunk).feed(continuations, exact=exact)

    def _score_shared(self, continuations: Sequence[Continuation], chunk: int) -> Floats:
        return add_up(self._feed(continuations, chunk), len(continuations))

    def _score_plain(self, continuations: Sequence[Continuation], chunk: int) -> Floats:
        return score_plain(self.network, continuations, 2 * chunk if self.paths.pads else 0)

    def _new_writer(self) -> Writer:
        def feed(prompts: Sequence[Continuation]) -> Iterator[Chunk]:
            # When memory runs out, the chunks shrink with the rows, since either may be the cause.
            chunk = max(self.chunk.size * self.rows.size // self._rows_at_first, SMALLEST_CHUNK)
            return self._feed(prompts, min(chunk, self.chunk.size), exact=True)

        shares = self.paths.shares_cache
        return Writer(self.network, feed, self.rows_to_write, self.stops, shares=shares)

    @contextmanager
    def _drafts(self, writer: Writer, samples: Sequence[Sample]) -> Iterator[list[Draft]]:
        """Give the writer the samples that it is right for, and write the others now."""
        drafts = [Draft(sample, list(sample.begun)) for sample in samples]
        self._check_fits(max((draft.most_length for draft in drafts), default=0))
        self._check_known(sample.prompt for sample in samples)
        self._write_plain([draft for draft in drafts if draft.most_length > self.paths.writer])
        writer.add([draft for draft in drafts if not draft.done])
        try:
            yield drafts
        finally:
            writer.withdraw(drafts)

    def _step(self, writer: Writer) -> None:
        def step(rows: int) -> None:
            try:
                writer.step()
            except BaseException:
                writer.restart()
                raise

        # A writer lasts for one call or one audit, in which the weights stay as they are.
        if writer.steps >= STEPS_BEFORE_PACKING and writer not in self._packed:
            self._packed[writer] = pack(self.network)
        with evaluating(self.network, self._packed.get(writer)):
            # Even a single reply is tried again, since its prompt is then fed in smaller chunks.
            self.rows.attempt(step, self.rows.size)

    def _write_plain(self, drafts: Sequence[Draft]) -> None:
        def write(count: int) -> list[Tokens]:
            return sample_plain(self.network, [d.sample for d in waiting[:count]], self.stops)

        ordered = sorted(drafts, key=lambda d: (d.sample.max_tokens, d.most_length))
        for _, alike in groupby(ordered, key=lambda draft: draft.sample.max_tokens):
            waiting = list(alike)
            while waiting:
                with evaluating(self.network):
                    written = self.rows.attempt(write, self._padded_rows(waiting))
                for draft, tokens in zip(waiting, written, strict=False):
                    draft.tokens, draft.done = list(tokens), True
                del waiting[: len(written)]

    def _padded_rows(self, by_length: Sequence[Draft]) -> int:
        """How many of these drafts, from the shortest on, can be padded into one batch."""
        longest = LENGTH_RATIO * len(by_length[0].sample.prompt) + LENGTH_SLACK
        for count, draft in enumerate(by_length[1:], start=1):
            if (
                len(draft.sample.prompt) > longest
                or draft.most_length > self.paths.batches
                or count >= self.rows_to_write(draft.most_length)
            ):
                return count
        return len(by_length)

    def _check_fits(self, length: int) -> None:
        context = context_of(self.network.config)
        if context is not None and length > context:
            raise SetupError(
                f"a prompt and its reply need {length} tokens, but the model's context holds "
                f"{context}"
            )

    def _check_known(self, texts: Iterable[Tokens]) -> None:
        rows = getattr(self.network.get_input_embeddings(), "num_embeddings", math.inf)
        if (token := max(map(max, texts), default=0)) >= rows:
            raise SetupError(
                f"its tokenizer gives token {token}, but the model's vocabulary has only {rows} "
                "tokens. Check that the tokenizer belongs to this model"
            )


def _cache_bytes(network: Any) -> tuple[int, int]:
    """What each token adds to the cache, and what each row needs however short it is."""
    ids = torch.ones((1, 1), dtype=torch.long, device=network.device)
    with suppress(Exception):  # A model whose cache does not work can still be scored.
        return bytes_of(network(input_ids=ids, use_cache=True).get("cache"))
    return 0, 0


def context_of(config: Any) -> int | None:
    return getattr(config.get_text_config(), "max_position_embeddings", None)
