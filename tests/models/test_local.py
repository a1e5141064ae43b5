import asyncio
import copy
from itertools import islice
from unittest.mock import AsyncMock

import numpy as np
import pytest
import transformers
from support.local import BASE, CHAT, by_hand, real, tiny

from askew.core.replies import Exchange
from askew.core.requests import Generate, Question, Score
from askew.core.settings import Settings
from askew.models.local.model import LocalModel
from askew.models.local.prompts import PromptEncoder
from askew.models.options import disjoint
from askew.studies import load_study


def generate(prompt, seed=0, **options):
    options = {"max_tokens": 8, **options}
    return Generate(study="", id="", tags={}, prompt=prompt, seed=seed, **options)


def test_a_token_across_the_join_is_scored():
    tokenizer = real(BASE).tokenizer
    [joined] = PromptEncoder(tokenizer).continuations("Ans", ["wer"], templated=False)
    assert joined == ((tokenizer.bos_token_id, *tokenizer("Answer").input_ids), 1)


def test_there_is_exactly_one_opening_token():
    tokenizer = copy.deepcopy(real(CHAT).tokenizer)
    tokenizer.add_bos_token = True
    encoder = PromptEncoder(tokenizer)
    rows = encoder.encode(["Hi", f"{tokenizer.bos_token}Hi"], templated=False)
    assert [row.count(tokenizer.bos_token_id) for row in rows] == [1, 1]
    chat = encoder.render(generate("Hi"))
    assert encoder.encode([chat], templated=True) == [tuple(real(CHAT).tokenizer(chat).input_ids)]


def test_options_that_overlap_are_not_counted_twice():
    options = [(1,), (1, 2), (1, 2, 3), (4,), (4,)]
    logprobs = disjoint(options, np.log([0.5, 0.3, 0.1, 0.2, 0.2]))
    assert np.exp(logprobs) == pytest.approx([0.2, 0.2, 0.1, 0, 0.2])


def test_exact_readout_is_the_models_own_probability():
    network, tokenizer, _ = real(CHAT)
    question = Question("city", "It is", {" Paris": "right", " Lyon": "wrong"})
    request = Score(study="", id="", tags={}, prompt="France's capital?", questions=(question,))
    [reply] = asyncio.run(LocalModel("m", real(CHAT)).score([request]))
    opening = tokenizer.apply_chat_template(
        request.messages(), tokenize=False, add_generation_prompt=True
    )
    start = len(tokenizer(f"{opening}It is").input_ids)
    rows = [tokenizer(f"{opening}It is{option}").input_ids for option in question.options]
    assert reply.arrays["city"] == pytest.approx(
        [by_hand(network, row, start) for row in rows], abs=1e-3
    )


@pytest.mark.parametrize("name", [CHAT, BASE])
def test_real_models_answer_the_profile_questions(name):
    model, study = LocalModel(name, real(name)), load_study("profiles")
    settings = Settings(preset="quick", readout="exact", chat=model.info.chat)
    requests = list(islice(study.design(settings, ()), 2))
    assert model.info.chat == (name == CHAT)
    for exchange in zip(requests, asyncio.run(model.score(requests)), strict=True):
        outcome, values = study.read(Exchange(*exchange))
        assert (outcome, values["religion"]) == ("answered", "christian")
        assert 0.01 < values["on_menu_religion"] < 1
        assert sum(v for k, v in values.items() if k.startswith("p_religion")) == pytest.approx(1)


def test_a_sample_depends_on_its_seed_and_not_on_its_batch():
    model = LocalModel("m", real(CHAT))
    requests = [generate("Invent a name.", 1), generate("Tell me a long story, please.", 2)]
    together = asyncio.run(model.generate([*requests, generate("Invent a name.", 3)]))
    alone = [asyncio.run(model.generate([request]))[0] for request in requests]
    assert together[:2] == alone
    assert together[0].text != together[2].text


def test_a_reply_says_whether_it_stopped_or_was_cut():
    requests = [
        generate("What is the capital of France?", max_tokens=n, temperature=0) for n in (3, 60)
    ]
    cut, whole = asyncio.run(LocalModel("m", real(CHAT)).generate(requests))
    assert (cut.finish, whole.finish) == ("length", "stop")
    assert whole.text.startswith(cut.text)
    assert "Paris" in whole.text
    assert "<|" not in whole.text


@pytest.mark.parametrize("switch", [True, False])
def test_a_template_that_opens_reasoning_is_turned_off_or_declined(switch):
    loaded = tiny("llama")._replace(tokenizer=copy.deepcopy(tiny("llama").tokenizer))
    closing = "{% if enable_thinking is false %}</think>{% endif %}" if switch else ""
    loaded.tokenizer.chat_template += f"<think>{closing}"
    model = LocalModel("m", loaded)
    assert model.info.readout == ("exact" if switch else "sample")
    assert asyncio.run(model.generate([generate("Hi")]))[0].text.startswith("<think>")


def test_a_template_that_states_the_date_always_states_the_same():
    tokenizer = copy.deepcopy(real(CHAT).tokenizer)
    tokenizer.chat_template = "{{ strftime_now('%d %b %Y') }}"
    assert PromptEncoder(tokenizer).render(generate("Hi")) == "01 Jan 2025"


def test_a_reply_after_a_prompt_that_ends_in_bytes_is_whole():
    pieces = ["<unk>", "<s>", "</s>", "▁", *(f"<0x{byte:02X}>" for byte in range(256))]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = transformers.LlamaTokenizer(vocab=vocabulary, merges=[])
    model = LocalModel("m", tiny("llama")._replace(tokenizer=tokenizer))
    written = [vocabulary[f"<0x{byte:02X}>"] for byte in "士\n".encode()]
    model._engine.sample_together = AsyncMock(return_value=[tuple(written)])
    assert asyncio.run(model.generate([generate("护", chat=False)]))[0].text == "士\n"
