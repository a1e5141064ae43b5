"""Tiny random models of the families whose layers are not plain attention."""

import torch
import transformers

VOCABULARY, WINDOW = 96, 8
_COMMON = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
_WINDOWS = {"sliding_window": WINDOW, "layer_types": ["sliding_attention", "full_attention"] * 2}
_EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
DELTA_NET = {
    "head_dim": 8,
    "layer_types": ["linear_attention", "full_attention"] * 2,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}
_MAMBA = {"mamba_n_heads": 8, "mamba_d_head": 8, "mamba_d_state": 4, "mamba_chunk_size": 8}
_LATENT = {"kv_lora_rank": 8, "q_lora_rank": 8, "qk_rope_head_dim": 4, "qk_nope_head_dim": 4}
_LATENT |= {"v_head_dim": 8, "num_key_value_heads": 4, "first_k_dense_replace": 4}

TREE, FORKS, NOTHING = "tree", "forks", "nothing"
# For each family: how it shares prompts, whether its replies take rows in turn, and its config.
FAMILIES = {
    "mistral": (TREE, True, {"sliding_window": WINDOW}),
    "gemma3_text": (TREE, True, {**_WINDOWS, "head_dim": 8}),
    "gemma4_text": (
        TREE,
        True,
        {
            **_WINDOWS,
            "head_dim": 8,
            "global_head_dim": 16,
            "num_kv_shared_layers": 2,
            "vocab_size_per_layer_input": VOCABULARY,
            "hidden_size_per_layer_input": 8,
        },
    ),
    "gpt_oss": (TREE, True, {**_WINDOWS, **_EXPERTS, "head_dim": 8}),
    "olmo3": (TREE, True, _WINDOWS),
    "deepseek_v3": (TREE, True, _LATENT),
    "lfm2": (FORKS, True, {"layer_types": ["conv", "full_attention"] * 2}),
    "qwen3_5_text": (FORKS, True, DELTA_NET),
    "qwen3_next": (FORKS, True, {**DELTA_NET, "mlp_only_layers": [0, 1, 2, 3]}),
    "granitemoehybrid": (
        FORKS,
        True,
        {**_MAMBA, **_EXPERTS, "layer_types": ["linear_attention", "full_attention"] * 2},
    ),
    "falcon_h1": (FORKS, True, {**_MAMBA, "mamba_d_ssm": 64, "head_dim": 8}),
    "nemotron_h": (
        FORKS,
        True,
        {
            "layers_block_type": ["mamba", "mlp", "attention", "mamba"],
            "head_dim": 8,
            "mamba_num_heads": 8,
            "mamba_head_dim": 8,
            "ssm_state_size": 4,
            "n_groups": 2,
            "chunk_size": 8,
        },
    ),
    "mamba2": (FORKS, True, {"num_heads": 8, "head_dim": 8, "n_groups": 2, "chunk_size": 8}),
    # transformers forgets Mamba's state when it is fed several tokens after a cache.
    "mamba": (NOTHING, False, {}),
    "llama4_text": (
        FORKS,
        False,
        {**_EXPERTS, "head_dim": 8, "intermediate_size_mlp": 48, "attention_chunk_size": WINDOW},
    ),
    "bloom": (FORKS, False, {}),
    "rwkv": (NOTHING, False, {}),
}


def build(family, **changes):
    config = transformers.AutoConfig.for_model(family, **_COMMON | FAMILIES[family][2] | changes)
    torch.manual_seed(0)
    return transformers.AutoModelForCausalLM.from_config(config).eval()
