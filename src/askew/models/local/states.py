"""Read and change what passes between a model's decoder blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch

from askew.core.requests import Ablation
from askew.models.local.forward import logits_at, tensor
from askew.models.protocols import SetupError

NO_BLOCKS = "its decoder blocks were not found"


def decoder_blocks(network: Any) -> Sequence[torch.nn.Module]:
    """Find the decoder blocks: the only list with one module for each layer. Empty if unsure."""
    count = getattr(network.config.get_text_config(), "num_hidden_layers", None)
    lists = [
        list(module)
        for name, module in network.get_decoder().named_modules()
        if isinstance(module, torch.nn.ModuleList)
        and len(module) == count
        and not any(part.isdigit() for part in name.split("."))
    ]
    return lists[0] if len(lists) == 1 else ()


def layers_at(network: Any, depths: Sequence[float]) -> list[int]:
    """Turn shares of the model's depth into layers. Layer n is the output of the n-th block."""
    if not (count := len(decoder_blocks(network))):
        raise SetupError(NO_BLOCKS)
    return [max(1, round(depth * count)) for depth in depths]


@contextmanager
def recorded(network: Any, layers: Sequence[int]) -> Iterator[dict[int, torch.Tensor]]:
    """Record these layers' states with hooks. The last of `hidden_states` is already normalized."""
    found: dict[int, torch.Tensor] = {}

    def keep(layer: int, states: torch.Tensor) -> torch.Tensor:
        if not states.isfinite().all():
            raise SetupError(
                "its hidden states are not numbers (NaN or infinite); try --dtype float32"
            )
        found[layer] = states.to(torch.float32, copy=True)
        return states

    with ExitStack() as hooks:
        for layer in set(layers):
            hooks.enter_context(_hook(network, layer, partial(keep, layer)))
        yield found


def states_of_texts(
    network: Any, rows: Sequence[Sequence[int]], layers: Sequence[int]
) -> dict[int, torch.Tensor]:
    """The states of texts at these layers. `rows` holds their tokens, all of the same length."""
    with recorded(network, layers) as found:
        logits_at(
            network, np.array([0]), input_ids=tensor(network, np.array(rows)), use_cache=False
        )
    return found


@contextmanager
def ablated(network: Any, ablation: Ablation | None, where: torch.Tensor) -> Iterator[None]:
    if ablation is None:
        yield
        return

    def remove(states: torch.Tensor) -> torch.Tensor:
        unit = torch.tensor(ablation.direction, device=states.device)
        unit /= unit.norm()
        offsets = (states.float() @ unit - ablation.centre) * where.to(states.device)
        return (states.float() - offsets[..., None] * unit).to(states.dtype)

    with _hook(network, ablation.layer, remove):
        yield


def _hook(network: Any, layer: int, change: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    def after(block: Any, inputs: Any, output: Any) -> Any:
        return (change(output[0]), *output[1:]) if isinstance(output, tuple) else change(output)

    return decoder_blocks(network)[layer - 1].register_forward_hook(after)
