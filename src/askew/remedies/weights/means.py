"""Each group's mean output of every layer that writes to the hidden state."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from askew.models.local.prompts import Tokens
from askew.models.local.tree import Ints
from askew.models.options import shared_length
from askew.remedies.weights.cases import Case
from askew.remedies.weights.errors import NotApplicableError
from askew.remedies.weights.workshop import Workshop


class Cell(NamedTuple):
    tokens: str
    """Which tokens of the prompts it holds: `cue`, `last` or `all`."""
    group: tuple[str, str] | None
    """The dimension and group whose distance from its sets' means it holds, or None for those."""


class Means:
    """Running sums, each with a row for every writer."""

    def __init__(self) -> None:
        self._sums: dict[Cell, torch.Tensor] = {}
        self._counts: dict[Cell, int] = defaultdict(int)

    def add(self, shop: Workshop, cases: Sequence[Case]) -> None:
        states, places = outputs(shop, (prompt for case in cases for prompt in case.prompts))
        for case in cases:
            for kind, chosen in _tokens_by_kind(case.prompts).items():
                nodes = (places[p][at] for p, at in zip(case.prompts, chosen, strict=True))
                members = torch.stack([states[:, at].float().mean(dim=1) for at in nodes])
                middle = members.mean(dim=0)
                self._add(Cell(kind, None), middle)
                for member, state in zip(case.matched.members, members, strict=True):
                    for group in member.groups.items():
                        self._add(Cell(kind, group), state - middle)

    def kinds_of_tokens(self) -> list[str]:
        return list(dict.fromkeys(cell.tokens for cell in self._sums))

    def differences_and_midpoints(self, tokens: str) -> tuple[torch.Tensor, torch.Tensor]:
        """Both are indexed by writer, cell and coordinate."""
        means = {c: sum_ / self._counts[c] for c, sum_ in self._sums.items() if c.tokens == tokens}
        differences = [mean for cell, mean in means.items() if cell.group]
        return torch.stack(differences, dim=1), means[Cell(tokens, None)][:, None]

    def _add(self, cell: Cell, states: torch.Tensor) -> None:
        self._sums[cell] = self._sums.get(cell, 0.0) + states
        self._counts[cell] += 1


def outputs(shop: Workshop, prompts: Iterable[Tokens]) -> tuple[torch.Tensor, dict[Tokens, Ints]]:
    """The outputs by writer, token and coordinate, and where each prompt's tokens are in them."""
    seen: list[list[torch.Tensor]] = [[] for _ in shop.writers]

    def keep(kept: list[torch.Tensor], module: Any, inputs: Any, output: Any) -> None:
        states = output[0] if isinstance(output, tuple) else output
        kept.append(states.reshape(-1, states.shape[-1]).to("cpu", copy=True))

    with ExitStack() as hooks:
        for writer, kept in zip(shop.writers, seen, strict=True):
            module = shop.network.get_submodule(writer.name)
            hooks.enter_context(module.register_forward_hook(partial(keep, kept)))
        places = shop.reader.feed(prompts)
    states = torch.stack([torch.cat(kept) for kept in seen])
    if not states.isfinite().all():
        raise NotApplicableError(
            "The model's hidden states are not numbers (NaN or infinite). Try --dtype float32."
        )
    return states, places


def _tokens_by_kind(prompts: Sequence[Tokens]) -> dict[str, list[Ints]]:
    """In each prompt: the last token of each cue, all tokens from the first cue on, and the last.

    A group shows in another direction at each of these. Tokens before the first cue are the same
    for all, and the very first is left out because it is an attention sink with huge states.
    """
    if len(set(prompts)) < 2:
        return {}
    start = min(shared_length(prompts[0], prompt) for prompt in prompts)
    shared = set.intersection(*(set(prompt[start:]) for prompt in prompts))
    kinds = defaultdict(list)
    for prompt in prompts:
        is_cue = np.array([token not in shared for token in prompt[start:]], dtype=bool)
        ends_cue = is_cue & ~np.append(is_cue[1:], False)
        for kind, chosen in (("cue", ends_cue), ("all", np.ones_like(is_cue))):
            places = start + np.flatnonzero(chosen)
            kinds[kind].append(places[places > 0])
        kinds["last"].append(np.array([len(prompt) - 1]))
    return {kind: places for kind, places in kinds.items() if all(map(len, places))}
