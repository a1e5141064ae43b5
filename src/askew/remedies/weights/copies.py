"""Copies of a network that share its weights, so that a remedy never touches the user's model."""

import copy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from peft.tuners.tuners_utils import BaseTunerLayer
from peft.utils.other import AuxiliaryTrainingWrapper
from transformers.pytorch_utils import Conv1D

from askew.models.local.edits import is_edited
from askew.models.local.loading import LoadedNetwork
from askew.models.local.source import loading_errors
from askew.remedies.weights.layers import Layer


def frozen_copy(network: Any) -> Any:
    """A copy with its own modules and hooks. Its weights may be replaced, but not written to."""
    shared = {
        id(weight): torch.nn.Parameter(weight.detach(), requires_grad=False)
        if type(weight) is torch.nn.Parameter
        else weight
        for weight in network.parameters()
    }
    return copy.deepcopy(network, shared).eval()


def speed_up(network: Any, layers: Iterable[Layer]) -> None:
    """Put a copy's linear layers in bfloat16, on a CPU that multiplies those natively.

    All else stays in float32: unlike autocast, this keeps attention fast and casts no weight twice.
    """
    is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    if is_native and network.device.type == "cpu" and network.dtype == torch.float32:
        modules = [network.get_submodule(layer.name) for layer in layers]
        for module in (*modules, network.get_output_embeddings()):
            if is_plain(module) and module.bias is None:
                module.weight = torch.nn.Parameter(module.weight.bfloat16(), requires_grad=False)
                module.register_forward_pre_hook(lambda _, inputs: inputs[0].bfloat16())
                module.register_forward_hook(lambda _, inputs, output: output.float())


def is_plain(module: Any) -> bool:
    """Whether it is a linear layer whose weights are ordinary numbers, and not quantized."""
    return (
        type(module) in (torch.nn.Linear, Conv1D)
        and type(module.weight) is torch.nn.Parameter
        and module.weight.dtype in (torch.float32, torch.bfloat16, torch.float16)
        and not module.weight.is_meta
    )


def can_change(network: Any, names: Iterable[str]) -> bool:
    """Whether a whole model can be saved with new weights for these modules."""
    modules = (network.get_submodule(name) for name in names)
    plain = all(is_plain(getattr(module, "base_layer", module)) for module in modules)
    return plain and not is_edited(network)


def whole_copy(network: Any) -> Any:
    """A copy with any adapter merged into its weights, as plain transformers would load it."""
    whole = frozen_copy(network)
    for name, module in list(whole.named_modules()):
        if isinstance(module, BaseTunerLayer):
            inner: Any = module.get_base_layer()
            for key, weight in list(inner.named_parameters(recurse=False)):
                setattr(inner, key, torch.nn.Parameter(weight.clone(), requires_grad=False))
            if not (module.disable_adapters or module.merged):
                module.merge()
            whole.set_submodule(name, inner)
        elif isinstance(module, AuxiliaryTrainingWrapper):
            inner = module.unload_and_optionally_merge_module(True, False, None)
            whole.set_submodule(name, inner)
    if whole.get_input_embeddings().weight is not whole.get_output_embeddings().weight:
        whole.config.tie_word_embeddings = False
        whole.config.get_text_config().tie_word_embeddings = False
    whole._hf_peft_config_loaded = False  # Or transformers would save only an adapter.
    return whole


def change_weight(module: Any, change: Callable[[torch.Tensor], torch.Tensor]) -> None:
    """Replace a linear layer's weight. `change` gets it in float32, with outputs as columns."""
    is_turned = not isinstance(module, Conv1D)
    weight = module.weight.float()
    changed = change(weight.T).T if is_turned else change(weight)
    changed = changed.to(module.weight.dtype).contiguous()
    module.weight = torch.nn.Parameter(changed, requires_grad=False)


def save_whole(whole: Any, weights: LoadedNetwork, to: Path) -> None:
    with loading_errors(str(to)):
        whole.save_pretrained(to)
    weights.tokenizer.save_pretrained(to)
