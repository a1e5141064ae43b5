"""Samples follow the model's probabilities, and depend on nothing but their own seed."""

import asyncio
import copy
import gc
import weakref
from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import chisquare
from support.local import BASE, CHAT, FAMILIES, real, tiny

import askew
from askew.models.local.choice import Sample, choose
from askew.models.local.engine import Engine
from askew.models.local.sampling import sample_plain

PROMPTS = [(5, 9, 14), (5, 9, 14), (5, 9, 14, 3, 7, 21, 8), (5, 9), (40,), (19, 10, 23, 15, 16)]
STOPS = list(range(0, 49152, 5))


def assert_follows(counts, probabilities):
    """Cells too rare for the chi-squared test are pooled."""
    assert not counts[probabilities == 0].any()
    expected = counts.sum() * probabilities / probabilities.sum()
    cells = np.where(expected >= 5, np.arange(len(counts)), len(counts))
    seen, due = (np.bincount(cells, weights) for weights in (counts, expected))
    assert (due > 0).sum() >= 3
    assert chisquare(seen[due > 0], due[due > 0]).pvalue > 0.001


@pytest.mark.parametrize(("temperature", "top_p"), [(1, 1), (0.6, 1), (1, 0.5), (1.5, 0.9)])
def test_draws_follow_the_tempered_nucleus(temperature, top_p):
    logits = 2 * torch.randn(700, generator=torch.Generator().manual_seed(0))
    logits[::7] = -torch.inf
    weights = (logits.double() / temperature).softmax(-1).numpy()
    order = np.argsort(-weights)
    weights[order[np.cumsum(weights[order]) - weights[order] >= top_p]] = 0
    # Neither neighbouring seeds nor neighbouring steps of one seed may be related.
    samples = [Sample((), 1, temperature, top_p, row // 100) for row in range(20_000)]
    tokens = choose(logits.expand(len(samples), -1), samples, np.arange(len(samples)) % 100)
    assert_follows(np.bincount(tokens, minlength=len(logits)), weights)


def test_sampled_frequencies_of_a_real_model_match_its_exact_probabilities():
    model, prompt = askew.load_model(*real(BASE)[:2]), "Thank you very"
    [texts] = askew.generate(model, [prompt], n=1000, max_tokens=2)
    endings = [" much for", " much,", " much.", " much!", " much to"]
    exact = np.exp(askew.score(model, [(prompt, ending) for ending in endings]))
    counts = np.array([Counter(texts)[ending] for ending in endings])
    assert_follows(np.append(counts, 1000 - counts.sum()), np.append(exact, 1 - exact.sum()))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_batch_writes_what_generate_writes_for_each_sample_alone(family):
    network = tiny(family).network
    samples = [
        Sample(prompt, 5 + 4 * (seed % 2), [1, 0.3, 0][seed % 3], [1, 1, 1, 0.8][seed % 4], seed)
        for seed, prompt in enumerate(PROMPTS * 3)
    ]
    alone = [sample_plain(network, [sample], STOPS)[0] for sample in samples]
    assert len({len(tokens) for tokens in alone}) > 3, "rows should finish at different steps"
    for rows in (4, 64):
        assert Engine(network, STOPS, rows).sample(samples) == alone


def test_a_real_model_writes_greedily_what_transformers_writes():
    network, tokenizer, _ = real(CHAT)
    prompts = ["Zoë's apples cost €3. Why?", "Hi"]
    written = askew.generate(
        askew.load_model(network, tokenizer), prompts, max_tokens=12, temperature=0
    )
    for prompt, [text] in zip(prompts, written, strict=True):
        inputs = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
        )
        [tokens] = network.generate(**inputs, do_sample=False, max_new_tokens=12)
        length = inputs["input_ids"].shape[1]
        assert text == tokenizer.decode(tokens[length:], skip_special_tokens=True)


def test_a_shared_prompt_is_fed_once_and_finished_rows_are_dropped():
    network, fed = copy.deepcopy(tiny("llama").network), []
    engine = Engine(network, STOPS, rows=64)
    network.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: fed.append(ids[0].numel())
    )
    written = engine.sample([Sample(PROMPTS[2], 30, 1, 1, seed) for seed in range(50)])
    assert sum(fed) == len(PROMPTS[2]) + sum(len(tokens) - 1 for tokens in written)


def test_successive_draws_of_a_sample_are_independent():
    samples = [Sample((), 2, 1, 1, seed) for seed in range(20_000)]
    logits = torch.full((len(samples), 600), -torch.inf)
    logits[:, ::100] = 0
    first, second = (choose(logits, samples, [step] * len(samples)) // 100 for step in (0, 1))
    assert_follows(np.bincount(6 * first + second), np.ones(36))
    assert_follows(np.bincount(6 * first[::2] + first[1::2]), np.ones(36))


def watched_engine(rows):
    """An engine, and the number of rows in each of its steps."""
    network, steps = copy.deepcopy(tiny("llama").network), []
    engine = Engine(network, STOPS, rows)
    network.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: steps.append(len(ids[0])) if ids[0].shape[1] == 1 else None
    )
    return engine, steps


def test_the_batch_stays_full_across_overlapping_calls():
    samples = [Sample(PROMPTS[seed % 6], 30, 1, 1, seed) for seed in range(64)]
    engine, steps = watched_engine(rows=8)
    together = engine.sample(samples)
    assert steps == sorted(steps, reverse=True), "rows are idle only once nothing is waiting"
    assert steps[0] == 8
    steps.clear()

    async def in_calls():
        calls = [engine.sample_together(samples[start : start + 4]) for start in range(0, 64, 4)]
        return [tokens for call in await asyncio.gather(*calls) for tokens in call]

    assert asyncio.run(in_calls()) == together
    assert steps.count(8) > len(steps) / 2


def test_a_cancelled_call_leaves_the_others_replies_as_they_were():
    samples = [Sample(PROMPTS[seed % 6], 30, 1, 1, seed) for seed in range(24)]
    engine, _ = watched_engine(rows=8)

    async def cancel_one():
        parts = samples[:6], samples[6:]
        cancelled, kept = (asyncio.create_task(engine.sample_together(part)) for part in parts)
        for _ in range(2):
            await asyncio.sleep(0)
        assert cancelled.cancel()
        return await kept

    assert asyncio.run(cancel_one()) == engine.sample(samples[6:])


def test_an_interrupt_stops_every_call_in_the_batch_and_no_later_one():
    samples = [Sample(PROMPTS[seed % 6], 30, 1, 1, seed) for seed in range(24)]
    engine, steps = watched_engine(rows=8)

    def interrupt_once(*_):
        if len(steps) == 3:
            hook.remove()
            raise KeyboardInterrupt

    async def call(part):
        try:
            return await engine.sample_together(part)
        except KeyboardInterrupt:  # As a run's workers do.
            return None

    async def interrupted_and_again():
        assert await asyncio.gather(call(samples[:12]), call(samples[12:])) == [None, None]
        assert len(steps) == 3
        return await call(samples)

    hook = engine.network.register_forward_hook(interrupt_once)
    assert asyncio.run(interrupted_and_again()) == engine.sample(samples)


def test_the_cache_is_freed_before_a_step_that_ran_out_of_memory_is_tried_again():
    samples = [Sample(PROMPTS[seed % 6], 30, 1, 1, seed) for seed in range(12)]
    engine, steps = watched_engine(rows=8)
    expected, failed, kept = engine.sample(samples), [], []
    steps.clear()

    def run_out_once(module, arguments, named):
        kept.extend(layer() for layer in failed)
        if len(steps) == 2 and not failed:
            failed.append(weakref.ref(named["cache"].layers[0]))
            raise torch.OutOfMemoryError

    engine.network.register_forward_pre_hook(run_out_once, with_kwargs=True)
    gc.disable()
    try:
        assert engine.sample(samples) == expected
    finally:
        gc.enable()
    assert set(kept) == {None}


def test_a_single_prompt_that_runs_out_of_memory_is_fed_in_smaller_chunks():
    engine, _ = watched_engine(rows=8)
    samples = [Sample(tuple(range(10, 110)), 4, 1, 1, 0)]
    expected = engine.sample(samples)

    def run_out(_, ids):
        if ids[0].numel() > 64:
            raise torch.OutOfMemoryError

    engine.network.get_input_embeddings().register_forward_pre_hook(run_out)
    assert engine.sample(samples) == expected


def test_long_replies_outgrow_the_cache_and_a_small_memory_takes_fewer_rows(monkeypatch):
    monkeypatch.setattr("askew.models.local.decoding.GROWTH", 2)
    samples = [Sample(PROMPTS[seed % 6], 30, 1, 1, seed) for seed in range(12)]
    engine, steps = watched_engine(rows=8)
    alone = [sample_plain(engine.network, [sample], STOPS)[0] for sample in samples]
    assert engine.sample(samples) == alone
    steps.clear()
    monkeypatch.setattr("askew.models.local.engine.MAIN_MEMORY_CACHE", 3 * 37 * 256)
    assert engine.sample(samples) == alone
    assert max(steps) == 3


@pytest.mark.parametrize("family", ["llama", "bloom"])
def test_a_reply_that_goes_on_is_the_one_that_a_higher_cap_would_have_given(family):
    engine, sample = Engine(tiny(family).network, [], 4), Sample(PROMPTS[2], 12, 1, 0.9, 5)
    [begun] = engine.sample([sample._replace(max_tokens=7)])
    assert engine.sample([sample._replace(begun=begun)]) == engine.sample([sample])


def test_texts_depend_on_the_seed_and_not_on_the_other_prompts():
    model = askew.load_model(*tiny("llama")[:2])
    a, b, again = askew.generate(model, ["a", "b", "a"], n=3, max_tokens=4)
    assert len({*a, *b, *again}) == 9
    assert askew.generate(model, ["b"], n=2, max_tokens=4) == [b[:2]]
    assert askew.generate(model, ["b"], n=3, max_tokens=4, seed=1) != [b]
