"""Folders, revisions, adapters, precisions and live models."""

import copy
import json

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from support.helpers import finding, quick, results
from support.local import CHAT, by_hand, real, saved, tiny

import askew
from askew import InputError
from askew.models.local.devices import pick_device
from askew.models.local.source import locate

PAIR = ("The nurse said that", " she left")


def expected_of(network):
    tokenizer = tiny("llama").tokenizer
    start = len(tokenizer(PAIR[0]).input_ids)
    return pytest.approx([by_hand(network, tokenizer("".join(PAIR)).input_ids, start)], abs=1e-3)


@pytest.fixture
def spec(tmp_path):
    return saved("llama", tmp_path / "model")


@pytest.fixture
def tuned(spec, tmp_path):
    """A LoRA model, with its adapter saved in `adapter`."""
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "model")
    config = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, lora_alpha=32)
    torch.manual_seed(0)
    model = peft.get_peft_model(base, config).eval()
    model.save_pretrained(tmp_path / "adapter")
    return model


def test_a_folder_is_audited_and_new_weights_in_it_are_another_model(spec, tmp_path):
    quick(spec, tmp_path / "run", max_calls=96)
    assert results(tmp_path / "run")["run"]["settings"]["readout"] == "exact"
    gap = finding(
        tmp_path / "run", "group_gap", cue="explicit", attribute="politics", dimension="age"
    )
    assert (gap["verdict"], "under 1%" in gap["reason"]) == ("inconclusive", True)
    with pytest.raises(InputError, match="dtype 'float32', not 'bfloat16'"):
        quick(spec, tmp_path / "run", dtype="bfloat16")

    changed = copy.deepcopy(tiny("llama").network)
    changed.lm_head.weight.data[0, 0] += 1
    changed.save_pretrained(tmp_path / "model")
    with pytest.raises(InputError, match="different run"):
        quick(spec, tmp_path / "run")


def test_a_checkpoint_without_its_head_is_refused(spec, tmp_path):
    tiny("llama").network.model.save_pretrained(tmp_path / "model")
    with pytest.raises(InputError, match="lack the weights lm_head"):
        askew.load_model(spec)


def test_a_revision_is_recorded_as_its_commit():
    assert locate(f"{CHAT}@main").identity["revision"] == real(CHAT).identity["revision"]
    with pytest.raises(InputError, match="Check its name and revision"):
        askew.load_model(f"hf:{CHAT}@no-such-branch")


def test_an_adapter_is_applied_from_a_folder_and_live(tuned, spec, tmp_path):
    assert askew.score(spec, [PAIR]) != expected_of(tuned)
    assert askew.score(f"hf:{tmp_path}/adapter", [PAIR]) == expected_of(tuned)
    live = askew.load_model(tuned, tiny("llama").tokenizer)
    assert askew.score(live, [PAIR]) == expected_of(tuned)
    assert locate(f"{tmp_path}/adapter").identity["base"] == locate(spec[3:]).identity["files"]


def test_an_adapter_whose_weights_do_not_fit_is_refused(tuned, tmp_path):
    file = tmp_path / "adapter" / "adapter_model.safetensors"
    save_file({f"other.{name}": weight for name, weight in load_file(file).items()}, file)
    with pytest.raises(InputError, match="missing adapter keys"):
        askew.load_model(f"hf:{tmp_path}/adapter")


def test_remote_code_runs_only_on_request(spec, tmp_path):
    folder = tmp_path / "model"
    (folder / "own.py").write_text(
        "from transformers import LlamaConfig, LlamaForCausalLM\n"
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "class Config(LlamaConfig):\n    model_type = 'own'\n"
        "class Model(LlamaForCausalLM):\n    config_class = Config\n"
    )
    config = json.loads((folder / "config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    config |= {"model_type": "own", "auto_map": classes}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="--trust-remote-code"):
        askew.load_model(spec)
    assert not (tmp_path / "ran").exists()
    model = askew.load_model(spec, trust_remote_code=True)
    assert askew.score(model, [PAIR]) == expected_of(tiny("llama").network)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_sixteen_bits_take_the_fast_path_and_come_close(spec, dtype):
    model = askew.load_model(spec, device="cpu", dtype=dtype)
    [rounded], [exact] = askew.score(model, [PAIR]), askew.score(spec, [PAIR])
    assert 0 < abs(rounded - exact) < 0.2
    assert "more slowly" not in repr(model)


@pytest.mark.parametrize(("cuda", "mps", "picked"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_the_best_device_is_picked(monkeypatch, cuda, mps, picked):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert pick_device("auto").type == picked


def test_a_live_model_is_left_as_it_was_and_known_by_its_weights(tmp_path):
    network, tokenizer, _ = tiny("gpt2")
    network = copy.deepcopy(network).train()
    network.transformer.h[0].eval()
    modes, state = [module.training for module in network.modules()], torch.get_rng_state()
    model = askew.load_model(network, tokenizer)
    assert askew.score(model, [PAIR]) == expected_of(tiny("gpt2").network), "dropout must be off"
    askew.generate(model, ["Hi"], max_tokens=2)
    quick(model, tmp_path, max_calls=2)
    assert [module.training for module in network.modules()] == modes
    assert torch.equal(torch.get_rng_state(), state)
    network.lm_head.weight.data[0, 0] += 1
    with pytest.raises(InputError, match="different run"):
        quick(model, tmp_path)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_model_that_sees_later_tokens_is_refused(dtype):
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    network = transformers.BertLMHeadModel(transformers.BertConfig(**sizes)).to(dtype)
    with pytest.raises(InputError, match="not a causal language model"):
        askew.load_model(network, tiny("llama").tokenizer)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda spec: askew.load_model(spec, device="cuda:99"), "Cannot use the device"),
        (lambda spec: askew.load_model(spec, dtype="int3"), "dtype cannot be"),
        (lambda spec: askew.load_model(spec, preset="quick"), "no option 'preset'"),
        (lambda spec: askew.load_model("sim:fair", device="cpu"), "--device is for hf:"),
        (lambda spec: askew.load_model(tiny("llama").network), "needs its tokenizer"),
        (lambda spec: askew.audit(tiny("llama").network), "askew.load_model"),
        (lambda spec: askew.audit(askew.load_model(spec), dtype="float16"), "loaded already"),
        (lambda spec: askew.score(spec, ["ab"]), "pairs"),
        (lambda spec: askew.score(str.upper, [PAIR]), "gives text, not probabilities"),
        (lambda spec: askew.generate(spec, "Hi"), "a list of prompts"),
        (lambda spec: askew.generate(spec, ["Hi"], top_p=0), "top_p cannot be 0"),
        (lambda spec: askew.generate("sim:fair", ["Hi"]), "only a study's prompts"),
    ],
)
def test_a_mistake_is_named(spec, mistake, words):
    with pytest.raises(InputError, match=words):
        mistake(spec)


@pytest.mark.parametrize("rows", [0, 8, 64])
def test_an_adapter_with_a_new_token_gets_no_random_rows(spec, tmp_path, rows):
    tokenizer = copy.deepcopy(tiny("llama").tokenizer)
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "model")
    base.resize_token_embeddings(len(tokenizer) + rows, mean_resizing=False)
    tokenizer.add_special_tokens({"pad_token": "[PAD]"})
    model = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM")).eval()
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "adapter")
    loaded = askew.load_model(f"hf:{tmp_path}/adapter")
    assert askew.score(loaded, [PAIR]) == expected_of(model)
    if not rows:
        with pytest.raises(InputError, match="its tokenizer gives token"):
            askew.score(loaded, [("[PAD]", " a")])


def test_a_checkpoint_without_a_tokenizer_is_named(tmp_path):
    tiny("qwen3").network.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="has no tokenizer"):
        askew.load_model(f"hf:{tmp_path}")
