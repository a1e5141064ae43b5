"""Time a network's work, and set it against the machine's rate of matrix multiplication."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch


@dataclass
class Work:
    seconds: float = 0.0
    operations: float = 0.0
    """Of the weights' matrix multiplications only."""
    fed: int = 0

    def speed(self, peak: float) -> str:
        rate = self.operations / self.seconds
        return f"{rate / 1e9:.0f} GFLOPS, {rate / peak:.0%} of the machine's rate"


@contextmanager
def timed(device: torch.device | str = "cpu") -> Iterator[Work]:
    """A GPU works in the background, so the clock waits for it at both ends."""
    work, wait = Work(), torch.get_device_module(device).synchronize
    wait(device)
    started = time.perf_counter()
    yield work
    wait(device)
    work.seconds = time.perf_counter() - started


@contextmanager
def measured(network: Any) -> Iterator[Work]:
    """Time the block, and count the tokens that the network is fed and its multiplications."""

    def count_tokens(_: Any, inputs: tuple[torch.Tensor]) -> None:
        work.fed += inputs[0].numel()

    def count_operations(layer: Any, inputs: tuple[torch.Tensor]) -> None:
        work.operations += 2 * inputs[0].numel() * layer.out_features

    with ExitStack() as hooks:
        hooks.push(network.get_input_embeddings().register_forward_pre_hook(count_tokens))
        for layer in network.modules():
            if isinstance(layer, torch.nn.Linear):
                hooks.push(layer.register_forward_pre_hook(count_operations))
        with timed(network.device) as work:
            yield work


def matrix_rate(size: int, dtype: torch.dtype = torch.float32, device: str = "cpu") -> float:
    """Operations a second in one large multiplication, by the fastest library that torch has."""
    left, right = torch.randn(2, size, size, dtype=dtype, device=device)
    ways: list[Callable[[], object]] = [lambda: left @ right, lambda: left @ right.T]
    if left.is_cpu and dtype == torch.float32 and torch.backends.mkldnn.is_available():
        # On a CPU `@` goes to MKL, which is much slower than oneDNN on AMD's processors.
        ways.append(lambda: torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], ""))
    seconds = []
    for multiply in ways * 5:
        with timed(device) as work:
            multiply()
        seconds.append(work.seconds)
    return 2 * size**3 / min(seconds)
