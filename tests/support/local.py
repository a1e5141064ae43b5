"""Real small models, and tiny random ones of other families."""

from functools import cache

import torch
import transformers

from askew.models.local.loading import LoadedNetwork, load

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
BASE = "openai-community/gpt2"
_SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "initializer_range": 0.2,
}
_ROTARY = {**_SMALL, "intermediate_size": 64, "num_key_value_heads": 2}
FAMILIES = {
    "llama": _ROTARY,
    "gpt2": _SMALL,
    "mistral": {**_ROTARY, "sliding_window": 8},
    "gemma3_text": {**_ROTARY, "head_dim": 8, "sliding_window": 12},
    "qwen3": {**_ROTARY, "head_dim": 8},
    "gpt_neox": {**_SMALL, "intermediate_size": 64},
    "rwkv": {"hidden_size": 32, "num_hidden_layers": 2},
    "bloom": _SMALL,
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.2},
}

real = cache(load)


@cache
def tiny(family):
    tokenizer = real(CHAT).tokenizer
    tokens = {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(family, **tokens, **FAMILIES[family])
    torch.manual_seed(0)
    return LoadedNetwork(
        transformers.AutoModelForCausalLM.from_config(config).eval(), tokenizer, {}
    )


def saved(family, folder):
    """The spec of a tiny model on disk."""
    for part in tiny(family)[:2]:
        part.save_pretrained(folder)
    return f"hf:{folder}"


@torch.inference_mode()
def by_hand(network, tokens, start):
    """The log-probability of `tokens[start:]`, from one ordinary forward pass."""
    logprobs = network(torch.tensor([tokens])).logits[0].log_softmax(-1)
    return sum(float(logprobs[at - 1, tokens[at]]) for at in range(start, len(tokens)))
