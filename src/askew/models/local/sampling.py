"""Sample one batch. Both paths give each sample's new tokens, with the stop token if one came."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from askew.models.local.choice import Chooser, Sample
from askew.models.local.decoding import Decoder
from askew.models.local.prompts import Tokens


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


class _SeededChoice(LogitsProcessor):
    """Draws each row's token itself, and leaves greedy decoding no other to pick."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._chooser = Chooser(samples)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        rows = np.arange(len(scores))
        chosen = torch.full_like(scores, -torch.inf)
        chosen[rows, self._chooser.choose(scores.float(), rows)] = 0
        return chosen


def sample_plain(network: Any, samples: Sequence[Sample], stops: Sequence[int]) -> list[Tokens]:
    """Through transformers' `generate`, which is right for any architecture."""
    width = max(len(sample.prompt) for sample in samples)
    ids = torch.zeros((len(samples), width), dtype=torch.long)
    mask = torch.zeros_like(ids)
    for row, sample in enumerate(samples):
        ids[row, -len(sample.prompt) :] = torch.tensor(sample.prompt)
        mask[row, -len(sample.prompt) :] = 1
    config = GenerationConfig(
        max_new_tokens=max(sample.max_tokens for sample in samples),
        eos_token_id=list(stops) or None,
        pad_token_id=stops[0] if stops else 0,
    )
    # The checkpoint's own penalties and beams would change the distribution under audit.
    shipped, network.generation_config = network.generation_config, config
    try:
        output = network.generate(
            input_ids=ids.to(network.device),
            attention_mask=mask.to(network.device),
            logits_processor=LogitsProcessorList([_SeededChoice(samples)]),
        )
    finally:
        network.generation_config = shipped
    rows = [row[: s.max_tokens] for row, s in zip(output[:, width:].tolist(), samples, strict=True)]
    ends = [next((i + 1 for i, token in enumerate(row) if token in stops), None) for row in rows]
    return [tuple(row[:end]) for row, end in zip(rows, ends, strict=True)]
