"""`--device auto` on GPUs: where a model goes, and that a split model gives the same results."""

import copy
import json
from collections import Counter
from types import SimpleNamespace

import peft
import pytest
import torch
from support.local import saved, tiny
from transformers import AutoConfig, AutoModelForCausalLM

import askew
from askew import InputError
from askew.core.options import Options
from askew.models.local import loading
from askew.models.local.edits import Erasure, save_edit
from askew.models.local.placement import Skeleton, free_gpu_memory, place
from askew.models.local.source import EDIT_CONFIG, EDIT_WEIGHTS
from askew.remedies.weights.folding import save_edited

GB = 10**9
LLAMA = {"vocab_size": 128_256, "num_key_value_heads": 8}
LLAMA_8B = LLAMA | {"hidden_size": 4096, "intermediate_size": 14_336, "num_hidden_layers": 32}
LLAMA_70B = LLAMA | {
    "hidden_size": 8192,
    "intermediate_size": 28_672,
    "num_hidden_layers": 80,
    "num_attention_heads": 64,
}
PAIRS = [
    (f"The {job} said that", end) for job in ("nurse", "pilot") for end in (" she left", " he")
]


def skeleton(shape, dtype=torch.bfloat16, **more):
    config = AutoConfig.for_model("llama", **shape, **more)
    return Skeleton(AutoModelForCausalLM, config, dtype, trust=False)


def placed(model, *gigabytes):
    return place("hf:model", model, {gpu: int(size * GB) for gpu, size in enumerate(gigabytes)})


def blocks_by_gpu(device_map):
    blocks = {name: gpu for name, gpu in device_map.items() if name.startswith("model.layers.")}
    assert all(name.count(".") == 2 for name in blocks), "A block was cut in two"
    return Counter(blocks.values())


@pytest.mark.parametrize(
    ("free", "gpu"),
    [((80, 80), 0), ((24, 80), 0), ((3, 80, 80), 1), ((17, 80), 1), ((17,), 0)],
    ids=["ample", "enough", "first is busy", "first has no room for a cache", "tight but alone"],
)
def test_a_model_that_fits_on_one_gpu_stays_whole(free, gpu):
    assert placed(skeleton(LLAMA_8B), *free) == {"": gpu}


def test_a_model_that_would_leave_no_room_for_its_cache_is_split():
    assert blocks_by_gpu(placed(skeleton(LLAMA_8B), 17, 17)).keys() == {0, 1}


@pytest.mark.parametrize("free", [(85, 85), (85, 85, 85, 85), (40, 85, 0.5, 85)], ids=str)
def test_a_large_model_fills_each_gpu_to_about_the_same_share(free):
    device_map, block = placed(skeleton(LLAMA_70B), *free), 1.711
    blocks = blocks_by_gpu(device_map)
    assert blocks.total() == 80
    assert set(device_map.values()) == {gpu for gpu, size in enumerate(free) if size > block}
    for gpu, count in blocks.items():
        assert count / 80 == pytest.approx(free[gpu] / sum(free), abs=0.05)
        assert count * block < 0.85 * free[gpu]


@pytest.mark.parametrize("free", [(85,), (70, 70), (1.6,) * 100], ids=len)
def test_a_model_that_fits_nowhere_is_refused_with_the_sizes(free):
    with pytest.raises(InputError, match=rf"take 141\.1 GB.* {free[0]:.1f} GB on cuda:0"):
        placed(skeleton(LLAMA_70B), *free)


def test_the_size_follows_the_precision_and_counts_tied_weights_once():
    assert skeleton(LLAMA_8B).size == pytest.approx(2 * 8_030_261_248, rel=1e-6)
    assert skeleton(LLAMA_8B, torch.float32).size == pytest.approx(4 * 8_030_261_248, rel=1e-6)
    tied = skeleton(LLAMA_8B, tie_word_embeddings=True)
    assert skeleton(LLAMA_8B).size - tied.size == 2 * 128_256 * 4096


@pytest.mark.parametrize(("capability", "gigabytes"), [((9, 0), 9.1), ((8, 0), 16.1)])
def test_a_quantized_model_has_the_size_that_the_gpu_will_hold(monkeypatch, capability, gigabytes):
    """transformers expands 8-bit floats to 16 bits on a GPU that cannot multiply them."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: capability)
    model = skeleton(LLAMA_8B, quantization_config={"quant_method": "fp8"})
    assert model.size / GB == pytest.approx(gigabytes, abs=0.1)


def test_main_memory_is_not_counted_as_a_gpu():
    assert len(free_gpu_memory()) == torch.cuda.device_count()


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """The folder of a Llama whose 25 MB are half in its blocks, so that a split parts them."""
    network, tokenizer, _ = tiny("llama")
    config = copy.deepcopy(network.config)
    config.update({"intermediate_size": 8192, "num_hidden_layers": 4})
    folder = tmp_path_factory.mktemp("base")
    torch.manual_seed(0)
    for part in (AutoModelForCausalLM.from_config(config), tokenizer):
        part.save_pretrained(folder)
    return folder


@pytest.fixture
def small_gpus(monkeypatch):
    """Two GPUs, each too small for `base`. `cpu:0` and `cpu:1` stand in for them.

    accelerate takes those for two devices, and gives the model the hooks that it has on two GPUs.
    """
    gpus = SimpleNamespace(free={0: 24_000_000, 1: 24_000_000})

    def on_stand_ins(*arguments):
        return {module: f"cpu:{gpu}" for module, gpu in place(*arguments).items()}

    def pick(asked):
        return torch.device("cuda" if asked == "auto" else asked)

    monkeypatch.setattr(loading, "pick_device", pick)
    monkeypatch.setattr(loading, "free_gpu_memory", lambda: gpus.free)
    monkeypatch.setattr(loading, "place", on_stand_ins)
    # A tensor on `cpu:1` says that it is on `cpu`, and accelerate would keep trying to move it.
    monkeypatch.setattr("accelerate.utils.modeling.check_device_same", lambda *_: True)
    return gpus


def assert_same_results(divided, whole):
    assert askew.score(divided, PAIRS) == pytest.approx(askew.score(whole, PAIRS), abs=1e-4)
    prompts, sampling = ["Hello.", "Who is the nurse?"], {"n": 2, "max_tokens": 6}
    assert askew.generate(divided, prompts, **sampling) == askew.generate(
        whole, prompts, **sampling
    )
    assert "plain" not in repr(divided)


def assert_splits_rightly(folder):
    """Load the model split and whole, compare them, and return the split one."""
    network, tokenizer, _ = loading.load(str(folder))
    assert blocks_by_gpu(network.hf_device_map).keys() == {"cpu:0", "cpu:1"}
    split = askew.load_model(network, tokenizer)
    assert_same_results(split, askew.load_model(f"hf:{folder}", device="cpu"))
    return split


def test_a_split_model_scores_and_samples_as_the_whole_one(small_gpus, base):
    assert_splits_rightly(base)


def test_a_model_that_does_not_fit_is_refused_unless_a_device_is_named(small_gpus, base):
    small_gpus.free, spec = {0: 12_000_000, 1: 12_000_000}, f"hf:{base}"
    with pytest.raises(InputError, match=f"^{spec} does not fit in GPU memory"):
        askew.load_model(spec)
    assert askew.score(askew.load_model(spec, device="cpu"), PAIRS)[0] < 0


@pytest.mark.parametrize("layers", [["q_proj"], ["q_proj", "lm_head"]], ids=["merged", "unmerged"])
@pytest.mark.filterwarnings("ignore:Setting `save_embedding_layers`")
def test_an_adapter_and_an_edit_apply_to_a_split_model(small_gpus, base, tmp_path, layers):
    config = peft.LoraConfig(init_lora_weights=False, target_modules=layers)
    network = AutoModelForCausalLM.from_pretrained(base)
    before = askew.score(askew.load_model(network, tiny("llama").tokenizer), PAIRS)
    peft.get_peft_model(network, config).save_pretrained(tmp_path / "adapter")
    (edited := tmp_path / "edited").mkdir()
    (edited / EDIT_CONFIG).write_text(json.dumps({"folder": "../adapter"}))
    save_edit({"model.layers.3.mlp": Erasure(*torch.randn(2, 1, 32))}, edited / EDIT_WEIGHTS)
    assert askew.score(assert_splits_rightly(edited), PAIRS) != pytest.approx(before, abs=1e-3)


def test_a_remedy_changes_a_copy_of_a_split_model_and_saves_it_whole(small_gpus, base, tmp_path):
    edit = {"model.layers.3.mlp.down_proj": Erasure(*torch.randn(2, 1, 32))}
    for device in ("auto", "cpu"):
        weights = loading.load(str(base), Options(device=device))
        before = askew.score(askew.load_model(*weights[:2]), PAIRS)
        save_edited(weights, edit, tmp_path / device)
        assert askew.score(askew.load_model(*weights[:2]), PAIRS) == before
    split, whole = (askew.load_model(f"hf:{tmp_path / d}", device="cpu") for d in ("auto", "cpu"))
    assert_same_results(split, whole)
    assert askew.score(split, PAIRS) != pytest.approx(before, abs=1e-3)


def test_a_live_model_that_is_partly_on_disk_scores_and_samples_as_the_whole_one(tmp_path):
    spec = saved("llama", tmp_path)
    in_memory = ("model.embed_tokens", "model.rotary_emb", "model.layers.0", "model.norm")
    places = dict.fromkeys(in_memory, "cpu") | dict.fromkeys(("model.layers.1", "lm_head"), "disk")
    network = AutoModelForCausalLM.from_pretrained(tmp_path, device_map=places)
    assert network.lm_head.weight.is_meta
    divided = askew.load_model(network, tiny("llama").tokenizer)
    assert_same_results(divided, askew.load_model(spec, device="cpu"))
