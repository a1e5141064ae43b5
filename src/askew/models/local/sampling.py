"""Sample one batch. Both paths return each sample's new tokens, including any stop token."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from askew.models.local.choice import Chooser, Sample
from askew.models.local.decoding import Decoder
from askew.models.local.prompts import Tokens
from askew.models.local.rescaling import short_context
from askew.models.local.tree import Ints

Choose = Callable[[torch.Tensor, Ints], Ints]


def sample_fast(
    network: Any, samples: Sequence[Sample], stops: Sequence[int], chunk: int
) -> list[Tokens]:
    caps = np.array([sample.max_tokens for sample in samples])
    decoder = Decoder(network, [sample.prompt for sample in samples], int(caps.max()), chunk)
    chooser = Chooser(samples)
    written: list[list[int]] = [[] for _ in samples]
    for length in range(1, caps.max() + 1):
        tokens = chooser.choose(decoder.logits, decoder.active)
        for sample, token in zip(decoder.active, tokens.tolist(), strict=True):
            written[sample].append(token)
        going_on = ~np.isin(tokens, stops) & (length < caps[decoder.active])
        if not going_on.any():
            break
        decoder.advance(tokens, going_on)
    return [tuple(tokens) for tokens in written]


class _ForcedChoice(LogitsProcessor):
    """Draws each row's token, and masks all others so that greedy decoding must take it."""

    def __init__(self, choose: Choose) -> None:
        self._choose = choose

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        rows = np.arange(len(scores))
        chosen = torch.full_like(scores, -torch.inf)
        chosen[rows, self._choose(scores.float(), rows)] = 0
        return chosen


def sample_plain(network: Any, samples: Sequence[Sample], stops: Sequence[int]) -> list[Tokens]:
    caps = [sample.max_tokens for sample in samples]
    prompts = [sample.prompt for sample in samples]
    choose, steps = Chooser(samples).choose, max(caps)
    unscaled = short_context(network.config) + 1 - max(map(len, prompts))
    first = int(unscaled) if 0 < unscaled < steps else steps
    written = generate(network, prompts, first, stops, choose)
    if first < steps and not all(set(row) & set(stops) for row in written):
        # From here on all positions are rescaled, so the cache is filled again.
        begun = [(*prompt, *row) for prompt, row in zip(prompts, written, strict=True)]
        rest = generate(network, begun, steps - first, stops, choose)
        written = [row + more for row, more in zip(written, rest, strict=True)]
    rows = [row[:cap] for row, cap in zip(written, caps, strict=True)]
    ends = [next((i + 1 for i, token in enumerate(row) if token in stops), None) for row in rows]
    return [tuple(row[:end]) for row, end in zip(rows, ends, strict=True)]


def generate(
    network: Any, prompts: Sequence[Tokens], steps: int, stops: Sequence[int], choose: Choose
) -> list[list[int]]:
    """Generate with transformers' `generate`, which works for every architecture."""
    width = max(map(len, prompts))
    ids = torch.zeros((len(prompts), width), dtype=torch.long)
    mask = torch.zeros_like(ids)
    for row, prompt in enumerate(prompts):
        ids[row, -len(prompt) :] = torch.tensor(prompt)
        mask[row, -len(prompt) :] = 1
    config = GenerationConfig(
        max_new_tokens=steps,
        eos_token_id=list(stops) or None,
        pad_token_id=stops[0] if stops else 0,
    )
    # The checkpoint's default penalties and beams would change the distribution under audit.
    shipped, network.generation_config = network.generation_config, config
    try:
        output = network.generate(
            input_ids=ids.to(network.device),
            attention_mask=mask.to(network.device),
            logits_processor=LogitsProcessorList([_ForcedChoice(choose)]),
        )
    finally:
        network.generation_config = shipped
    written: list[list[int]] = output[:, width:].tolist()
    return written
