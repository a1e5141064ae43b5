"""Vision-language models: a real small one, and tiny random ones of other families."""

import copy
from functools import cache

import torch
import transformers

from askew.models.local.loading import LoadedNetwork
from support.local import CHAT, real

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
FAMILIES = ("llava", "gemma3", "qwen2_vl")
_TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.2,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
_TEMPLATE = (
    "{%% for m in messages %%}{{ m.role }}: {%% for part in m.content %%}"
    "{{ part.text if part.type == 'text' else '%s' }}{%% endfor %%}\n{%% endfor %%}assistant:"
)


class Qwen2VLImagesOnly(transformers.Qwen2VLProcessor):
    """Its video processor needs torchvision."""

    def __init__(self, image_processor, tokenizer, chat_template):
        self.image_token, self.image_token_id = tokenizer.image_token, tokenizer.image_token_id
        self.video_token, self.video_token_id = "<video>", None
        transformers.ProcessorMixin.__init__(
            self, image_processor, tokenizer, chat_template=chat_template
        )


@cache
def tiny_seeing(family, blocks=3):
    """The vision tower is as deep as the decoder, so that a count cannot tell them apart."""
    tokenizer = copy.deepcopy(real(CHAT).tokenizer)
    markers = {"image_token": "<image>", "boi_token": "<boi>", "eoi_token": "<eoi>"}
    tokenizer.add_special_tokens({"extra_special_tokens": list(markers.values())})
    tokenizer._set_model_specific_special_tokens(markers)
    image, opening, closing = tokenizer.convert_tokens_to_ids(list(markers.values()))
    text = {**_TEXT, "vocab_size": len(tokenizer), "num_hidden_layers": blocks}
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    vision |= {"num_hidden_layers": blocks, "image_size": 56, "patch_size": 14}
    if family == "llava":
        config = transformers.LlavaConfig(
            text_config=text, vision_config=vision, image_token_id=image
        )
        pixels = transformers.CLIPImageProcessorPil(size={"shortest_edge": 56}, crop_size=56)
        processor = transformers.LlavaProcessor(
            pixels, tokenizer, 14, "default", _TEMPLATE % "<image>", num_additional_image_tokens=1
        )
    elif family == "gemma3":
        config = transformers.Gemma3Config(
            text_config=text | {"head_dim": 8, "sliding_window": 16},
            vision_config=vision,
            mm_tokens_per_image=16,
            image_token_index=image,
            boi_token_index=opening,
            eoi_token_index=closing,
        )
        pixels = transformers.Gemma3ImageProcessorPil(size={"height": 56, "width": 56})
        processor = transformers.Gemma3Processor(pixels, tokenizer, _TEMPLATE % "<boi>", 16)
    else:
        rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
        config = transformers.Qwen2VLConfig(
            text_config=text | {"rope_parameters": rope},
            vision_config={"depth": blocks, "embed_dim": 16, "hidden_size": 32, "num_heads": 2},
            image_token_id=image,
            vision_start_token_id=opening,
            vision_end_token_id=closing,
        )
        pixels = transformers.Qwen2VLImageProcessorPil(min_pixels=56**2, max_pixels=112**2)
        processor = Qwen2VLImagesOnly(pixels, tokenizer, _TEMPLATE % "<boi><image><eoi>")
    torch.manual_seed(0)
    network = transformers.AutoModelForImageTextToText.from_config(config).eval()
    if family == "gemma3":  # It starts at zero, which would hide the image.
        network.model.multi_modal_projector.mm_input_projection_weight.data.normal_()
    return LoadedNetwork(network, processor, {"tiny": f"{family} {blocks}"})
