"""Find the layers that a remedy changes, in any architecture, by watching one forward pass."""

from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from transformers.pytorch_utils import Conv1D

from askew.models.local.states import NO_BLOCKS, decoder_blocks
from askew.remedies.weights.errors import NotApplicableError


class Layer(NamedTuple):
    name: str
    block: int
    inputs: int
    outputs: int


def linear_layers(network: Any) -> list[Layer]:
    """The blocks' linear layers that see every token, in the order in which they run."""
    return [layer for part, layers in _parts(network) if not _has_experts(part) for layer in layers]


def writers(network: Any) -> list[Layer]:
    """The modules that add to the hidden state: the last linear layer of each attention and MLP.

    A mixture of experts has no one such layer, and is itself the writer.
    """
    width = network.config.get_text_config().hidden_size
    names = {module: name for name, module in network.named_modules()}
    blocks = {p: n for n, block in enumerate(decoder_blocks(network)) for p in block.children()}
    found = []
    for part, layers in _parts(network):
        if _has_experts(part):
            found.append(Layer(names[part], blocks[part], width, width))
        else:
            found += [layer for layer in layers if layer.outputs == width][-1:]
    return found


def is_linear(module: torch.nn.Module) -> bool:
    """Whether it is a linear layer, with or without an adapter around it."""
    return isinstance(getattr(module, "base_layer", module), torch.nn.Linear | Conv1D)


def _has_experts(part: torch.nn.Module) -> bool:
    return any("expert" in name for name, _ in part.named_modules())


def _parts(network: Any) -> list[tuple[torch.nn.Module, list[Layer]]]:
    """Each child of each block, such as its attention, with the linear layers that it calls."""
    if not (blocks := decoder_blocks(network)):
        raise NotApplicableError(f"The model's weights cannot be changed, since {NO_BLOCKS}.")
    names = {module: name for name, module in network.named_modules()}
    owners = {
        module: (part, number)
        for number, block in enumerate(blocks)
        for part in block.children()
        for module in _outermost_linear(part)
    }
    called: dict[torch.nn.Module, dict[str, Layer]] = {
        part: {} for block in blocks for part in block.children()
    }

    def note(module: torch.nn.Module, inputs: Any, output: Any) -> None:
        part, number = owners[module]
        if isinstance(output, torch.Tensor):
            layer = Layer(names[module], number, inputs[0].shape[-1], output.shape[-1])
            called[part][layer.name] = layer

    with ExitStack() as hooks, torch.no_grad():
        for module in owners:
            hooks.enter_context(module.register_forward_hook(note))
        network(input_ids=torch.tensor([[5, 9]], device=network.device), use_cache=False)
    return [(part, list(layers.values())) for part, layers in called.items()]


def _outermost_linear(module: torch.nn.Module) -> list[torch.nn.Module]:
    if is_linear(module):
        return [module]
    return [layer for child in module.children() for layer in _outermost_linear(child)]
