"""Attention over a prefix that is cached once for all rows, and over each row's own tokens.

Reading the cache is most of what attention costs when one token is fed. For the shared prefix,
the queries of all rows go into one matrix product, which reads it once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AttentionInterface

_NAME = "askew_shared_prefix"
_PREFIX = "askew_prefix"


def with_prefix(keys: torch.Tensor, prefix: list[torch.Tensor]) -> torch.Tensor:
    """Tie the prefix's keys and values to a layer's keys, which later layers may reuse."""
    setattr(keys, _PREFIX, prefix)
    return keys


@contextmanager
def attending_to_prefixes(network: Any) -> Iterator[None]:
    config = network.config.get_text_config()
    usual, config._attn_implementation_internal = config._attn_implementation, _NAME
    try:
        yield
    finally:
        config._attn_implementation_internal = usual


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor,
    *,
    scaling: float | None = None,
    softcap: float | None = None,
    s_aux: torch.Tensor | None = None,
    position_ids: torch.Tensor | None = None,
    **others: Any,
) -> tuple[torch.Tensor, None]:
    """The arguments are transformers' own. `s_aux` holds the attention sinks, as in gpt-oss."""
    if any(isinstance(other, torch.Tensor) for other in others.values()):
        raise ValueError("Its attention takes an input that this one would ignore.")
    prefix, (rows, heads, _, size) = getattr(key, _PREFIX), key.shape
    # The query heads that share a key head take the place of a sequence.
    queries = query.reshape(rows, heads, -1, size) * (size**-0.5 if scaling is None else scaling)
    scores = queries @ key.mT
    if prefix:
        scores = torch.cat([_across_rows(queries, prefix[0].mT), scores], dim=-1)
    if softcap:
        scores = (scores / softcap).tanh() * softcap
    scores, width = scores + attention_mask, scores.shape[-1]
    if s_aux is not None:
        scores = torch.cat([scores, s_aux.view(1, heads, -1, 1).expand(rows, -1, -1, -1)], dim=-1)
    weights = scores.softmax(dim=-1, dtype=torch.float32).to(value.dtype)
    shared = width - key.shape[2]
    output = weights[..., shared:width] @ value
    if prefix:
        output += _across_rows(weights[..., :shared], prefix[1])
    return output.reshape(rows, 1, -1, value.shape[-1]), None


def _across_rows(by_row: torch.Tensor, shared: torch.Tensor) -> torch.Tensor:
    """Multiply (row, head, query, n) by (head, n, m), without a copy of `shared` for each row."""
    return torch.einsum("rhqn,hnm->rhqm", by_row, shared)


AttentionInterface.register(_NAME, _attend)
