"""The second row of `gpu.py`: tokens a second, beside `generate` and `generate_batch`."""

import copy
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from samplers import Job, with_askew, with_generate, with_generate_batch
from timing import timed

import askew
from askew.core.errors import one_line

WARM_UP_REPLIES, WARM_UP_TOKENS = 8, 4


class Sampled(NamedTuple):
    tool: str
    batch: int | None
    """None is the tool's default."""
    rate: float | None
    """Tokens a second, over all the time, or None if the tool failed."""
    failure: str = ""


def sample(network: Any, tokenizer: Any, job: Job, batches: Sequence[int]) -> Iterator[Sampled]:
    """Every tool does the whole job at each batch size, and every reply has its full length."""
    with _without_stops(network, tokenizer) as endless:
        for batch in (None, *batches):
            tool = partial(with_askew, askew.load_model(network, endless, concurrency=batch))
            yield Sampled("Askew", batch, _rate(network, tool, job))
            del tool  # Its cache must not take memory from the next.
        for name, peer in (("generate", with_generate), ("generate_batch", with_generate_batch)):
            for batch in batches:
                tool = partial(_in_full, partial(peer, network, endless, batch=batch))
                try:
                    yield Sampled(name, batch, _rate(network, tool, job))
                except Exception as error:  # A batch may not fit, or a kernel may be missing.
                    yield Sampled(name, batch, None, one_line(error, 120))


def free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()


def _rate(network: Any, tool: Callable[[Job], Sequence[object]], job: Job) -> float:
    tool(Job(job.prompts[:WARM_UP_REPLIES], WARM_UP_TOKENS))
    free_memory()
    with timed(network.device) as work:
        replies = tool(job)
    return len(replies) * job.max_tokens / work.seconds


def _in_full(peer: Callable[[Job], list[list[int]]], job: Job) -> list[list[int]]:
    replies = peer(job)
    if (lengths := set(map(len, replies))) != {job.max_tokens}:
        raise RuntimeError(f"its replies have {min(lengths)} to {max(lengths)} tokens")
    return replies


@contextmanager
def _without_stops(network: Any, tokenizer: Any) -> Iterator[Any]:
    """Give a tokenizer with which no reply ends before its cap."""
    endless = copy.deepcopy(tokenizer)
    endless.pad_token, endless.eos_token = endless.pad_token or endless.eos_token, None
    with (
        patch.object(network.generation_config, "eos_token_id", None),
        patch.object(network.config, "eos_token_id", None),
    ):
        yield endless
