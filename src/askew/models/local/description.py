"""Describe a local model from its config and tokenizer, without its weights."""

from dataclasses import replace
from typing import Any

from askew.models.local.engine import context_of
from askew.models.local.prompts import PromptEncoder
from askew.models.local.source import is_dual_encoder, takes_images
from askew.models.protocols import ModelInfo, embedding_model

CPU_BATCH, GPU_BATCH = 64, 256


def describe(
    name: str,
    config: Any,
    tokenizer: Any,
    identity: dict[str, str],
    batch_size: int | None,
    *,
    on_cpu: bool,
) -> ModelInfo:
    batch_size = batch_size or (CPU_BATCH if on_cpu else GPU_BATCH)
    if is_dual_encoder(config):
        return replace(embedding_model(name, identity), batch_size=batch_size)
    encoder, why_not_exact = PromptEncoder(tokenizer), None
    if encoder.has_chat_template and encoder.always_reasons:
        why_not_exact = (
            "its chat template always opens a reasoning block, so a reply never starts with the "
            "answer"
        )
    if identity and encoder.has_chat_template and encoder.answer_opening:
        # The opening changes the probabilities, so a run that was made without it cannot resume.
        identity = identity | {"answer_opening": encoder.answer_opening}
    info = ModelInfo(
        context=context_of(config),
        name=name,
        identity=identity,
        chat=encoder.has_chat_template,
        states=True,
        readout="sample" if why_not_exact else "exact",
        why_not_exact=why_not_exact,
        thinking=encoder.thinking,
        batch_size=batch_size,
        unsupported=encoder.unsupported(),
        template_lacks_system=encoder.lacks_system(),
    )
    if not takes_images(config):
        return info
    if not hasattr(tokenizer, "image_processor"):
        return replace(
            info, why_no_sight="its image processor did not load, and may need torchvision"
        )
    marked = getattr(config, "image_token_id", None) is not None
    return replace(info, sight="states" if marked else "probabilities")
