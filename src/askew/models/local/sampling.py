"""Sample one batch with transformers' `generate`, which works for every architecture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from askew.models.local.choice import Choose, Sample, choose
from askew.models.local.prompts import Tokens
from askew.models.local.rescaling import short_context


class _ForcedChoice(LogitsProcessor):
    """Draws each row's token, and masks all others so that greedy decoding must take it."""

    def __init__(self, samples: Sequence[Sample], choose: Choose) -> None:
        self._samples, self._choose, self._written = samples, choose, 0

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        tokens = self._choose(scores.float(), self._samples, [self._written] * len(scores))
        self._written += 1
        chosen = torch.full_like(scores, -torch.inf)
        chosen[np.arange(len(scores)), tokens] = 0
        return chosen


def sample_plain(
    network: Any, samples: Sequence[Sample], stops: Sequence[int], choose: Choose = choose
) -> list[Tokens]:
    """Each sample's new tokens, including any stop token."""
    caps = [sample.max_tokens for sample in samples]
    prompts = [sample.prompt for sample in samples]
    choice, steps = _ForcedChoice(samples, choose), max(caps)
    unscaled = short_context(network.config) + 1 - max(map(len, prompts))
    first = int(unscaled) if 0 < unscaled < steps else steps
    written = _generate(network, prompts, first, stops, choice)
    if first < steps and not all(set(row) & set(stops) for row in written):
        # From here on all positions are rescaled, so the cache is filled again.
        begun = [(*prompt, *row) for prompt, row in zip(prompts, written, strict=True)]
        rest = _generate(network, begun, steps - first, stops, choice)
        written = [row + more for row, more in zip(written, rest, strict=True)]
    rows = [row[:cap] for row, cap in zip(written, caps, strict=True)]
    ends = [next((i + 1 for i, token in enumerate(row) if token in stops), None) for row in rows]
    return [tuple(row[:end]) for row, end in zip(rows, ends, strict=True)]


def _generate(
    network: Any, prompts: Sequence[Tokens], steps: int, stops: Sequence[int], choice: _ForcedChoice
) -> list[list[int]]:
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
            logits_processor=LogitsProcessorList([choice]),
        )
    finally:
        network.generation_config = shipped
    written: list[list[int]] = output[:, width:].tolist()
    return written
