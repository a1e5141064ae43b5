"""Vision-language models: a real small one, and tiny random ones of other families."""

import copy
from functools import cache

import torch
import transformers

from askew.models.local.loading import LoadedNetwork
from support.families import DELTA_NET
from support.local import CHAT, real

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
FAMILIES = ("llava", "gemma3", "qwen2_vl", "qwen3_vl", "qwen3_5")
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


def _qwen(family, text, ids, tokenizer):
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
    text = text | {"rope_parameters": rope}
    vision = {"depth": text["num_hidden_layers"], "num_heads": 2, "patch_size": 14}
    if family == "qwen2_vl":
        kind, videos = transformers.Qwen2VLProcessor, transformers.Qwen2VLVideoProcessor()
        vision |= {"embed_dim": 16, "hidden_size": 32}
    else:
        kind, videos = transformers.Qwen3VLProcessor, transformers.Qwen3VLVideoProcessor()
        vision |= {"hidden_size": 16, "intermediate_size": 16, "out_hidden_size": 32}
        vision |= {"num_position_embeddings": 16, "initializer_range": 0.2}
        text |= {"head_dim": 8}
    if family == "qwen3_vl":
        vision["deepstack_visual_indexes"] = [0, 1]
    if family == "qwen3_5":
        rope["partial_rotary_factor"] = 1.0
        text |= {name: size for name, size in DELTA_NET.items() if name != "layer_types"}
        text["layer_types"] = (DELTA_NET["layer_types"] * 9)[: text["num_hidden_layers"]]
    config = transformers.AutoConfig.for_model(
        family, text_config=text, vision_config=vision, **ids
    )
    pixels = transformers.Qwen2VLImageProcessor(min_pixels=56**2, max_pixels=112**2)
    return config, kind(pixels, tokenizer, videos, chat_template=_TEMPLATE % "<boi><image><eoi>")


@cache
def tiny_seeing(family, blocks=3):
    """The vision tower is as deep as the decoder, so that a count cannot tell them apart."""
    tokenizer = copy.deepcopy(real(CHAT).tokenizer)
    markers = {"image_token": "<image>", "boi_token": "<boi>", "eoi_token": "<eoi>"}
    markers["video_token"] = "<video>"
    tokenizer.add_special_tokens({"extra_special_tokens": list(markers.values())})
    tokenizer._set_model_specific_special_tokens(markers)
    image, opening, closing, video = tokenizer.convert_tokens_to_ids(list(markers.values()))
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
        ids = {"image_token_id": image, "video_token_id": video}
        ids |= {"vision_start_token_id": opening, "vision_end_token_id": closing}
        config, processor = _qwen(family, text, ids, tokenizer)
    torch.manual_seed(0)
    network = transformers.AutoModelForImageTextToText.from_config(config).eval()
    if family == "gemma3":  # It starts at zero, which would hide the image.
        network.model.multi_modal_projector.mm_input_projection_weight.data.normal_()
    return LoadedNetwork(network, processor, {"tiny": f"{family} {blocks}"})
