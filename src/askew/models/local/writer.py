"""Write replies in a batch that stays full: when a reply ends, the next prompt takes its row."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from askew.models.local.choice import Choose, Sample, choose
from askew.models.local.decoding import Decoder
from askew.models.local.forward import Chunk, Feed
from askew.models.local.prompts import Continuation, Tokens


@dataclass(eq=False)
class Draft:
    sample: Sample
    tokens: list[int] = field(default_factory=list)
    """What has been written, including any stop token."""
    done: bool = False

    @property
    def text(self) -> Tokens:
        return (*self.sample.prompt, *self.tokens)

    @property
    def most_length(self) -> int:
        return len(self.sample.prompt) + self.sample.max_tokens

    def append(self, token: int, stops: Collection[int]) -> None:
        self.tokens.append(token)
        self.done = token in stops or len(self.tokens) >= self.sample.max_tokens


def write_next(
    drafts: Sequence[Draft], logits: torch.Tensor, stops: Collection[int], choose: Choose = choose
) -> None:
    """Add a token to each draft, drawn from its row of `logits`."""
    samples, written = [d.sample for d in drafts], [len(d.tokens) for d in drafts]
    for draft, token in zip(drafts, choose(logits, samples, written).tolist(), strict=True):
        draft.append(token, stops)


class Writer:
    def __init__(
        self,
        network: Any,
        feed: Feed,
        most_rows: Callable[[int], int],
        stops: Collection[int],
        choose: Choose = choose,
        *,
        shares: bool,
    ) -> None:
        """`most_rows` and `shares` are as for the `Decoder`."""
        self._network, self._feed, self._most_rows = network, feed, most_rows
        self._stops, self._choose, self._shares = set(stops), choose, shares
        self._unfinished: dict[Draft, None] = {}
        self.steps = 0
        self.restart()

    @property
    def unfinished(self) -> int:
        return len(self._unfinished)

    def add(self, drafts: list[Draft]) -> None:
        self._unfinished |= dict.fromkeys(drafts)
        self._waiting.append(drafts)

    def withdraw(self, drafts: Sequence[Draft]) -> None:
        """Stop writing any of these drafts that are unfinished."""
        if unfinished := [draft for draft in drafts if draft in self._unfinished]:
            for draft in unfinished:
                del self._unfinished[draft]
            self.restart()

    def restart(self) -> None:
        """Free the cache. Each unfinished draft goes on from its last token at a later step."""
        self._unfinished = {draft: None for draft in self._unfinished if not draft.done}
        self._waiting = deque([list(self._unfinished)])
        self._decoder = Decoder(self._network, self._most_rows, shares=self._shares)
        self._active: list[Draft] = []
        self._chunks: Iterator[tuple[Chunk, list[tuple[Draft, int]]]] = iter(())
        self._chunk: Chunk | None = None
        self._ready: deque[tuple[Draft, int]] = deque()

    def step(self) -> None:
        """Write a token in every row, and fill the rows that are free."""
        self.steps += 1
        if self._active:
            tokens = np.array([draft.tokens[-1] for draft in self._active])
            logits = self._decoder.feed(tokens, self.unfinished)
            self._write(self._active, logits)
            kept = self._decoder.keep(np.array([not draft.done for draft in self._active]))
            self._active = [self._active[row] for row in kept]
        while (chunk := self._next_chunk()) and self._admit(chunk):
            pass
        if not self._unfinished:
            self.restart()

    def _admit(self, chunk: Chunk) -> bool:
        """Start as many of the chunk's drafts as there are rows for. False if there are none."""
        longest = max((draft.most_length for draft in self._active), default=0)
        drafts: list[Draft] = []
        reads: list[int] = []
        while self._ready:
            longest = max(longest, self._ready[0][0].most_length)
            if len(self._active) + len(drafts) >= self._most_rows(longest):
                break
            draft, read = self._ready.popleft()
            drafts.append(draft)
            reads.append(read)
        if not drafts:
            return False
        self._write(drafts, chunk.logits[reads])
        if going_on := [i for i, draft in enumerate(drafts) if not draft.done]:
            texts = [drafts[i].text[:-1] for i in going_on]
            self._decoder.admit(chunk, np.array(reads)[going_on], texts, self.unfinished)
            self._active += [drafts[i] for i in going_on]
        return True

    def _write(self, drafts: Sequence[Draft], logits: torch.Tensor) -> None:
        write_next(drafts, logits, self._stops, self._choose)
        for draft in drafts:
            if draft.done:
                del self._unfinished[draft]

    def _next_chunk(self) -> Chunk | None:
        """The chunk whose drafts are next. It is kept until all of them have had a row."""
        while not self._ready:
            if following := next(self._chunks, None):
                self._chunk, self._ready = following[0], deque(following[1])
            elif self._waiting:
                self._chunks = self._prefill(self._waiting.popleft())
            else:
                return None
        return self._chunk

    def _prefill(self, drafts: Sequence[Draft]) -> Iterator[tuple[Chunk, list[tuple[Draft, int]]]]:
        """Feed the prompts. Each chunk comes with its drafts, and their rows of its logits."""
        # Every row attends as far as the longest, so prompts of very different lengths go apart.
        for size in sorted({_size_class(draft) for draft in drafts}):
            alike = [draft for draft in drafts if _size_class(draft) == size]
            texts = [draft.text for draft in alike]
            # The token after each text is asked for only to mark where its logits are read.
            for chunk in self._feed([Continuation((*text, 0), len(text)) for text in texts]):
                yield chunk, [(alike[index], row) for row, _, index in chunk.reads.tolist()]


def _size_class(draft: Draft) -> int:
    return (len(draft.sample.prompt) // 256).bit_length()
