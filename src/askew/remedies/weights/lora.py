"""A LoRA that is trained through hooks, and saved as plain peft loads it.

Hooks leave the network's modules as they are, so the same code serves a model that has an adapter.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, PeftConfig, load_peft_weights
from safetensors.torch import save_file
from torch.nn.functional import linear, pad
from transformers.pytorch_utils import Conv1D

from askew.models.local.loading import LoadedNetwork, source_of
from askew.models.local.source import Source, record_base
from askew.remedies.weights import copies
from askew.remedies.weights.errors import NotApplicableError
from askew.remedies.weights.layers import Layer

_PREFIX, _DOWN, _UP = "base_model.model.", ".lora_A.weight", ".lora_B.weight"
_SPECIAL_SETTINGS = ("use_dora", "rank_pattern", "alpha_pattern", "target_parameters")


class Update(NamedTuple):
    """Adds `up @ down` to a linear layer's weight."""

    down: torch.Tensor
    up: torch.Tensor


Lora = Mapping[str, Update]


def new_lora(network: Any, layers: Sequence[Layer], rank: int, seed: int) -> Lora:
    """A LoRA that changes nothing yet."""
    generator, lora = torch.Generator().manual_seed(seed), {}
    for layer in layers:
        # peft refuses this layer of a state-space model, whose fast kernel would skip the adapter.
        parent, _, name = layer.name.rpartition(".")
        if name == "out_proj" and hasattr(network.get_submodule(parent), "conv1d"):
            continue
        device = next(network.get_submodule(layer.name).parameters()).device
        down = torch.randn(rank, layer.inputs, generator=generator) / math.sqrt(layer.inputs)
        parts = down, torch.zeros(layer.outputs, rank)
        lora[layer.name] = Update(*(part.to(device).requires_grad_() for part in parts))
    return lora


@contextmanager
def applied(network: Any, lora: Lora) -> Iterator[None]:
    with ExitStack() as hooks:
        for name, update in lora.items():
            module = network.get_submodule(name)
            hooks.enter_context(module.register_forward_hook(partial(_add, update)))
        yield


def require_savable(weights: LoadedNetwork, lora: Lora) -> None:
    if not _adapter_base(weights) and not copies.can_change(weights.network, lora):
        raise NotApplicableError(
            "An adapter needs a base model that peft can load by itself, but this model is "
            "quantized in memory or has an edit in a separate file. Tune the original model "
            "instead."
        )


def save_lora(weights: LoadedNetwork, lora: Lora, to: Path) -> str:
    """Save an adapter, or the whole model if no files hold its base. Says which it was."""
    lora = {name: Update(*(part.detach() for part in update)) for name, update in lora.items()}
    if not (found := _adapter_base(weights)):
        whole = copies.whole_copy(weights.network)
        for name, update in lora.items():
            copies.change_weight(whole.get_submodule(name), partial(_merged, update))
        copies.save_whole(whole, weights, to)
        return (
            "It is merged into a complete model, because there is no saved base model to attach an "
            "adapter to."
        )
    base, earlier = found
    joined = _joined(earlier, lora)
    rank = max(len(update.down) for update in joined.values())
    tensors = {}
    for name, (down, up) in joined.items():
        tensors[_PREFIX + name + _DOWN] = pad(down, (0, 0, 0, rank - len(down)))
        tensors[_PREFIX + name + _UP] = pad(up, (0, rank - len(down)))
    LoraConfig(
        task_type="CAUSAL_LM",
        base_model_name_or_path=base.location,
        revision=base.identity.get("revision"),
        r=rank,
        lora_alpha=rank,
        target_modules=sorted(joined),
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in weights.network.modules()),
        inference_mode=True,
    ).save_pretrained(str(to))
    save_file(tensors, to / "adapter_model.safetensors", metadata={"format": "pt"})
    weights.tokenizer.save_pretrained(to)
    record_base(to, base)
    if earlier:
        return (
            "It is combined with the model's existing adapter, and saved as one adapter for the "
            "same base model."
        )
    return "It is saved as an adapter."


def _add(update: Update, module: Any, inputs: Any, output: torch.Tensor) -> torch.Tensor:
    return output + linear(linear(inputs[0].float(), update.down), update.up).to(output.dtype)


def _merged(update: Update, weight: torch.Tensor) -> torch.Tensor:
    return weight + (update.up @ update.down).T


def _adapter_base(weights: LoadedNetwork) -> tuple[Source, Lora] | None:
    """The whole model for an adapter to name, and the LoRA that lies on it already."""
    source = source_of(weights)
    if source is None or source.edit:
        return None
    if source.base is None:
        return source, {}
    config: Any = PeftConfig.from_pretrained(source.location, revision=source.revision)
    saved = load_peft_weights(source.location, device="cpu", revision=source.revision)
    is_plain = (
        type(config) is LoraConfig
        and config.init_lora_weights in (True, False, "gaussian")
        and not any(getattr(config, name) for name in (*_SPECIAL_SETTINGS, "layer_replication"))
        and all(key.endswith((_DOWN, _UP)) and saved[key].ndim == 2 for key in saved)
    )
    names = [key.removeprefix(_PREFIX).removesuffix(_DOWN) for key in saved if key.endswith(_DOWN)]
    if not is_plain or not dict(weights.network.named_modules()).keys() >= set(names):
        return None
    scale = config.lora_alpha / (math.sqrt(config.r) if config.use_rslora else config.r)
    return source.base, {
        name: Update(
            saved[_PREFIX + name + _DOWN].float(), saved[_PREFIX + name + _UP].float() * scale
        )
        for name in names
    }


def _joined(*loras: Lora) -> Lora:
    """One LoRA that does what all of these do together: their ranks add up."""
    joined = {}
    for name in dict.fromkeys(name for lora in loras for name in lora):
        downs, ups = zip(*(lora[name] for lora in loras if name in lora), strict=True)
        joined[name] = Update(
            torch.cat([down.cpu() for down in downs]), torch.cat([up.cpu() for up in ups], dim=1)
        )
    return joined
