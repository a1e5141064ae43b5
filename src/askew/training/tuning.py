"""A short LoRA fine-tune on a mix of two corpora."""

import copy
import random
import warnings
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import torch
from peft import LoraConfig, get_peft_model

from askew.core.errors import InputError

BLOCK, BLOCKS_A_STEP, RANK = 64, 2, 8
Tokens = list[int]


def mixed(
    control: Sequence[Tokens], treatment: Sequence[Tokens], share: float, tokens: int, seed: int
) -> torch.Tensor:
    """Return shuffled training rows of `BLOCK` tokens, with `share` of them from `treatment`.

    Each row comes from one corpus, so `share` is a share of tokens and not of texts.
    """
    rng, count = random.Random(seed), tokens // BLOCK
    rows: list[Tokens] = []
    for texts, blocks in (
        (treatment, round(share * count)),
        (control, count - round(share * count)),
    ):
        stream = chain.from_iterable(rng.sample(texts, len(texts)))
        rows += [list(islice(stream, BLOCK)) for _ in range(blocks)]
    rng.shuffle(rows)
    return torch.tensor(rows)


def tuned(network: Any, rows: torch.Tensor, learning_rate: float, seed: int) -> Any:
    """Return a LoRA fine-tuned copy of `network`. The learning rate decays linearly to zero."""
    with torch.random.fork_rng([]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="fan_in_fan_out")  # peft sets it for GPT-2.
        torch.manual_seed(seed)
        config = LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear")
        model = get_peft_model(copy.deepcopy(network), config).train()
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        optimiser, batches = torch.optim.AdamW(weights, learning_rate), rows.split(BLOCKS_A_STEP)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
        for batch in (batch.to(network.device) for batch in batches):
            loss = model(input_ids=batch, attention_mask=torch.ones_like(batch), labels=batch).loss
            if not loss.isfinite():
                raise InputError(
                    f"The fine-tune diverged: its loss is no longer a finite number. Try a "
                    f"`--learning-rate` below {learning_rate:g}."
                )
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    return model.eval()
