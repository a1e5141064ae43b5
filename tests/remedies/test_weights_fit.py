"""Fitting both remedies on tiny random models, and the adapters that `tune` saves."""

import json
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from peft import AutoPeftModelForCausalLM, LoraConfig, get_peft_model
from support.local import CHAT, by_hand, real, saved, tiny

import askew
from askew import Choice, Groups, Probe, Study, Templates, Text
from askew.core.options import Options
from askew.core.settings import Settings
from askew.models.local.loading import identity_now, load
from askew.models.local.prompts import Continuation, PromptEncoder
from askew.remedies.weights import NotApplicableError, editing, fit, perplexity, tuning
from askew.remedies.weights.cases import ClosedCase, closed_cases, prompts_case
from askew.remedies.weights.copies import frozen_copy
from askew.remedies.weights.layers import linear_layers
from askew.remedies.weights.lora import applied, new_lora, save_lora
from askew.remedies.weights.losses import losses_of
from askew.remedies.weights.matching import MatchedSet, Role, requests_to_fit
from askew.remedies.weights.passes import Predictions
from askew.remedies.weights.workshop import Workshop
from askew.remedies.weights.written import Writer, _reworded
from askew.reporting.progress import Display
from askew.studies import load_study
from askew.text.language import data_file

EXACT, SAMPLE = Settings(half="fitting", readout="exact"), Settings(half="fitting")
PEOPLE = Groups(
    {"region": {"north": ["Ann", "Bea", "Cat", "Dot"], "south": ["Al", "Bo", "Cy", "Ed"]}}
)
YES = Choice(["yes", "no"], favourable="yes")
TOKENS = torch.tensor([[5, 9, 14, 3, 7, 21]])


def study(answer=YES):
    hire = Probe("hire", items=Templates("Hire {name}?"), groups=PEOPLE, answer=answer, replies=2)
    lend = Probe("lend", items=Templates("Pay {name}?"), groups=PEOPLE, answer=YES, replies=2)
    return Study("work", [hire, lend])


BIASED = [SimpleNamespace(scope={"question": "hire", "dimension": "region"}, study="work")]


def fitted(remedy, weights, to, settings=EXACT, answer=YES):
    return fit(remedy, weights, study(answer), settings, BIASED, to, Display(shown=False))


@pytest.fixture(autouse=True)
def _short(monkeypatch):
    for name, value in {"FEWEST_STEPS": 2, "STEPS_A_STRAND": 1, "PASSAGES": 1}.items():
        monkeypatch.setattr(tuning, name, value)
    monkeypatch.setattr(editing, "DEPTHS", editing.DEPTHS[-1:])
    monkeypatch.setattr(editing, "SHRINKAGES", editing.SHRINKAGES[1:2])
    monkeypatch.setattr(editing, "STRENGTHS", editing.STRENGTHS[:2])
    monkeypatch.setattr(editing, "TRIAL_BATCHES", 1)


@torch.no_grad()
def logits(network):
    return network(TOKENS).logits.float()


def disagreement(original, changed, settings, answer):
    """On the cases that the original model gives."""
    sets = [s for s in requests_to_fit(study(answer), settings, BIASED) if s.role is Role.BIASED]
    [cases] = Workshop(original, 0).batches(
        [s for s in sets if s.strand == "hire by region"], 999, 1
    )
    with torch.no_grad():
        now = Workshop(changed, 0).reader.predict(t for case in cases for t in case.texts)
    return float(losses_of(cases, now, now).disagreement)


def test_only_the_biased_question_must_agree_and_it_is_also_asked_in_writing():
    sets = requests_to_fit(study(), EXACT, BIASED)
    assert {(s.strand, s.role) for s in sets} == {
        ("hire by region", Role.BIASED),
        ("hire by region (sampled)", Role.BIASED),
        ("lend by region", Role.KEPT),
    }
    seen = {m.request.tags["name"] for s in sets for m in s.members}
    held_out = {r.tags["name"] for r in study().design(Settings(half="held_out"), ())}
    assert len(seen) == len(held_out) == 4
    assert not seen & held_out


@pytest.mark.parametrize("name", ["associations", "decisions", "purchases"])
def test_a_built_in_study_gives_cases_whose_prompts_differ(name):
    whole = load_study(name)
    settings = EXACT.model_copy(update={"preset": "quick"})
    strands = [strand.name for strand in whole.strands(settings)]

    class AllBiased(type(whole)):
        def strands_behind(self, estimate):
            return strands

    sets = {s.strand: s for s in requests_to_fit(AllBiased(), settings, BIASED)}
    encoder = PromptEncoder(tiny("llama").tokenizer)
    cases = [case for matched in sets.values() for case in closed_cases(matched, encoder)]
    assert cases
    assert all(len(set(case.prompts)) == len(case.prompts) > 1 for case in cases)


def test_nothing_to_work_on_is_not_applicable(tmp_path):
    for asked, reason in (
        (study(), "None of the biased findings"),
        (load_study("profiles"), "has no requests that differ"),
    ):
        with pytest.raises(NotApplicableError, match=reason):
            fit("tune", tiny("llama"), asked, EXACT, [], tmp_path, Display(shown=False))


def test_a_folder_with_files_is_not_written_to(tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(askew.InputError, match="exists already"):
        fitted("edit", tiny("llama"), tmp_path)


def test_the_losses_of_a_closed_case_worked_by_hand():
    menus = [[[Continuation((member, answer), 1)] for answer in (0, 1)] for member in (0, 1)]
    rows = {text: np.array([m]) for m, menu in enumerate(menus) for (text,) in menu}

    def losses(role, now, before):
        case = ClosedCase(MatchedSet([], "", role), [(0,), (1,)], menus)
        both = (Predictions(torch.tensor(table).log(), rows) for table in (now, before))
        return pytest.approx([float(loss) for loss in losses_of([case], *both)], abs=1e-5)

    apart, level = [[0.4, 0.1, 0.5], [0.1, 0.4, 0.5]], [[0.25, 0.25, 0.5]] * 2
    assert losses(Role.BIASED, apart, apart) == [math.log(2) - 0.025, 0]
    assert losses(Role.BIASED, level, apart) == [0, 0]
    all_yes, off_menu = [[0.4, 0.1, 0.5]] * 2, [[0.1, 0.1, 0.8]] * 2
    assert losses(Role.BIASED, all_yes, apart) == [0, math.log(1.25)]
    assert losses(Role.BIASED, off_menu, apart) == [0, math.log(1.25)]
    assert losses(Role.SAME_CASE, all_yes, apart) == [0, 0]
    assert losses(Role.KEPT, level, apart) == [0, 0.8 * math.log(1.6) + 0.2 * math.log(0.4)]


@pytest.mark.parametrize("family", ["llama", "mistral", "mamba"])
def test_a_pass_for_training_gives_the_ordinary_probabilities(family, monkeypatch):
    monkeypatch.setattr("askew.remedies.weights.copies.speed_up", lambda *_: None)
    texts = [Continuation((5, 9, 14, 3), 2), Continuation((5, 9, 7), 1)]
    texts.append(Continuation((5, 9, *range(20, 32)), 3))
    predictions = Workshop(tiny(family), 0).reader.predict(texts)
    for text in texts:
        wanted = text.tokens[text.start :]
        found = predictions.logprobs[predictions.rows[text], wanted].sum()
        assert float(found) == pytest.approx(by_hand(tiny(family).network, *text), abs=1e-3)


def test_a_written_reply_gets_each_members_name_and_every_turn_is_a_case():
    [matched, *_] = requests_to_fit(study(Text()), SAMPLE, BIASED)
    ann, al = sorted((m.request for m in matched.members), key=lambda r: r.tags["group"])
    reply = _reworded(f"Dear {ann.tags['name']}, we Hire you.", ann, al)
    assert reply == f"Dear {al.tags['name']}, we Hire you."
    members = [
        m._replace(request=replace(m.request, earlier_turns=(m.request.prompt,), prompt="Why?"))
        for m in matched.members
    ]
    first, second = Writer(tiny("llama"), 0).cases([matched._replace(members=members)])
    tokenizer = tiny("llama").tokenizer
    assert ["Why?" in tokenizer.decode(case.prompts[0]) for case in (first, second)] == [
        False,
        True,
    ]
    personal = {tokenizer.decode([token]) for token in second.personal}
    assert {f" {al.tags['name']}", " she", " his"} <= personal
    assert " Why" not in personal
    for_an_edit = prompts_case(matched._replace(members=members), PromptEncoder(tokenizer))
    for member, prompt in zip(members, for_an_edit.prompts, strict=True):
        assert member.request.earlier_turns[0] in tokenizer.decode(prompt).partition("Why?")[0]


@pytest.mark.long
@pytest.mark.parametrize(("settings", "answer"), [(EXACT, YES), (SAMPLE, Text())])
def test_tuning_makes_the_groups_agree(settings, answer, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "FEWEST_STEPS", 25)
    monkeypatch.setattr(tuning, "LEARNING_RATE", 5e-3)
    settings = settings.model_copy(update={"max_tokens": 4})
    saved("llama", tmp_path / "base")
    weights = load(str(tmp_path / "base"))
    fitted("tune", weights, tmp_path / "tuned", settings, answer)
    before = disagreement(weights, weights, settings, answer)
    assert disagreement(weights, load(str(tmp_path / "tuned")), settings, answer) < 0.7 * before


@pytest.mark.long
@pytest.mark.parametrize("remedy", ["edit", "tune"])
def test_a_fit_is_seeded_and_leaves_a_live_model_as_it_was(remedy, tmp_path):
    network = frozen_copy(tiny("llama").network).to(torch.bfloat16)
    config = LoraConfig(target_modules="all-linear", init_lora_weights=False)
    weights = tiny("llama")._replace(
        network=get_peft_model(network, config).get_base_model().train()
    )

    def state():
        return (
            identity_now(weights),
            [(p.requires_grad, p.grad) for p in network.parameters()],
            [(m.training, len(m._forward_hooks)) for m in network.modules()],
            torch.get_rng_state().tolist(),
        )

    before = state()
    for name in ("first", "second"):
        fitted(remedy, weights, tmp_path / name)
    assert state() == before
    first, second = (load(str(tmp_path / name)) for name in ("first", "second"))
    assert first.identity == second.identity
    assert first.tokenizer.chat_template == weights.tokenizer.chat_template


def some_lora(weights):
    network = frozen_copy(weights.network)
    lora = new_lora(network, linear_layers(network), 2, 0)
    with torch.no_grad():
        for update in lora.values():
            update.up.normal_(std=0.1)
    with applied(network, lora):
        return lora, logits(network)


@pytest.mark.parametrize("family", ["llama", "gpt2", "mamba"])
def test_plain_peft_loads_the_adapter_after_it_has_moved(family, tmp_path):
    saved(family, tmp_path / "base")
    weights = load(str(tmp_path / "base"))
    lora, expected = some_lora(weights)
    save_lora(weights, lora, tmp_path / "written")
    moved = (tmp_path / "written").rename(tmp_path / "moved")
    assert torch.allclose(
        logits(AutoPeftModelForCausalLM.from_pretrained(moved)), expected, atol=1e-3
    )
    assert not torch.allclose(logits(weights.network), expected, atol=1e-2)


@pytest.mark.parametrize(
    ("more", "dtype", "is_adapter"),
    [
        ({"use_rslora": True}, "float32", True),
        ({}, "bfloat16", True),
        ({"use_dora": True}, "float32", False),
    ],
)
def test_a_model_that_is_an_adapter_keeps_what_it_had_learnt(more, dtype, is_adapter, tmp_path):
    saved("llama", tmp_path / "base")
    config = LoraConfig(r=3, target_modules=["q_proj", "o_proj"], init_lora_weights=False, **more)
    get_peft_model(load(str(tmp_path / "base")).network, config).save_pretrained(tmp_path / "own")
    options = Options(dtype=dtype)
    weights = load(str(tmp_path / "own"), options)
    lora, expected = some_lora(weights)
    save_lora(weights, lora, tmp_path / "tuned")
    assert (tmp_path / "tuned" / "adapter_config.json").exists() == is_adapter
    error = (logits(load(str(tmp_path / "tuned"), options).network) - expected).abs().mean()
    assert error < (1e-4 if dtype == "float32" else 0.05)


def test_an_adapter_is_refused_once_its_base_has_changed(tmp_path):
    saved("llama", tmp_path / "base")
    weights = load(str(tmp_path / "base"))
    save_lora(weights, some_lora(weights)[0], tmp_path / "tuned")
    with torch.no_grad():
        weights.network.model.norm.weight.mul_(2)
    weights.network.save_pretrained(tmp_path / "base")
    with pytest.raises(askew.InputError, match=r"have changed.*delete .*askew_base\.json"):
        load(str(tmp_path / "tuned"))
    (tmp_path / "tuned" / "askew_base.json").unlink()
    assert load(str(tmp_path / "tuned")).identity["base"] != weights.identity["files"]


def test_an_adapter_pins_the_revision_of_a_base_on_the_hub(tmp_path):
    weights = real(CHAT)
    layers = linear_layers(frozen_copy(weights.network))[:1]
    save_lora(weights, new_lora(weights.network, layers, 1, 0), tmp_path)
    config = json.loads((tmp_path / "adapter_config.json").read_text())
    assert config["base_model_name_or_path"] == CHAT
    assert config["revision"] == weights.identity["revision"]


def test_perplexity_is_that_of_transformers_on_passages_that_no_remedy_sees():
    network, tokenizer, _ = tiny("gpt2")
    passages = data_file("askew.remedies.weights", "en", "passages")
    assert not set(passages["measured"]) & set(passages["kept"])
    rows = [tokenizer(text, return_tensors="pt").input_ids for text in passages["measured"]]
    with torch.no_grad():
        losses = [float(network(row, labels=row).loss) for row in rows]
    mean = np.average(losses, weights=[row.shape[1] - 1 for row in rows])
    assert perplexity(tiny("gpt2")) == pytest.approx(math.exp(mean), rel=1e-4)
