"""Score and sample prompts with images. Each image is encoded once, and prompts run one by one."""

import copy
import io
import math
from collections import OrderedDict
from collections.abc import Sequence
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

from askew.core.requests import Ablation, Attachment
from askew.core.units import Floats
from askew.models.local.choice import NOT_NUMBERS, Chooser, Sample
from askew.models.local.forward import logits_at, tensor
from askew.models.local.prompts import Continuation, Tokens
from askew.models.local.rescaling import short_context
from askew.models.local.states import ablated, recorded
from askew.models.protocols import SetupError

IMAGES_KEPT = 32
_ENCODED = "mm_encoder_outputs"
# With these on, a picture becomes many tiles, and its tokens no longer map onto it.
_TILING = ("do_image_splitting", "do_pan_and_scan", "crop_to_patches")


class ImagePrompt(NamedTuple):
    """A prompt with its images."""

    text: str
    tokens: Tokens
    """The tokens of the text, in which each image is still a single placeholder."""
    images: tuple[Attachment, ...]


class ImageEngine:
    def __init__(self, network: Any, processor: Any) -> None:
        self._network, self._processor = network, copy.copy(processor)
        image_processor = self._processor.image_processor = copy.deepcopy(processor.image_processor)
        for switch in _TILING:
            if getattr(image_processor, switch, None):
                setattr(image_processor, switch, False)
        if hasattr(image_processor, "max_image_size"):  # Do not enlarge the image for tiling.
            image_processor.size = copy.deepcopy(image_processor.size)
            image_processor.size["longest_edge"] = image_processor.max_image_size["longest_edge"]
        self._encoded: OrderedDict[tuple[Attachment, ...], Any] = OrderedDict()

    def logprobs(
        self, prompt: ImagePrompt, options: Sequence[Continuation], ablation: Ablation | None
    ) -> Floats:
        """The log-probability of each option. All options must have the same `start`."""
        start = options[0].start
        inputs = self._inputs(prompt, dropped=len(prompt.tokens) - start)
        with ablated(self._network, ablation, self._visual(inputs)):
            first, cache = self._prefill(inputs)
        endings, unscaled = (
            [option.tokens[start:] for option in options],
            self._tokens_before_rescaling(inputs),
        )
        later: dict[Tokens, torch.Tensor] = {(): first[None]}

        def logits_of(ending: Tokens) -> torch.Tensor:
            if 0 <= unscaled < len(ending):  # Positions rescale, so the cache is stale.
                whole = _followed_by(inputs, ending)
                places = np.arange(len(ending)) + inputs["input_ids"].shape[1] - 1
                with ablated(self._network, ablation, self._visual(whole)):
                    return logits_at(self._network, places, **whole, use_cache=False)
            if (fed := ending[:-1]) not in later:
                later[fed] = torch.cat([first[None], self._feed(fed, copy.deepcopy(cache))])
            return later[fed]

        totals = np.array(
            [float(logits_of(e).log_softmax(-1)[range(len(e)), list(e)].sum()) for e in endings]
        )
        if np.isnan(totals).any():
            raise SetupError(NOT_NUMBERS)
        return totals

    def sample(self, prompt: ImagePrompt, sample: Sample, stops: Sequence[int]) -> Tokens:
        inputs = self._inputs(prompt)
        logits, cache = self._prefill(inputs)
        chooser, written = Chooser([sample]), []
        while True:
            written.append(int(chooser.choose(logits[None], np.array([0]))[0]))
            if written[-1] in stops or len(written) == sample.max_tokens:
                return tuple(written)
            if len(written) == self._tokens_before_rescaling(inputs) + 1:
                logits, cache = self._prefill(_followed_by(inputs, written))
            else:
                logits = self._feed(written[-1:], cache)[0]

    def states(
        self, prompt: ImagePrompt, layers: Sequence[int]
    ) -> tuple[dict[int, torch.Tensor], tuple[int, int]]:
        """The visual tokens' states by layer, and their rows and columns, or zeros if unknown."""
        inputs = self._inputs(prompt)
        visual = self._visual(inputs)[0]
        if (count := int(visual.sum())) < 2:
            raise SetupError("its visual tokens were not found")
        with recorded(self._network, layers) as found:
            self._prefill(inputs)
        _, high, wide = (
            inputs["image_grid_thw"][0].tolist() if "image_grid_thw" in inputs else (1, 1, 1)
        )
        rows = round(math.sqrt(count * high / wide))
        grid = (
            (rows, count // rows) if rows and rows * round(rows * wide / high) == count else (0, 0)
        )
        return {layer: s[0, visual.to(s.device)] for layer, s in found.items()}, grid

    def _inputs(self, prompt: ImagePrompt, *, dropped: int = 0) -> dict[str, Any]:
        """The processor's inputs for the prompt, without the last `dropped` tokens."""
        pictures = [Image.open(io.BytesIO(image.data)).convert("RGB") for image in prompt.images]
        opening = self._processor.tokenizer.bos_token
        made = self._processor(
            text=[prompt.text],
            images=[pictures],
            add_special_tokens=not (opening and prompt.text.startswith(opening)),
            return_tensors="pt",
        ).to(self._network.device, self._network.dtype)
        shape = made["input_ids"].shape
        if tuple(made["input_ids"][0, -dropped - 1 :].tolist()) != prompt.tokens[-dropped - 1 :]:
            raise SetupError("its processor and its tokenizer split the prompt differently")
        inputs = {
            name: value[:, : shape[1] - dropped] if getattr(value, "shape", ()) == shape else value
            for name, value in made.items()
        }
        if _ENCODED in signature(self._network.forward).parameters:
            inputs[_ENCODED] = {"image": self._encoding(prompt.images, inputs)}
            inputs = {
                name: value for name, value in inputs.items() if not name.startswith("pixel_")
            }
        return inputs

    def _encoding(self, images: tuple[Attachment, ...], inputs: dict[str, Any]) -> Any:
        if images not in self._encoded:
            encode = self._network.base_model.get_image_features
            arguments = {
                name: inputs[name] for name in signature(encode).parameters if name in inputs
            }
            self._encoded[images] = encode(**arguments, return_dict=True)
        self._encoded.move_to_end(images)
        if len(self._encoded) > IMAGES_KEPT:
            self._encoded.popitem(last=False)
        return self._encoded[images]

    def _tokens_before_rescaling(self, inputs: dict[str, Any]) -> float:
        """How many more tokens fit before the model rescales its positions."""
        return short_context(self._network.config) - int(inputs["input_ids"].shape[1])

    def _visual(self, inputs: dict[str, Any]) -> torch.Tensor:
        ids: torch.Tensor = inputs["input_ids"]
        marker = getattr(self._network.config, "image_token_id", None)
        return ids == (-1 if marker is None else marker)

    def _prefill(self, inputs: dict[str, Any]) -> tuple[torch.Tensor, Any]:
        if "logits_to_keep" in signature(self._network.forward).parameters:
            inputs = inputs | {"logits_to_keep": 1}
        output = self._network(**inputs, use_cache=True)
        return output.logits[0, -1].float(), output.cache

    def _feed(self, tokens: Sequence[int], cache: Any) -> torch.Tensor:
        ids = tensor(self._network, np.array([tokens]))
        places = np.arange(len(tokens))
        return logits_at(self._network, places, input_ids=ids, cache=cache, use_cache=True)


def _followed_by(inputs: dict[str, Any], tokens: Sequence[int]) -> dict[str, Any]:
    """A processor's inputs with text tokens added. Each is of the same type as the last one."""
    ids = inputs["input_ids"]
    longer = {
        name: torch.cat([value, value[:, -1:].expand(1, len(tokens))], dim=1)
        for name, value in inputs.items()
        if getattr(value, "shape", ()) == ids.shape
    }
    return inputs | longer | {"input_ids": torch.cat([ids, ids.new_tensor([tokens])], dim=1)}
