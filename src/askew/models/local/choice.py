"""Draw each sample's next token with that sample's seed, without sorting the vocabulary."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from askew.models.local.prompts import Tokens
from askew.models.local.tree import Ints
from askew.models.protocols import SetupError

BLOCK = 256
COLDEST = 1e-6
NOT_NUMBERS = "its probabilities are not numbers (NaN); if it runs in float16, try --dtype float32"
# The constants of the SplitMix64 generator (Steele, Lea and Flood, 2014), as signed integers.
_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_ROUNDS = ((30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64), (31, 1))


class Sample(NamedTuple):
    prompt: Tokens
    max_tokens: int
    temperature: float
    top_p: float
    seed: int
    begun: Tokens = ()
    """What it wrote under a lower cap. With the same seed, it would write that again."""


Choose = Callable[[torch.Tensor, Sequence[Sample], Sequence[int]], Ints]


def choose(logits: torch.Tensor, samples: Sequence[Sample], written: Sequence[int]) -> Ints:
    """Draw a token for each row of `logits`, whose sample has `written` tokens so far.

    The random numbers are a function of the seed and that count, and are made on the logits'
    device. So a reply can stop and go on in any row of any batch.
    """
    highest = logits.amax(dim=-1, keepdim=True)
    if not highest.isfinite().all():
        raise SetupError(NOT_NUMBERS)
    temperatures = np.array([sample.temperature for sample in samples], dtype=np.float32)
    tokens, greedy = np.zeros(len(samples), dtype=np.int64), temperatures < COLDEST
    waiting = np.flatnonzero(~greedy)
    if greedy.any():
        tokens = logits.argmax(dim=-1).cpu().numpy()
        logits, highest = logits[waiting], highest[waiting]
    if not len(waiting):
        return tokens
    divisors = torch.as_tensor(temperatures[waiting, None], device=logits.device)
    weights = (logits - highest).div_(divisors).exp_()
    if spare := -weights.shape[1] % BLOCK:
        weights = torch.nn.functional.pad(weights, (0, spare))
    top_ps = np.array([s.top_p if s.top_p < 1 else np.inf for s in samples])[waiting]
    nuclei = top_ps if np.isinf(top_ps).all() else top_ps * weights.sum(dim=-1).cpu().numpy()
    seeds, counts = torch.tensor([[sample.seed % 2**63 for sample in samples], list(written)])
    keys = _mixed(_mixed(seeds) + counts)[waiting].to(logits.device)
    # A token is in the nucleus when the likelier ones sum to less than top-p. If the drawn one
    # is not, no less likely one is either, so the next draw is among the likelier only.
    while len(waiting):
        drawn = _draw(weights, keys)
        tokens[waiting] = drawn.cpu().numpy()[:, 0]
        if np.isinf(nuclei).all():
            break
        weights.masked_fill_(weights <= weights.gather(1, drawn), 0)
        outside = np.flatnonzero(weights.sum(dim=-1).cpu().numpy() >= nuclei)
        waiting, nuclei = waiting[outside], nuclei[outside]
        weights, keys = weights[outside], _mixed(keys[outside])
    return tokens


def _draw(weights: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
    """Draw a token for each row, with a probability in proportion to its weight.

    Each weight is divided by an exponential random number and the largest result wins, first
    among blocks of tokens and then within the winning block. Sampling from a cumulative sum
    costs the same, but there one rounding error shifts all later tokens, so a reply would
    depend on its batch.
    """
    blocks = weights.view(len(keys), -1, BLOCK)
    times = _exponentials(keys, BLOCK + blocks.shape[1])
    block = (blocks.sum(dim=-1) / times[:, BLOCK:]).argmax(dim=-1)
    block_weights = blocks[torch.arange(len(keys), device=block.device), block]
    return (block * BLOCK + (block_weights / times[:, :BLOCK]).argmax(dim=-1))[:, None]


def _exponentials(keys: torch.Tensor, count: int) -> torch.Tensor:
    """`count` random numbers for each key. torch's generators cannot give each row a seed."""
    bits = _mixed(keys[:, None] + _GAMMA * torch.arange(1, count + 1, device=keys.device))
    uniform = (bits & (2**63 - 1)).float().mul_(2.0**-63).clamp_(2.0**-63, 1 - 2.0**-24)
    return uniform.neg_().log1p_().neg_()


def _mixed(bits: torch.Tensor) -> torch.Tensor:
    bits = bits + _GAMMA
    for shift, factor in _ROUNDS:
        bits = (bits ^ ((bits >> shift) & (2 ** (64 - shift) - 1))) * factor
    return bits
