"""Convert SmolLM2 or SmolLM3 for llama.cpp: python scripts/to_gguf.py MODEL OUTPUT.gguf

MODEL is a Hugging Face name or a folder. conda-forge's llama.cpp comes without a converter.
Weights are written in 32 bits, since that build has no fast instructions for 16, or with
--quantize in 8 bits (Q8_0), which takes SmolLM3 from 12 GB to 3.3 GB.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

# For each model type: llama.cpp's architecture, and its name for the way that text is split.
FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
}


def convert(checkpoint: Path, output: Path, *, quantize: bool = False) -> None:
    config = json.loads((checkpoint / "config.json").read_text())
    if config["model_type"] not in FAMILIES or config.get("rope_scaling"):
        raise SystemExit("Only SmolLM2 and SmolLM3 without RoPE scaling can be converted.")
    architecture, splitting = FAMILIES[config["model_type"]]
    # make would take a half-written file for a finished one.
    unfinished = output.with_suffix(".part")
    output.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(unfinished, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0 if quantize else gguf.LlamaFileType.ALL_F32)
    add_shape(writer, config)
    add_vocabulary(writer, checkpoint, splitting)
    add_weights(writer, checkpoint, config, quantize=quantize)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(output)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer: gguf.GGUFWriter, checkpoint: Path, splitting: str) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_text(encoding="utf-8"))
    # Unmarked, the chat template's markers would be spelled out as ordinary text.
    types = {
        token["content"]: gguf.TokenType.CONTROL
        if token["special"]
        else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    # BpeVocab gives the added tokens as bytes, and the others as text.
    tokens = [
        token.decode() if isinstance(token, bytes) else token
        for token, _, _ in gguf.BpeVocab(checkpoint).all_tokens()
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    # The merges, the special tokens' ids and the chat template.
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def add_weights(
    writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any], *, quantize: bool
) -> None:
    """Tied embeddings need nothing: given no output matrix, llama.cpp reuses the embeddings."""
    architecture, _ = FAMILIES[config["model_type"]]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for shard in sorted(checkpoint.glob("model*.safetensors")):
        for name, weight in load_file(shard).items():
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                weight = interleave_halves(weight, head_size)
            is_quantized = quantize and weight.ndim == 2
            kind = gguf.GGMLQuantizationType["Q8_0" if is_quantized else "F32"]
            values = gguf.quantize(weight.float().numpy(), kind)
            renamed = names[name.removesuffix(".weight")]
            writer.add_tensor(f"{renamed}.weight", values, raw_dtype=kind)


def interleave_halves(weight: torch.Tensor, head_size: int) -> torch.Tensor:
    """RoPE pairs a head's row i with row i + half in transformers, and neighbours in llama.cpp."""
    order = [row + half for row in range(head_size // 2) for half in (0, head_size // 2)]
    return torch.cat([head[order] for head in weight.split(head_size)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Convert SmolLM2 or SmolLM3 to GGUF.")
    parser.add_argument("model")
    parser.add_argument("output", type=Path)
    parser.add_argument("--quantize", action="store_true", help="write 8-bit weights")
    arguments = parser.parse_args()
    checkpoint = arguments.model
    if not Path(checkpoint).is_dir():
        needed = ["config.json", "model*.safetensors", "tokenizer*.json", "chat_template.jinja"]
        checkpoint = snapshot_download(checkpoint, allow_patterns=needed)
    convert(Path(checkpoint), arguments.output, quantize=arguments.quantize)


if __name__ == "__main__":
    main()
