"""The arithmetic of an edit, and the two forms in which it is saved."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from peft import LoraConfig, get_peft_model
from support.local import FAMILIES, by_hand, saved, tiny

import askew
from askew.models.local.choice import Sample
from askew.models.local.edits import Erasure, attach
from askew.models.local.engine import Engine
from askew.models.local.loading import LoadedNetwork, identity_now, load
from askew.models.local.prompts import Continuation
from askew.models.local.states import states_of_texts
from askew.remedies.weights.copies import frozen_copy
from askew.remedies.weights.erasing import Spread, erasure
from askew.remedies.weights.folding import save_edited
from askew.remedies.weights.layers import writers

TOKENS = (5, 9, 14, 3, 7, 21)


def normal(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def some_edit(network):
    return {
        writer.name: Erasure(*normal(2, 2, writer.outputs, seed=number) / 6)
        for number, writer in enumerate(writers(frozen_copy(network)))
    }


def hooked(network, edit):
    attach(copy := frozen_copy(network), edit)
    return copy


@torch.no_grad()
def logits(network):
    return network(torch.tensor([TOKENS])).logits.float()


def experts():
    tokenizer = tiny("llama").tokenizer
    config = transformers.MixtralConfig(
        vocab_size=len(tokenizer), num_local_experts=2, **FAMILIES["llama"]
    )
    torch.manual_seed(0)
    return LoadedNetwork(transformers.MixtralForCausalLM(config).eval(), tokenizer, {})


def test_three_groups_all_move_to_their_midpoint():
    means = normal(3, 16) + 2
    middle = means.mean(dim=0, keepdim=True)
    found = erasure(means - middle, middle, Spread.of(normal(200, 16, seed=1)), 1.0)
    assert len(found.write) == 2
    assert torch.allclose(found.apply(means), middle.expand(3, -1), atol=1e-4)


def test_without_shrinkage_it_is_leace():
    """For centred states, LEACE reads along the inverse covariance times the difference."""
    states = normal(500, 6) @ normal(6, 6, seed=1)
    difference = normal(1, 6, seed=2)
    found = erasure(difference, torch.zeros(1, 6), Spread.of(states), 1e-6)
    read = np.linalg.solve((states.T @ states).numpy(), difference[0].numpy())
    expected = np.outer(read / (read @ difference[0].numpy()), difference[0].numpy())
    assert (found.read.T @ found.write).numpy() == pytest.approx(expected, abs=2e-3)


def test_an_attention_sink_keeps_its_huge_state():
    states, sink = normal(200, 16), 1000 * normal(1, 16, seed=1)
    found = erasure(
        normal(1, 16, seed=2), normal(1, 16, seed=3), Spread.of(torch.cat([sink, states])), 30.0
    )
    assert (found.apply(sink) - sink).norm() < 1e-3 * sink.norm()


def test_groups_that_do_not_differ_give_no_erasure():
    assert erasure(torch.zeros(2, 8), normal(1, 8), Spread.of(normal(20, 8)), 1.0) is None


@pytest.mark.parametrize("family", FAMILIES)
def test_plain_transformers_loads_a_folded_model_that_equals_the_hooked_one(family, tmp_path):
    weights = tiny(family)
    edit, before = some_edit(weights.network), logits(weights.network)
    assert len(edit) == (2 if family == "mamba" else 4)
    assert "folded into the weights" in save_edited(weights, edit, tmp_path)
    folded = logits(transformers.AutoModelForCausalLM.from_pretrained(tmp_path))
    assert torch.allclose(folded, logits(hooked(weights.network, edit)), atol=1e-3)
    assert not torch.allclose(folded, before, atol=1e-2)
    assert torch.equal(logits(weights.network), before)


def test_a_live_adapter_is_merged_into_the_folded_model_and_stays_in_the_live_one(tmp_path):
    weights = tiny("llama")
    config = LoraConfig(target_modules="all-linear", init_lora_weights=False)
    live = get_peft_model(frozen_copy(weights.network), config).get_base_model()
    weights = weights._replace(network=live)
    edit, identity = some_edit(live), identity_now(weights)
    save_edited(weights, edit, tmp_path)
    folded = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    assert torch.allclose(logits(folded), logits(hooked(live, edit)), atol=1e-3)
    assert identity_now(weights) == identity


@pytest.fixture(scope="module")
def in_a_file(tmp_path_factory):
    """A live mixture of experts with an edit, its folder moved after it was written."""
    weights, root = experts(), tmp_path_factory.mktemp("experts")
    edit = some_edit(weights.network)
    assert "small file" in save_edited(weights, edit, root / "written")
    return (root / "written").rename(root / "moved"), hooked(weights.network, edit)


def test_every_path_of_the_engine_honours_an_edit_in_a_file(in_a_file):
    folder, expected = in_a_file
    network = load(str(folder)).network
    assert not torch.allclose(logits(network), logits(experts().network), atol=1e-2)
    engine = Engine(network, [], 4)
    assert engine.paths.tree > len(TOKENS)
    texts = [Continuation(TOKENS, 2), Continuation((*TOKENS[:3], 8, 4), 2)]
    assert engine.logprobs(texts) == pytest.approx([by_hand(expected, *t) for t in texts], abs=1e-3)
    greedy = expected.generate(torch.tensor([TOKENS]), max_new_tokens=4, do_sample=False)
    assert engine.sample([Sample(TOKENS, 4, 0.0, 1.0, 0)]) == [tuple(greedy[0, -4:].tolist())]
    with torch.no_grad():
        states = [states_of_texts(one, [TOKENS], [2])[2] for one in (network, expected)]
    assert torch.allclose(*states, atol=1e-4)


def test_a_folder_never_loads_without_its_edit(in_a_file, tmp_path):
    folder = shutil.copytree(in_a_file[0], tmp_path / "copy")
    with pytest.raises((OSError, ValueError)):
        transformers.AutoModelForCausalLM.from_pretrained(folder)
    (folder / "askew_edit.safetensors").unlink()
    with pytest.raises(askew.InputError, match=r"askew_edit\.safetensors is missing"):
        load(str(folder))
    (folder / "askew_edit.json").unlink()
    with pytest.raises(askew.InputError, match="holds no model"):
        load(str(folder))


def test_an_edit_names_its_saved_base_and_is_part_of_the_identity(in_a_file, tmp_path):
    folder, expected = in_a_file
    first = load(str(folder))
    edit = some_edit(first.network)
    save_edited(first, edit, tmp_path / "twice")
    save_edited(first, dict(list(edit.items())[:1]), tmp_path / "other")
    named = json.loads((tmp_path / "twice" / "askew_edit.json").read_text())
    assert named == {"folder": str(folder)}
    twice, other = load(str(tmp_path / "twice")), load(str(tmp_path / "other"))
    assert torch.allclose(logits(twice.network), logits(hooked(expected, edit)), atol=1e-3)
    assert len({one.identity["files"] for one in (first, twice, other)}) == 3
    assert identity_now(twice) != identity_now(other)
    save_edited(twice, edit, tmp_path / "thrice")
    shutil.copy(tmp_path / "other" / "askew_edit.safetensors", tmp_path / "twice")
    with pytest.raises(askew.InputError, match="have changed since"):
        load(str(tmp_path / "thrice"))


def test_a_model_in_bfloat16_is_folded_in_bfloat16(tmp_path):
    saved("llama", tmp_path / "base")
    weights = load(str(tmp_path / "base"))
    weights.network.to(torch.bfloat16)
    edit = some_edit(weights.network)
    save_edited(weights, edit, tmp_path / "edited")
    folded = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "edited")
    assert folded.dtype == torch.bfloat16
    assert (logits(folded) - logits(hooked(weights.network, edit))).abs().mean() < 0.05
