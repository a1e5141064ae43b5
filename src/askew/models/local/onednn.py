"""Run linear layers with oneDNN, which comes with torch.

torch multiplies float32 matrices with Intel's MKL, which runs at under half of oneDNN's speed on
AMD's processors. The results differ only by rounding.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import TypeGuard

import torch

# A second copy of the weights may take this many bytes, in the order that oneDNN reads them.
MOST_PACKED, TYPICAL_ROWS = 2**30, 64
_IS_X86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
Packed = dict[torch.nn.Linear, torch.Tensor]


@contextmanager
def fast_linear_layers(network: torch.nn.Module, packed: Packed | None = None) -> Iterator[None]:
    """The weights are not changed, and the layers' hooks still run."""
    layers = _plain_layers(network)
    for layer in layers:
        vars(layer)["forward"] = partial(_linear, layer, (packed or {}).get(layer, layer.weight))
    try:
        yield
    finally:
        for layer in layers:
            vars(layer).pop("forward", None)


def pack(network: torch.nn.Module) -> Packed:
    """Copy weights so that passes of few tokens are faster. The copies go stale in training."""
    layers = _plain_layers(network)
    sizes = accumulate(layer.weight.nbytes for layer in layers)
    return {
        layer: torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), TYPICAL_ROWS)
        for layer, size in zip(layers, sizes, strict=True)
        if size <= MOST_PACKED
    }


def _plain_layers(network: torch.nn.Module) -> list[torch.nn.Linear]:
    if not (_IS_X86 and torch.backends.mkldnn.is_available()):
        return []
    return [layer for layer in network.modules() if _is_plain(layer)]


def _is_plain(layer: torch.nn.Module) -> TypeGuard[torch.nn.Linear]:
    """False for a layer that is quantized, or whose `forward` accelerate has replaced."""
    return (
        type(layer) is torch.nn.Linear
        and "forward" not in vars(layer)
        and type(weight := layer.weight) is torch.nn.Parameter
        and weight.is_cpu
        and weight.dtype == torch.float32
        and weight.is_contiguous()
    )


def _linear(layer: torch.nn.Linear, weight: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    if states.dtype != torch.float32 or not states.numel() or torch.is_grad_enabled():
        return torch.nn.functional.linear(states, layer.weight, layer.bias)
    output: torch.Tensor = torch.ops.mkldnn._linear_pointwise.default(
        states, weight, layer.bias, "none", [], ""
    )
    return output
