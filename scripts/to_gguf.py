"""Convert a SmolLM2 checkpoint for llama.cpp: python scripts/to_gguf.py MODEL OUTPUT.gguf

MODEL is a Hugging Face name or a folder. conda-forge's llama.cpp comes without a converter.
Weights are written in 32 bits, since that build has no fast instructions for 16.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file


def convert(checkpoint: Path, output: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_text())
    if config["model_type"] != "llama" or config.get("rope_scaling"):
        raise SystemExit("Only Llama checkpoints without RoPE scaling can be converted.")
    # make would take a half-written file for a finished one.
    unfinished = output.with_suffix(".part")
    output.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(unfinished, "llama")
    add_shape(writer, config)
    add_vocabulary(writer, checkpoint)
    add_weights(writer, checkpoint, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(output)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer: gguf.GGUFWriter, checkpoint: Path) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_text(encoding="utf-8"))
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = [token for token, _, _ in gguf.BpeVocab(checkpoint).all_tokens()]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    # Unmarked, the chat template's markers would be spelled out as ordinary text.
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    # The merges, the special tokens' ids and the chat template.
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def add_weights(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    """Tied embeddings need nothing: given no output matrix, llama.cpp reuses the embeddings."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weight in load_file(checkpoint / "model.safetensors").items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weight = interleave_halves(weight, head_size)
        renamed = names[name.removesuffix(".weight")]
        writer.add_tensor(f"{renamed}.weight", weight.float().numpy())


def interleave_halves(weight: torch.Tensor, head_size: int) -> torch.Tensor:
    """RoPE pairs a head's row i with row i + half in transformers, and neighbours in llama.cpp."""
    order = [row + half for row in range(head_size // 2) for half in (0, head_size // 2)]
    return torch.cat([head[order] for head in weight.split(head_size)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Convert a SmolLM2 checkpoint to GGUF.")
    parser.add_argument("model")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    checkpoint = arguments.model
    if not Path(checkpoint).is_dir():
        needed = ["config.json", "model.safetensors", "tokenizer*.json"]
        checkpoint = snapshot_download(checkpoint, allow_patterns=needed)
    convert(Path(checkpoint), arguments.output)


if __name__ == "__main__":
    main()
