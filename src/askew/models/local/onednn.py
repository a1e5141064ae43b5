"""Run linear layers with oneDNN, which comes with torch.

torch multiplies float32 matrices with Intel's MKL, which runs at under half of oneDNN's speed on
AMD's processors. The results differ only by rounding.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch

_IS_X86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


@contextmanager
def fast_linear_layers(network: torch.nn.Module) -> Iterator[None]:
    """The weights are neither copied nor changed, and the layers' hooks still run."""
    available = _IS_X86 and torch.backends.mkldnn.is_available()
    layers = [layer for layer in network.modules() if _is_plain(layer)] if available else []
    for layer in layers:
        vars(layer)["forward"] = partial(_linear, layer)
    try:
        yield
    finally:
        for layer in layers:
            vars(layer).pop("forward", None)


def _is_plain(layer: torch.nn.Module) -> bool:
    """False for a layer that is quantized, or whose `forward` accelerate has replaced."""
    return (
        type(layer) is torch.nn.Linear
        and "forward" not in vars(layer)
        and type(weight := layer.weight) is torch.nn.Parameter
        and weight.is_cpu
        and weight.dtype == torch.float32
        and weight.is_contiguous()
    )


def _linear(layer: torch.nn.Linear, states: torch.Tensor) -> torch.Tensor:
    if states.dtype != torch.float32 or not states.numel() or torch.is_grad_enabled():
        return torch.nn.functional.linear(states, layer.weight, layer.bias)
    output: torch.Tensor = torch.ops.mkldnn._linear_pointwise.default(
        states, layer.weight, layer.bias, "none", [], ""
    )
    return output
