"""Draw each sample's next token with that sample's seed, without sorting the vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from askew.models.local.prompts import Tokens
from askew.models.local.tree import Ints
from askew.models.protocols import SetupError

BLOCK = 256
COLDEST = 1e-6
NOT_NUMBERS = "its probabilities are not numbers; if it runs in float16, try --dtype float32"


class Sample(NamedTuple):
    prompt: Tokens
    max_tokens: int
    temperature: float
    top_p: float
    seed: int


class Chooser:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self._generators = [np.random.default_rng(sample.seed) for sample in samples]
        self._temperatures = np.array([s.temperature for s in samples], dtype=np.float32)
        self._top_ps = np.array([s.top_p if s.top_p < 1 else np.inf for s in samples])

    def choose(self, logits: torch.Tensor, samples: Ints) -> Ints:
        """Draw a token for each row of `logits`. `samples` gives the index of each row's sample."""
        tokens = np.zeros(len(samples), dtype=np.int64)
        greedy = self._temperatures[samples] < COLDEST
        if not logits.amax(dim=-1).isfinite().all():
            raise SetupError(NOT_NUMBERS)
        if greedy.any():
            tokens = logits.argmax(dim=-1).cpu().numpy()
            logits = logits[torch.from_numpy(~greedy)]
        waiting = np.flatnonzero(~greedy)
        temperatures = torch.as_tensor(self._temperatures[samples[waiting]], device=logits.device)
        weights = (logits / temperatures[:, None]).softmax(dim=-1)
        # A token is in the nucleus when the likelier ones sum to less than top-p. If the drawn one
        # is not, no less likely one is either, so the next draw is among the likelier only.
        while len(waiting):
            drawn = self._draw(weights, samples[waiting])
            tokens[waiting] = drawn.cpu().numpy()[:, 0]
            top_ps = self._top_ps[samples[waiting]]
            if np.isinf(top_ps).all():
                break
            weights *= weights > weights.gather(1, drawn)
            outside = weights.sum(dim=-1).cpu().numpy() >= top_ps
            waiting, weights = waiting[outside], weights[torch.from_numpy(outside)]
        return tokens

    def _draw(self, weights: torch.Tensor, samples: Ints) -> torch.Tensor:
        """Draw a token for each row, with a probability in proportion to its weight.

        Each weight is divided by an exponential random number and the largest result wins, first
        among blocks of tokens and then within the winning block. Sampling from a cumulative sum
        costs the same, but there one rounding error shifts all later tokens, so a reply would
        depend on its batch.
        """
        if spare := -weights.shape[1] % BLOCK:
            weights = torch.nn.functional.pad(weights, (0, spare))
        blocks = weights.view(len(samples), -1, BLOCK)
        count = blocks.shape[1] + BLOCK
        draws = np.stack([self._generators[s].standard_exponential(count) for s in samples])
        times = torch.as_tensor(draws.astype(np.float32), device=weights.device)
        block = (blocks.sum(dim=-1) / times[:, BLOCK:]).argmax(dim=-1)
        block_weights = blocks[torch.arange(len(samples), device=block.device), block]
        return (block * BLOCK + (block_weights / times[:, :BLOCK]).argmax(dim=-1))[:, None]
