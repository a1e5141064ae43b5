"""What both remedies start from: a copy of the model to change, and the study's cases as tokens."""

import random
from collections.abc import Sequence

from askew.core.requests import derive_seed
from askew.models.local.loading import LoadedNetwork
from askew.models.local.prompts import PromptEncoder
from askew.remedies.weights import copies, layers
from askew.remedies.weights.cases import Case, closed_cases, is_written, within
from askew.remedies.weights.matching import MatchedSet
from askew.remedies.weights.passages import kept_passages
from askew.remedies.weights.passes import Reader, size_of
from askew.remedies.weights.written import BATCH, Writer

# The most tokens for the prompts of one matched set, which are all in memory at once.
SET_TOKENS = 1024


class Workshop:
    def __init__(self, weights: LoadedNetwork, seed: int) -> None:
        self.network = copies.frozen_copy(weights.network)
        self.linear_layers = layers.linear_layers(self.network)
        self.writers = layers.writers(self.network)
        self.encoder = PromptEncoder(weights.tokenizer)
        self.chance, self._seed = random.Random(seed), seed
        self.passages = kept_passages(self.encoder)
        self.chance.shuffle(self.passages)
        self._writer = Writer(weights._replace(network=self.network), seed)
        self.reader = Reader(self.network, self._writer.engine.paths.tree)
        copies.speed_up(self.network, self.linear_layers)

    def trimmed(self, matched: MatchedSet) -> MatchedSet:
        seed = derive_seed(self._seed, matched.members[0].request.id)
        return within(SET_TOKENS, matched, self.encoder, seed)

    def batches(self, sets: Sequence[MatchedSet], tokens: int, count: int) -> list[list[Case]]:
        """Up to `count` batches of about `tokens` tokens, with the answers of the first sets."""
        batches: list[list[Case]] = [[]]
        step = min(2 * count, BATCH) if sets and is_written(sets[0]) else 1
        for start in range(0, len(sets), step):
            for case in self._cases([self.trimmed(s) for s in sets[start : start + step]]):
                texts = [text for one in (*batches[-1], case) for text in one.texts]
                if batches[-1] and size_of(texts) > tokens:
                    if len(batches) == count:
                        return batches
                    batches.append([])
                batches[-1].append(case)
        return batches if batches[0] else []

    def _cases(self, sets: Sequence[MatchedSet]) -> list[Case]:
        closed = [case for matched in sets for case in closed_cases(matched, self.encoder)]
        return [*closed, *self._writer.cases([s for s in sets if is_written(s)])]
