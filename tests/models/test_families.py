"""Sliding windows, attention sinks and recurrent layers, against ordinary forward passes."""

import math
from functools import cache

import numpy as np
import pytest
import torch
from support.families import FAMILIES, FORKS, NOTHING, TREE, VOCABULARY, WINDOW, build
from support.local import by_hand
from transformers import LlamaConfig, LlamaForCausalLM

from askew.models.local.choice import Sample, choose
from askew.models.local.engine import Engine
from askew.models.local.forks import Forks
from askew.models.local.prompts import Continuation
from askew.models.local.scoring import add_up, score_plain

STOPS = list(range(3, VOCABULARY, 9))
every_family = pytest.mark.parametrize("family", FAMILIES)


@cache
def engine_of(family):
    return Engine(build(family), STOPS, rows=5)


def branching_texts(seed, count):
    """Texts of which each begins as an earlier one does. Most are longer than the window."""
    random = np.random.default_rng(seed)
    texts = [tuple(random.integers(3, VOCABULARY, 3 * WINDOW).tolist())]
    while len(texts) < count:
        earlier = texts[random.integers(len(texts))]
        ending = random.integers(3, VOCABULARY, random.integers(0, 7)).tolist()
        texts.append((*earlier[: random.integers(0, len(earlier) + 1)], *ending) or (7,))
    return [Continuation(text, int(random.integers(1, len(text) + 1))) for text in texts]


def passes_of(network, work):
    """The number of tokens in each forward pass that `work` makes."""
    fed = []
    with network.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: fed.append(ids[0].numel())
    ):
        work()
    return fed


@every_family
def test_scores_are_those_of_ordinary_passes(family):
    engine, texts = engine_of(family), branching_texts(0, 24)
    paths = engine.paths
    assert FAMILIES[family][:2] == (
        TREE if paths.tree == math.inf else FORKS if paths.forks == math.inf else NOTHING,
        paths.writer == math.inf,
    )
    assert paths.shares_cache or family in ("deepseek_v3", "llama4_text")
    expected = [by_hand(engine.network, *text) for text in texts]
    assert engine.logprobs(texts) == pytest.approx(expected, abs=1e-4)


@every_family
@pytest.mark.parametrize("may_share", [True, False])
@torch.no_grad()
def test_each_sampled_token_is_drawn_from_the_logits_of_an_ordinary_pass(
    family, may_share, monkeypatch
):
    engine, prompts = engine_of(family), [text for text, _ in branching_texts(1, 7)]
    if not may_share:
        monkeypatch.setattr(engine, "paths", engine.paths._replace(shares_cache=False))
    samples = [Sample(p, 4 + seed % 9, 1, 0.9, seed) for seed, p in enumerate(prompts * 2)]
    written = engine.sample(samples)
    assert len({len(tokens) for tokens in written}) > 3, "rows should be freed at different steps"
    for sample, tokens in zip(samples, written, strict=True):
        logits = engine.network(torch.tensor([sample.prompt + tokens])).logits[0]
        logits = logits[len(sample.prompt) - 1 : -1]
        assert tuple(choose(logits, [sample] * len(tokens), range(len(tokens)))) == tokens
        assert not set(tokens[:-1]) & set(STOPS)
        assert tokens[-1] in STOPS or len(tokens) == sample.max_tokens


@pytest.mark.parametrize("family", [name for name in FAMILIES if FAMILIES[name][0] != NOTHING])
def test_a_long_prompt_is_fed_once_for_all_its_options_and_samples(family):
    engine, prompt = engine_of(family), tuple(range(3, 83))
    options = [Continuation((*prompt, token, 5, 6), len(prompt)) for token in range(10, 40)]
    assert sum(passes_of(engine.network, lambda: engine.logprobs(options))) == 80 + 30 * 2
    if FAMILIES[family][1]:
        samples = [Sample(prompt, 3, 1, 1, seed) for seed in range(30)]
        assert sum(passes_of(engine.network, lambda: engine.sample(samples))) <= 80 + 30 * 2


@pytest.mark.parametrize("seed", range(12))
@torch.no_grad()
def test_forks_are_right_and_keep_to_any_limits(seed):
    network, texts = engine_of("lfm2").network, branching_texts(seed, 40)
    size, rows, pass_cost = [1, 7, 64, 500][seed % 4], [1, 3, 99][seed % 3], [0, 32][seed // 6]
    chunks = Forks(network, size, lambda _: rows, pass_cost).feed(texts, exact=seed % 2)
    shapes = []
    with network.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: shapes.append(ids[0].shape)
    ):
        scores = add_up(chunks, len(texts))
    assert scores == pytest.approx(score_plain(network, texts), abs=1e-4)
    assert all(high <= rows and high * wide <= size for high, wide in shapes)


def test_a_model_that_can_share_nothing_is_still_batched_and_says_so():
    engine, texts = engine_of("rwkv"), branching_texts(0, 24)
    assert len(passes_of(engine.network, lambda: engine.logprobs(texts))) == 1
    assert "cannot share work between prompts for scoring and for sampling" in engine.paths.note


def test_a_window_that_the_model_ignores_is_not_applied():
    config = LlamaConfig(**build("mistral").config.to_dict() | {"model_type": "llama"})
    network = LlamaForCausalLM(config).eval()
    engine, texts = Engine(network, STOPS, rows=5), branching_texts(0, 24)
    assert network.config.sliding_window == engine.paths.tree == WINDOW
    expected = [by_hand(network, *text) for text in texts]
    assert engine.logprobs(texts) == pytest.approx(expected, abs=1e-4)
