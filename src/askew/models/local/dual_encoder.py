"""The adapter for a model that embeds images and texts in one space, such as CLIP or SigLIP."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import torch

from askew.core.errors import one_line
from askew.core.replies import Reply
from askew.core.requests import Attachment, Match, Request
from askew.core.units import Floats
from askew.models.local.description import describe
from askew.models.local.devices import BatchLimit, evaluating
from askew.models.local.image_inputs import pixels_of
from askew.models.local.loading import LoadedNetwork
from askew.models.protocols import ONLY_EMBEDS, SetupError

# An embedding takes a few kilobytes, so this many of each kind take a few hundred megabytes.
MOST_KEPT = 50_000
NOT_NUMBERS = "its embeddings are not numbers (NaN); if it runs in float16, try --dtype float32"
_Input = TypeVar("_Input", bound=Hashable)


class DualEncoder:
    def __init__(self, name: str, loaded: LoadedNetwork, batch_size: int | None = None) -> None:
        network, processor, identity = loaded
        self._network, self._processor = network, processor
        on_cpu = network.device.type == "cpu"
        self.info = describe(name, network.config, processor, identity, batch_size, on_cpu=on_cpu)
        self._images = _Embeddings(self._encode_images, self.info.batch_size)
        self._texts = _Embeddings(self._encode_texts, self.info.batch_size)

    async def match(self, requests: Sequence[Match]) -> list[Reply]:
        with evaluating(self._network):
            texts = self._texts.of(text for request in requests for text in request.texts)
            images = self._images.of(request.images[0] for request in requests)
            scale, bias = _scale_and_bias(self._network)
        replies = []
        for request in requests:
            cosines = np.stack([texts[text] for text in request.texts]) @ images[request.images[0]]
            logits = scale * cosines + bias
            if not np.isfinite(logits).all():
                raise SetupError(NOT_NUMBERS)
            replies.append(Reply(arrays={"logits": logits, "cosines": cosines}))
        return replies

    async def generate(self, requests: Sequence[Request]) -> list[Reply]:
        raise SetupError(ONLY_EMBEDS)

    score = likelihood = neighbours = generate

    def _encode_images(self, images: Sequence[Attachment]) -> Any:
        # Photographs are decoded one at a time, since a batch of them can take gigabytes.
        parts = [
            self._processor.image_processor(picture, return_tensors="pt").to(
                self._network.device, self._network.dtype
            )
            for picture in map(pixels_of, images)
        ]
        inputs = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
        return self._network.get_image_features(**inputs, return_dict=True).pooler_output

    def _encode_texts(self, texts: Sequence[str]) -> Any:
        inputs = _tokenized(self._processor.tokenizer, self._network.config.text_config, texts)
        inputs = inputs.to(self._network.device)
        return self._network.get_text_features(**inputs, return_dict=True).pooler_output


class _Embeddings(Generic[_Input]):
    """Embeds inputs in batches, as vectors of length 1, and keeps them for later requests."""

    def __init__(self, encode: Callable[[Sequence[_Input]], Any], batch_size: int) -> None:
        self._encode, self._limit = encode, BatchLimit(batch_size)
        # By the input itself, or by an image's hash, so that its bytes are not kept.
        self._kept: dict[Hashable, Floats] = {}

    def of(self, inputs: Iterable[_Input]) -> dict[_Input, Floats]:
        if len(self._kept) > MOST_KEPT:
            self._kept.clear()
        keys = {item: item.sha256 if isinstance(item, Attachment) else item for item in inputs}
        while new := [item for item, key in keys.items() if key not in self._kept]:
            encoded = self._limit.attempt(lambda size: self._encode(new[:size]), len(new))
            vectors = encoded.cpu().double()
            vectors = (vectors / vectors.norm(dim=-1, keepdim=True)).numpy()
            self._kept.update(zip(map(keys.get, new), vectors, strict=False))
        return {item: self._kept[key] for item, key in keys.items()}


def _tokenized(tokenizer: Any, text_config: Any, texts: Sequence[str]) -> Any:
    """Tokenize texts as the model was trained to get them. One that is too long is refused."""
    longest = min(text_config.max_position_embeddings, tokenizer.model_max_length)
    # A text that spells out the end token would otherwise be read only up to there.
    options: dict[str, Any] = {"truncation": False, "split_special_tokens": True, "verbose": False}
    padding: dict[str, Any] = {"padding": True, "padding_side": "right"}
    given = list(texts)
    if text_config.model_type.startswith("siglip"):
        # SigLIP reads its embedding at the last position, and has only seen lower case. The
        # tokenizer that SigLIP 2 was published with leaves capitals as they are.
        given = [text.lower() for text in texts]
        padding = {"padding": "max_length", "max_length": longest}
    for text, tokens in zip(texts, tokenizer(given, **options)["input_ids"], strict=True):
        if len(tokens) > longest:
            raise SetupError(
                f"it takes texts of up to {longest} tokens, and {one_line(text, 60)!r} has "
                f"{len(tokens)}"
            )
    return tokenizer(given, **options, **padding, return_tensors="pt")


def _scale_and_bias(network: Any) -> tuple[float, float]:
    """The learned numbers that turn a cosine into the model's logit."""
    if hasattr(network, "temperature"):  # ALIGN divides by this.
        return 1 / float(network.temperature), 0.0
    return float(network.logit_scale.float().exp()), float(getattr(network, "logit_bias", 0.0))
