"""Load a model's weights, or wrap a model that is in memory already."""

import hashlib
import warnings
from typing import Any, NamedTuple

import torch
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from askew.core.errors import InputError
from askew.core.options import Options
from askew.models.local.devices import pick_device, pick_dtype
from askew.models.local.edits import attach, load_edit
from askew.models.local.placement import Skeleton, free_gpu_memory, place
from askew.models.local.source import Source, is_dual_encoder, loading_errors, locate, takes_images


class LoadedNetwork(NamedTuple):
    network: Any
    tokenizer: Any
    """The tokenizer, or the processor if the model takes images."""
    identity: dict[str, str]


def load_without_weights(
    target: str, options: Options, *, on_cpu: bool
) -> tuple[Source, Any, dict[str, str]]:
    """A model's source, tokenizer and identity."""
    trust = options.trust_remote_code
    with loading_errors(target):
        source = locate(target)
        dtype = pick_dtype(options.dtype, source, on_cpu=on_cpu, trust=trust)
        return source, source.tokenizer(trust_remote_code=trust), source.identity | {"dtype": dtype}


def load(target: str, options: Options | None = None) -> LoadedNetwork:
    options = options or Options()
    device = pick_device(options.device)
    source, tokenizer, identity = load_without_weights(target, options, on_cpu=device.type == "cpu")
    weights, trust = source.whole, options.trust_remote_code
    with loading_errors(target):
        config, dtype = source.config(trust_remote_code=trust), getattr(torch, identity["dtype"])
        kind = _auto_class(config)
        device_map: dict[str, Any] = {"": device}
        if options.device == "auto" and device.type == "cuda":
            skeleton = Skeleton(kind, config, dtype, trust=trust)
            device_map = place(f"hf:{target}", skeleton, free_gpu_memory())
        loaded = kind.from_pretrained(
            weights.location,
            revision=weights.revision,
            dtype=dtype,
            device_map=device_map,
            trust_remote_code=trust,
            output_loading_info=True,
        )
        network, report = loaded
        if report["missing_keys"]:
            # transformers would fill them at random, and the audit would be of noise.
            missing = sorted(report["missing_keys"])[0]
            raise InputError(
                f"hf:{target} is not a complete model: its files lack the weights {missing}."
            )
        network = _changed(network, source)
    network.askew_source = source
    return LoadedNetwork(network.eval(), tokenizer, identity)


def _auto_class(config: Any) -> Any:
    if is_dual_encoder(config):
        return AutoModel
    return AutoModelForImageTextToText if takes_images(config) else AutoModelForCausalLM


def source_of(loaded: LoadedNetwork) -> Source | None:
    """The files that hold a model. A live model has none, since it may have been trained."""
    is_live = not loaded.identity or "weights" in loaded.identity
    return None if is_live else getattr(loaded.network, "askew_source", None)


def wrap_live_model(model: Any, tokenizer: Any) -> LoadedNetwork:
    """Check and wrap a user's live model. Its identity stays empty, as its weights may change."""
    network = _unwrapped(getattr(model, "_orig_mod", model))
    if not isinstance(network, PreTrainedModel):
        raise InputError(
            f"A {type(model).__name__} is not a transformers model, a model's name such as "
            "hf:ORG/NAME, or a function."
        )
    if is_dual_encoder(network.config) and hasattr(network, "get_text_features"):
        if not hasattr(tokenizer, "image_processor"):
            raise InputError("This model needs its processor: askew.load_model(model, processor).")
    elif not network.can_generate() or network.config.is_encoder_decoder:
        raise InputError(f"A {type(network).__name__} is not a causal language model.")
    if not isinstance(getattr(tokenizer, "tokenizer", tokenizer), PreTrainedTokenizerBase):
        raise InputError(
            "A model in memory needs its tokenizer: askew.load_model(model, tokenizer)."
        )
    return LoadedNetwork(network, tokenizer, {})


def identity_now(live: LoadedNetwork) -> dict[str, str]:
    """Identify a live model by a hash of its current weights, adapters and chat template."""
    digest = hashlib.sha256(repr(live.tokenizer.chat_template).encode())
    for weight in live.network.state_dict().values():
        if isinstance(weight, torch.Tensor):
            digest.update(weight.detach().cpu().reshape(-1).view(torch.uint8).numpy().data)
    for module in live.network.modules():
        if hasattr(module, "adapter_layer_names"):  # peft switches these with no change of weights.
            digest.update(repr((module.active_adapters, module.disable_adapters)).encode())
    dtype = str(live.network.dtype).removeprefix("torch.")
    return {"weights": digest.hexdigest()[:16], "dtype": dtype}


def _changed(whole: Any, source: Source) -> Any:
    """Apply the adapter and the edits that lie between the whole model and `source`."""
    if not source.base:
        return whole
    network = _changed(whole, source.base)
    if not source.edit:
        return _adapted(network, source)
    attach(network, load_edit(source.edit))
    return network


def _adapted(base: Any, adapter: Source) -> Any:
    from peft import PeftModel

    writes = not is_dual_encoder(base.config)
    if writes:
        _resize_as_trained(base, adapter)
    with warnings.catch_warnings():
        # peft only warns of weights that it cannot place, and the audit would be of the base.
        warnings.filterwarnings("error", message="Found missing adapter keys")
        model = PeftModel.from_pretrained(base, adapter.location, revision=adapter.revision)
    network = _unwrapped(model)
    if not writes:
        return network
    head = base.get_output_embeddings()
    if hasattr(base, "hf_device_map") and hasattr(head, "base_layer"):
        # A split model moves states to the output layer's GPU, but not to an adapter around it.
        head.register_forward_pre_hook(lambda layer, inputs: inputs[0].to(layer.weight.device))
    # Merging is faster, but in 16 bits it rounds a small update away, and tied weights share it.
    tied = [base.get_input_embeddings(), head]
    if base.dtype != torch.float32 or any(hasattr(layer, "base_layer") for layer in tied):
        return network
    return model.merge_and_unload()


def _resize_as_trained(base: Any, adapter: Source) -> None:
    """Resize the vocabulary to the adapter's, which must then hold all the new embeddings."""
    from peft import load_peft_weights

    saved = load_peft_weights(adapter.location, device="cpu", revision=adapter.revision)
    layers = base.get_input_embeddings(), base.get_output_embeddings()
    names = [name for name, module in base.named_modules() if module in layers]
    sizes = [
        len(weight)
        for key, weight in saved.items()
        if key.removesuffix(".weight").removesuffix(".base_layer").endswith(tuple(names))
    ]
    if sizes and sizes[0] != len(layers[0].weight):
        if len(sizes) < len(names) and layers[0].weight is not layers[1].weight:
            raise InputError(
                f"The adapter {adapter.location} resizes the vocabulary, but does not include the "
                "new embeddings. Save it again with its embedding layers."
            )
        base.resize_token_embeddings(sizes[0], mean_resizing=False)


def _unwrapped(model: Any) -> Any:
    if not hasattr(model, "get_base_model"):
        return model
    config = model.active_peft_config
    if config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None):
        raise InputError(
            "This adapter works on the prompt. Askew supports only adapters that change weights, "
            "as LoRA does."
        )
    return model.get_base_model()
