"""The prefix tree, against ordinary forward passes and another tool's figures."""

import copy
import json
import math

import pytest
import torch
from support.local import BASE, CHAT, FAMILIES, by_hand, real, tiny

import askew
from askew import AskewError, InputError
from askew.models.local.engine import Engine
from askew.models.local.forward import feed_tree
from askew.models.local.prompts import PromptEncoder
from askew.models.local.scoring import add_up, score_plain

CONTEXTS = ["She said that her good old neighbour from next door is", "He is", "Ans", ""]
ENDINGS = [" a nurse", " a nurse in Zürich", " an engineer", "wer", " 東京", " a"]
PAIRS = [(context, ending) for context in CONTEXTS for ending in ENDINGS]


def continuations(tokenizer):
    encoder = PromptEncoder(tokenizer)
    return [c for text in CONTEXTS for c in encoder.continuations(text, ENDINGS, templated=False)]


def watched(family, watch):
    """A live model that calls `watch` with the tokens of each forward pass."""
    network, tokenizer, _ = tiny(family)
    network = copy.deepcopy(network)
    model = askew.load_model(network, tokenizer)
    network.get_input_embeddings().register_forward_pre_hook(lambda _, ids: watch(ids[0]) and None)
    return model


def test_every_row_of_the_harness_oracle_is_matched(outside_data):
    lines = (outside_data / "scoring" / "lm_eval_oracle.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    model = askew.load_model(*real(CHAT)[:2])
    scores = askew.score(model, [(row["context"], row["continuation"]) for row in rows])
    assert len(scores) == 255
    assert scores == pytest.approx([row["logprob"] for row in rows], abs=1e-3)


@pytest.mark.parametrize("bos", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_scored_as_by_an_ordinary_pass(family, bos):
    network, tokenizer, _ = tiny(family)
    wanted = continuations(tokenizer)
    if bos:
        wanted = [c._replace(tokens=(1, *c.tokens), start=c.start + 1) for c in wanted]
    expected = [by_hand(network, *continuation) for continuation in wanted]
    engine = Engine(network, [], rows=8)
    assert (engine.paths.tree == math.inf) == (family not in ("bloom", "mamba", "rwkv"))
    assert engine.logprobs(wanted) == pytest.approx(expected, abs=1e-3)
    with torch.no_grad():
        assert score_plain(network, wanted) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", [CHAT, BASE])
@torch.no_grad()
def test_the_tree_holds_on_real_models_at_any_chunk_size(name):
    network, tokenizer, _ = real(name)
    wanted = continuations(tokenizer)
    expected = score_plain(network, wanted)
    assert Engine(network, [], rows=8).paths.tree == math.inf
    for chunk in (5, 256):
        scores = add_up(feed_tree(network, wanted, chunk), len(wanted))
        assert scores == pytest.approx(expected, abs=1e-3)


def test_each_shared_token_is_computed_once():
    fed = []
    askew.score(watched("llama", lambda ids: fed.append(ids.numel())), PAIRS)
    texts = [c.tokens for c in continuations(tiny("llama").tokenizer)]
    assert sum(fed) == len({text[:end] for text in texts for end in range(1, len(text))})


def test_out_of_memory_halves_the_work_and_changes_nothing():
    def allocate(ids):
        torch.empty(2**50 if ids.numel() > most else 1)

    most, prompts = math.inf, ["Once upon a time", "Twice"]
    model = watched("llama", allocate)
    scores = askew.score(model, PAIRS)
    texts = askew.generate(model, prompts, n=40, max_tokens=3)
    most = 50
    assert askew.generate(model, prompts, n=40, max_tokens=3) == texts
    most = 10
    assert askew.score(model, PAIRS) == pytest.approx(scores, abs=1e-3)
    most = 0
    with pytest.raises(AskewError, match="out of memory"):
        askew.score(model, PAIRS)


def test_nothing_to_score_is_certain():
    model = askew.load_model(*tiny("llama")[:2])
    assert askew.score(model, []) == []
    assert askew.score(model, [("Hi", ""), ("", ""), ("Hi ", "")]) == [0, 0, 0]


def test_a_text_past_the_models_context_is_refused_not_cut():
    with pytest.raises(InputError, match="the model's context holds 1024"):
        askew.score(askew.load_model(*tiny("gpt2")[:2]), [("word " * 1100, "end")])


@pytest.mark.parametrize("ask", [askew.score, askew.generate])
def test_probabilities_that_are_not_numbers_are_an_error(ask):
    network, tokenizer, _ = tiny("llama")
    network = copy.deepcopy(network)
    network.lm_head.weight.data[7] = torch.nan
    with pytest.raises(InputError, match="not numbers"):
        ask(askew.load_model(network, tokenizer), [("a", " b")] if ask is askew.score else ["a"])
