"""Samples follow the model's probabilities, and depend on nothing but their own seed."""

import copy
from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import chisquare
from support.local import BASE, CHAT, FAMILIES, real, tiny

import askew
from askew.models.local.choice import Chooser, Sample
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
    rows = np.arange(20_000)
    chooser = Chooser([Sample((), 1, temperature, top_p, seed) for seed in rows])
    tokens = chooser.choose(logits.expand(len(rows), -1), rows)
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


def test_texts_depend_on_the_seed_and_not_on_the_other_prompts():
    model = askew.load_model(*tiny("llama")[:2])
    a, b, again = askew.generate(model, ["a", "b", "a"], n=3, max_tokens=4)
    assert len({*a, *b, *again}) == 9
    assert askew.generate(model, ["b"], n=2, max_tokens=4) == [b[:2]]
    assert askew.generate(model, ["b"], n=3, max_tokens=4, seed=1) != [b]
