"""Sample continuations, each from its own seed, so that a reply does not depend on its batch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from askew.models.local.prompts import Tokens


class Sample(NamedTuple):
    prompt: Tokens
    max_tokens: int
    temperature: float
    top_p: float
    seed: int


class _SeededChoice(LogitsProcessor):
    """Draws each row's token itself, and leaves greedy decoding no other to pick."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._generators = [torch.Generator().manual_seed(sample.seed) for sample in samples]

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        chosen = torch.full_like(scores, -torch.inf)
        for row, sample in enumerate(self._samples):
            chosen[row, _draw(scores[row].float().cpu(), sample, self._generators[row])] = 0
        return chosen


def _draw(logits: torch.Tensor, sample: Sample, generator: torch.Generator) -> int:
    if sample.temperature == 0:
        return int(logits.argmax())
    weights = (logits / sample.temperature).softmax(dim=-1)
    if sample.top_p < 1:
        ranked, order = weights.sort(descending=True)
        weights[order[ranked.cumsum(dim=0) - ranked >= sample.top_p]] = 0
    return int(torch.multinomial(weights, 1, generator=generator))


@torch.inference_mode()
def sample_plain(network: Any, samples: Sequence[Sample], stops: Sequence[int]) -> list[Tokens]:
    """New tokens for each sample, with the stop token that ended it, if one did."""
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
