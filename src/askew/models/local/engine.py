"""Score and sample tokens by the fastest path that is correct for the model and fits in memory."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, groupby
from typing import Any

import numpy as np
import torch

from askew.core.units import Floats
from askew.models.local.choice import NOT_NUMBERS, Sample
from askew.models.local.devices import BatchLimit, evaluating, run_unbatched
from askew.models.local.paths import fast_path_limit
from askew.models.local.prompts import Continuation, Tokens
from askew.models.local.rescaling import short_context
from askew.models.local.sampling import sample_fast, sample_plain
from askew.models.local.scoring import score_plain, score_tree
from askew.models.protocols import SetupError

CPU_CHUNK, GPU_CHUNK = 256, 1024
# The system kills a process that outgrows main memory, with no error to recover from.
MAIN_MEMORY_CACHE = 4 * 2**30
# A batch's longest prompt is at most this many times its shortest, give or take a few tokens.
LENGTH_RATIO, LENGTH_SLACK = 2, 64


class Engine:
    def __init__(self, network: Any, stops: Sequence[int], rows: int) -> None:
        self._network, self._stops = network, stops
        self._rows = BatchLimit(rows)
        self._chunk = BatchLimit(CPU_CHUNK if network.device.type == "cpu" else GPU_CHUNK)
        with evaluating(self._network):
            self.fast_path = fast_path_limit(network)
            self._cache_bytes_a_token = _cache_bytes_a_token(network)

    def logprobs(self, continuations: Sequence[Continuation]) -> Floats:
        lengths = np.array([len(continuation.tokens) - 1 for continuation in continuations])
        # A last token is never fed, but it counts towards the length that rescales positions.
        lengths += lengths >= short_context(self._network.config)
        self._check_fits(lengths.max(initial=0))
        self._check_known(continuation.tokens for continuation in continuations)
        fast = lengths <= self.fast_path.tokens
        in_tree, plain = (list(compress(continuations, which)) for which in (fast, ~fast))
        totals = np.zeros(len(continuations))
        with evaluating(self._network):
            over_tree = partial(score_tree, self._network, in_tree)
            totals[fast] = self._chunk.attempt(over_tree, self._chunk.size)
            totals[~fast] = run_unbatched(self._network, score_plain, self._network, plain)
        if np.isnan(totals).any():
            raise SetupError(NOT_NUMBERS)
        return totals

    def sample(self, samples: Sequence[Sample]) -> list[Tokens]:
        self._check_fits(max(map(_length, samples), default=0))
        self._check_known(sample.prompt for sample in samples)

        def kind(index: int) -> tuple[bool, int]:
            return _length(samples[index]) <= self.fast_path.tokens, samples[index].max_tokens

        prompts = [sample.prompt for sample in samples]
        order = sorted(range(len(samples)), key=lambda i: (kind(i), len(prompts[i]), prompts[i]))
        written: list[Tokens] = []
        with evaluating(self._network):
            for (fast, _), alike in groupby(order, key=kind):
                waiting = [samples[index] for index in alike]
                while waiting:
                    batch = partial(self._sample_first, waiting, fast)
                    most = self._batch_size_for(waiting) if fast or self.fast_path.batches else 1
                    written += (done := self._rows.attempt(batch, most))
                    del waiting[: len(done)]
        return [tokens for _, tokens in sorted(zip(order, written, strict=True))]

    def _sample_first(self, samples: Sequence[Sample], fast: bool, count: int) -> list[Tokens]:
        if fast:
            return sample_fast(self._network, samples[:count], self._stops, self._chunk.size)
        return sample_plain(self._network, samples[:count], self._stops)

    def _batch_size_for(self, by_length: Sequence[Sample]) -> int:
        longest = LENGTH_RATIO * len(by_length[0].prompt) + LENGTH_SLACK
        room = np.inf if self._network.device.type == "cuda" else MAIN_MEMORY_CACHE
        tokens = room / max(self._cache_bytes_a_token, 1)
        candidates = enumerate(by_length[: self._rows.size], start=1)
        return max(
            1, sum(len(s.prompt) <= longest and n * _length(s) <= tokens for n, s in candidates)
        )

    def _check_fits(self, length: int) -> None:
        context = context_of(self._network.config)
        if context is not None and length > context:
            raise SetupError(
                f"a prompt and its reply need {length} tokens, and the model holds {context}"
            )

    def _check_known(self, texts: Iterable[Tokens]) -> None:
        rows = getattr(self._network.get_input_embeddings(), "num_embeddings", np.inf)
        if (token := max(map(max, texts), default=0)) >= rows:
            raise SetupError(f"its tokenizer gives token {token}, and it has only {rows}")


def _cache_bytes_a_token(network: Any) -> int:
    ids = torch.ones((1, 1), dtype=torch.long, device=network.device)
    layers = getattr(network(input_ids=ids, use_cache=True).get("cache"), "layers", ())
    states = (getattr(layer, name, None) for layer in layers for name in ("keys", "values"))
    return sum(state.nbytes for state in states if isinstance(state, torch.Tensor))


def context_of(config: Any) -> int | None:
    return getattr(config.get_text_config(), "max_position_embeddings", None)


def _length(sample: Sample) -> int:
    return len(sample.prompt) + sample.max_tokens
