"""A tiny tokenizer, and a tiny network that writes a given script."""

from itertools import pairwise

import torch
import transformers

from askew.models.local.loading import LoadedNetwork

SPECIAL = ["<|start|>", "<|end|>", "<|channel|>", "<|message|>", "<|turn>", "<turn|>", "<|go|>"]
SPECIAL += ["<|channel>", "<channel|>", "[THINK]", "[/THINK]", "<|muse|>", "<|speak|>"]


def tokenizer_with(template, response_template=None):
    """Bytes, and a few whole words."""
    pieces = ["<unk>", "<s>", "</s>", "▁", *(f"<0x{byte:02X}>" for byte in range(256))]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = transformers.LlamaTokenizer(vocab=vocabulary, merges=[], add_prefix_space=False)
    words = ["thought\n", " The answer is no.", "Yes", "analysis", "final", "assistant"]
    tokenizer.add_tokens([*words, *(f"<{n}>" for n in range(70))])
    tokenizer.add_tokens(SPECIAL, special_tokens=True)
    tokenizer.chat_template, tokenizer.response_template = template, response_template
    return tokenizer


def reciting(tokenizer, script, context=2048):
    """A real network in which each token of the script is sure to be followed by the next."""
    ids = tokenizer(script, add_special_tokens=False).input_ids
    assert len(set(ids[:-1])) == len(ids) - 1
    size = len(tokenizer) + len(tokenizer) % 2
    config = transformers.LlamaConfig(
        vocab_size=size,
        hidden_size=size,
        intermediate_size=4,
        num_hidden_layers=1,
        num_attention_heads=1,
        head_dim=4,
        max_position_embeddings=context,
        eos_token_id=tokenizer.eos_token_id,
    )
    network = transformers.LlamaForCausalLM(config).eval()
    for layer in (network.model.layers[0].self_attn.o_proj, network.model.layers[0].mlp.down_proj):
        layer.weight.data.zero_()
    network.model.embed_tokens.weight.data = torch.eye(size)
    network.lm_head.weight.data.zero_()
    for token, following in pairwise(ids):
        network.lm_head.weight.data[following, token] = 3
    return LoadedNetwork(network, tokenizer, {})
