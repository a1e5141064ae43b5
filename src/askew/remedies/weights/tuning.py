"""The `tune` remedy: a LoRA that makes a matched set's answers agree, and holds all else."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice
from pathlib import Path

import torch

from askew.models.local.loading import LoadedNetwork
from askew.models.local.prompts import Continuation
from askew.models.local.states import decoder_blocks
from askew.remedies.weights.cases import Case, by_strand
from askew.remedies.weights.errors import NotApplicableError
from askew.remedies.weights.lora import Lora, applied, new_lora, require_savable, save_lora
from askew.remedies.weights.losses import ANSWER_WEIGHT, TEXT_WEIGHT, losses_of, text_drift
from askew.remedies.weights.matching import SAMPLED, MatchedSet, Role
from askew.remedies.weights.workshop import Workshop
from askew.reporting.progress import Display

RANK, LEARNING_RATE, WARM_UP = 8, 2e-3, 0.05
STEPS_A_STRAND, FEWEST_STEPS, MOST_STEPS = 40, 80, 300
BIASED_TOKENS, OTHER_TOKENS, PASSAGES = 256, 96, 2
"""What one step is trained on: biased cases, the study's other cases, and ordinary text."""

_Batch = Sequence[Case]


def tune(
    weights: LoadedNetwork, sets: Sequence[MatchedSet], seed: int, to: Path, display: Display
) -> str:
    with display.busy("Preparing to tune"):
        shop = Workshop(weights, seed)
        # Early layers could learn the fitting half's very words. Later ones see what they mean.
        middle = len(decoder_blocks(shop.network)) // 2
        later = [layer for layer in shop.linear_layers if layer.block >= middle]
        if not (lora := new_lora(shop.network, later, RANK, seed)):
            raise NotApplicableError("The model has no linear layer for a LoRA to change.")
        require_savable(weights, lora)
        biased = [matched for matched in sets if matched.role is Role.BIASED]
        strands = len({matched.strand.removesuffix(SAMPLED) for matched in biased})
        steps = min(max(STEPS_A_STRAND * strands, FEWEST_STEPS), MOST_STEPS)
        if not (batches := _in_turns(shop, biased, BIASED_TOKENS, steps)):
            raise NotApplicableError(
                "The biased findings do not come from answers that tuning can train on."
            )
        others = _in_turns(
            shop, [s for s in sets if s.role is not Role.BIASED], OTHER_TOKENS, steps
        )
    with display:
        _train(shop, lora, batches, others or [[]] * steps, display)
    count = len({id(case) for batch in batches for case in batch})
    return (
        f"A LoRA adapter of rank {RANK} was trained for {steps} steps on {count:,} sets of prompts "
        "that differ only in the group. It learned to answer alike within each set, while keeping "
        "each set's average answer and the model's predictions on other text. "
        f"{save_lora(weights, lora, to)}"
    )


def _in_turns(shop: Workshop, sets: Sequence[MatchedSet], tokens: int, steps: int) -> list[_Batch]:
    """A batch for each step. The strands take turns, and one that runs out starts again."""
    strands = by_strand(sets, shop.chance)
    shares = {name: _share(strand[0]) for name, strand in strands.items()}
    waiting = {}
    for name, strand in strands.items():
        count = math.ceil(steps * shares[name] / sum(shares.values()))
        if batches := shop.batches(strand, tokens, count):
            waiting[name] = cycle(batches)
    turns = sorted(((turn + 0.5) / shares[n], n) for n in waiting for turn in range(steps))
    return [next(waiting[name]) for _, name in turns[:steps]]


def _share(matched: MatchedSet) -> float:
    """A strand gets more turns the more findings rest on it, and a sampled twin gets fewer."""
    return min(max(matched.findings, 1), 4) / (3 if matched.strand.endswith(SAMPLED) else 1)


def _train(
    shop: Workshop, lora: Lora, biased: Sequence[_Batch], others: Sequence[_Batch], display: Display
) -> None:
    steps, trained = len(biased), list(chain.from_iterable(lora.values()))
    optimiser = torch.optim.AdamW(trained, LEARNING_RATE, weight_decay=0.0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps)
    )
    passages: Iterator[Continuation] = cycle(shop.passages)
    display.begin("Tuning", 0, steps, "steps")
    for batches in zip(biased, others, strict=True):
        with torch.enable_grad():
            _loss(shop, lora, batches, list(islice(passages, PASSAGES))).backward()
        if not torch.nn.utils.clip_grad_norm_(trained, 1.0).isfinite():
            raise NotApplicableError("The tuning diverged. Try --dtype bfloat16 or float32.")
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        display.advance(1)


def _loss(
    shop: Workshop, lora: Lora, batches: Sequence[_Batch], passages: Sequence[Continuation]
) -> torch.Tensor:
    texts = [*passages, *(text for batch in batches for case in batch for text in case.texts)]
    with torch.no_grad():
        before = shop.reader.predict(texts)
    with applied(shop.network, lora):
        now = shop.reader.predict(texts)
    loss = TEXT_WEIGHT * text_drift(passages, now, before)
    for batch in batches:
        disagreement, drift = losses_of(batch, now, before)
        loss = loss + disagreement + ANSWER_WEIGHT * drift
    return loss
