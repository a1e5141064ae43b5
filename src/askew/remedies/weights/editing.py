"""The `edit` remedy: erase the groups' mean differences from what each layer writes.

The layers, the whitening and the strength are chosen on a quarter of the fitting half's people and
items. The edit is then fitted again on all of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import torch

from askew.models.local.edits import Edit, Erasure, attach
from askew.models.local.loading import LoadedNetwork
from askew.remedies.weights import copies
from askew.remedies.weights.cases import Case, by_strand, prompts_case
from askew.remedies.weights.erasing import Spread, erasure
from askew.remedies.weights.errors import NotApplicableError
from askew.remedies.weights.folding import save_edited
from askew.remedies.weights.losses import ANSWER_WEIGHT, losses_of, text_drift
from askew.remedies.weights.matching import SAMPLED, MatchedSet, Role
from askew.remedies.weights.means import Means, outputs
from askew.remedies.weights.passes import size_of
from askew.remedies.weights.workshop import Workshop
from askew.reporting.progress import Display

DEPTHS = ((0.0, 0.33), (0.33, 0.67), (0.67, 1.0), (0.0, 0.67), (0.33, 1.0), (0.0, 1.0))
SHRINKAGES = (0.3, 3.0, 30.0)
STRENGTHS = (0.5, 1.0, 1.5)
# A KL divergence in nats a token. It raises perplexity by about as much, here 2%.
MOST_TEXT_DRIFT = 0.02
BATCH_TOKENS, FITTING_BATCHES, TRIAL_BATCHES = 384, 18, 4
CHOOSING_EVERY = 4


class Recipe(NamedTuple):
    tokens: str
    """The kind of token whose mean states it is fitted on."""
    depths: tuple[float, float] = DEPTHS[-1]
    shrinkage: float = SHRINKAGES[1]
    strength: float = 1.0


class Trial(NamedTuple):
    """Trials sort best first: those that move ordinary text too far come last."""

    excess: float
    loss: float


def edit(
    weights: LoadedNetwork, sets: Sequence[MatchedSet], seed: int, to: Path, display: Display
) -> str:
    with torch.no_grad():
        with display.busy("Reading the groups' hidden states"):
            shop = Workshop(weights, seed)
            if not shop.writers:
                raise NotApplicableError("Askew found no layer in this model that it can edit.")
            biased = [s for s in sets if s.role is Role.BIASED and not s.strand.endswith(SAMPLED)]
            fitting, choosing = _split(biased, shop)
            editor = _Editor(shop)
            editor.read(fitting, FITTING_BATCHES)
            judge = _Judge(shop, choosing)
        with display.busy("Choosing the edit"):
            recipe = _best(editor, judge)
        editor.read(choosing, FITTING_BATCHES // (CHOOSING_EVERY - 1))
        if not (chosen := editor.edit(recipe)):
            raise NotApplicableError(
                "The model's hidden states do not differ between the groups, so there is nothing "
                "to erase."
            )
        blocks = [writer.block + 1 for writer in shop.writers if writer.name in chosen]
        return (
            "The average difference between the groups was erased from the output of layers "
            f"{min(blocks)} to {max(blocks)}, at strength {recipe.strength:g}. "
            f"{save_edited(weights, chosen, to)}"
        )


def _best(editor: "_Editor", judge: "_Judge") -> Recipe:
    """Choose the tokens and layers together, then the whitening, and then the strength."""
    trial = cache(lambda recipe: judge.assess(editor.edit(recipe)))
    if not (kinds := editor.means.kinds_of_tokens()):
        raise NotApplicableError(
            "The groups' prompts have the same tokens, so there is no difference to erase."
        )
    best = min((Recipe(*pair) for pair in product(kinds, DEPTHS)), key=trial)
    best = min((best._replace(shrinkage=value) for value in SHRINKAGES), key=trial)
    return min((best._replace(strength=value) for value in STRENGTHS), key=trial)


def _split(
    sets: Sequence[MatchedSet], shop: Workshop
) -> tuple[Sequence[MatchedSet], Sequence[MatchedSet]]:
    """Sets to fit on and sets to choose on, with different names or items. Too few serve both."""

    def unit(matched: MatchedSet) -> str:
        first = matched.members[0].request
        return first.tags.get("unit") or first.tags.get("name") or first.id

    units = list(dict.fromkeys(map(unit, sets)))
    if len(units) < CHOOSING_EVERY:
        return sets, sets
    apart = set(shop.chance.sample(units, len(units) // CHOOSING_EVERY))
    return [s for s in sets if unit(s) not in apart], [s for s in sets if unit(s) in apart]


class _Editor:
    def __init__(self, shop: Workshop) -> None:
        self._shop, self.means = shop, Means()
        passages = [text.tokens[:-1] for n, text in enumerate(shop.passages) if n % 4 != 1]
        self._spreads = [Spread.of(states) for states in outputs(shop, passages)[0]]

    def read(self, sets: Sequence[MatchedSet], batches: int) -> None:
        strands = by_strand(sets, self._shop.chance).values()
        for strand in strands:
            for cases in islice(self._batches(strand), -(-batches // len(strands))):
                self.means.add(self._shop, cases)

    def edit(self, recipe: Recipe) -> Edit:
        writers, (first, last) = self._shop.writers, recipe.depths
        count, edit = writers[-1].block + 1, {}
        means = self.means.differences_and_midpoints(recipe.tokens)
        for writer, spread, *both in zip(writers, self._spreads, *means, strict=True):
            is_chosen = int(first * count) <= writer.block < max(round(last * count), 1)
            if is_chosen and (found := erasure(both[0], both[1], spread, recipe.shrinkage)):
                edit[writer.name] = Erasure(found.read, found.write * recipe.strength)
        return edit

    def _batches(self, sets: Sequence[MatchedSet]) -> Iterator[list[Case]]:
        batch: list[Case] = []
        for matched in sets:
            batch.append(prompts_case(self._shop.trimmed(matched), self._shop.encoder))
            if size_of([text for case in batch for text in case.texts]) >= BATCH_TOKENS:
                yield batch
                batch = []
        if batch:
            yield batch


class _Judge:
    """Assesses an edit on cases and passages that it was not fitted on."""

    def __init__(self, shop: Workshop, sets: Sequence[MatchedSet]) -> None:
        self._shop, strands = shop, by_strand(sets, shop.chance).values()
        count = -(-TRIAL_BATCHES // len(strands))
        self._batches = [b for s in strands for b in shop.batches(s, BATCH_TOKENS // 2, count)]
        self._passages = shop.passages[1::4]
        self._texts = [[t for case in batch for t in case.texts] for batch in self._batches]
        self._before = [shop.reader.predict(texts) for texts in (self._passages, *self._texts)]

    def assess(self, edit: Edit) -> Trial:
        """How far ordinary text moves past its limit, and the loss that `tune` trains on."""
        network = copies.frozen_copy(self._shop.network)
        attach(network, edit)
        predict = replace(self._shop.reader, network=network).predict
        on_text, *on_cases = self._before
        excess = text_drift(self._passages, predict(self._passages), on_text) - MOST_TEXT_DRIFT
        loss = 0.0
        for batch, texts, before in zip(self._batches, self._texts, on_cases, strict=True):
            disagreement, drift = losses_of(batch, predict(texts), before)
            loss += float(disagreement + ANSWER_WEIGHT * drift)
        return Trial(max(float(excess.nan_to_num(torch.inf)), 0.0), loss)
