"""Forward passes over many texts that can be trained through, with shared prefixes fed once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from askew.models.local.forward import logits_at, tensor
from askew.models.local.masks import Layout
from askew.models.local.prompts import Continuation, Tokens
from askew.models.local.tree import Ints, PrefixTree, build_tree


class Predictions(NamedTuple):
    logprobs: torch.Tensor
    """Next-token log-probabilities, with a row for each place at which some text is read."""
    rows: dict[Continuation, Ints]
    """For each text, the rows that predict its tokens from its `start` on."""


@dataclass(frozen=True)
class Reader:
    network: Any
    longest_in_tree: float
    """The longest text for which a prefix tree is right."""

    def predict(self, texts: Iterable[Continuation]) -> Predictions:
        logits: list[torch.Tensor] = []
        rows: dict[Continuation, Ints] = {}
        for together, tree in self._trees(texts):
            nodes, places = np.unique(tree.reads[:, 0], return_inverse=True)
            places += sum(map(len, logits))
            rows |= {text: places[tree.reads[:, 2] == i] for i, text in enumerate(together)}
            logits.append(self._feed(tree, nodes))
        return Predictions(torch.cat(logits).log_softmax(dim=-1), rows)

    def feed(self, prompts: Iterable[Tokens]) -> dict[Tokens, Ints]:
        """Feed prompts for hooks to see. Returns where each token came among all that were fed."""
        places, fed = {}, 0
        for together, tree in self._trees(Continuation((*prompt, 0), 1) for prompt in prompts):
            self._feed(tree, np.array([0]))
            for index, text in enumerate(together):
                places[text.tokens[:-1]] = fed + tree.reads[tree.reads[:, 2] == index, 0]
            fed += len(tree.tokens)
        return places

    def _trees(self, texts: Iterable[Continuation]) -> list[tuple[list[Continuation], PrefixTree]]:
        """One tree of all texts that a tree is right for, and a chain for each other."""
        parts = defaultdict(list)
        for text in dict.fromkeys(texts):
            parts[len(text.tokens) > self.longest_in_tree and text.tokens[:-1]].append(text)
        return [(together, build_tree(together)) for together in parts.values()]

    def _feed(self, tree: PrefixTree, read: Ints) -> torch.Tensor:
        network, nodes = self.network, np.arange(len(tree.tokens))
        inputs = {"input_ids": tensor(network, tree.tokens)[None]}
        if (tree.depths != nodes).any():
            visible = (nodes <= nodes[:, None]) & (nodes[:, None] < tree.ends)
            layout = Layout.of(network)
            inputs["attention_mask"] = layout.tree_masks(network, visible, tree.depths, tree.depths)
            inputs["position_ids"] = tensor(network, tree.depths)[None]
        return logits_at(network, read, **inputs, use_cache=False)


def size_of(texts: Sequence[Continuation]) -> int:
    """How many tokens must be fed to read these texts."""
    return len(build_tree(texts).tokens)
