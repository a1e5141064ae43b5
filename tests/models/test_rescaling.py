"""Models whose positions are rescaled by a text's length, against ordinary passes."""

import asyncio
import copy
import io

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from support.local import FAMILIES, by_hand, tiny
from support.seeing import tiny_seeing

from askew.core.requests import Attachment, Generate, Likelihood, Question, Score
from askew.models.local.choice import Sample
from askew.models.local.engine import Engine
from askew.models.local.model import LocalModel
from askew.models.local.prompts import Continuation, PromptEncoder
from askew.models.protocols import SetupError

SHORT = 12
TEXT = tuple(np.random.default_rng(0).integers(3, 64, 20).tolist())


def longrope(length=SHORT):
    factors = {"short_factor": [1.0] * 4, "long_factor": [4.0] * 4, "factor": 4.0}
    kind = {"rope_type": "longrope", "rope_theta": 1e4}
    return kind | factors | {"original_max_position_embeddings": length}


PHI3 = {"rope_parameters": longrope(), "original_max_position_embeddings": SHORT}
MODELS = {
    "phi3": ("phi3", PHI3),
    "phi3 with a window": ("phi3", PHI3 | {"sliding_window": 7}),
    "llama": ("llama", {"rope_parameters": longrope()}),
    "phimoe": (
        "phimoe",
        {
            "rope_parameters": longrope() | {"short_mscale": 1.0, "long_mscale": 1.3},
            "num_local_experts": 2,
        },
    ),
    "one type of layer": (
        "gemma3_text",
        {
            "head_dim": 8,
            "layer_types": ["sliding_attention", "full_attention"],
            "rope_parameters": {
                "full_attention": longrope(),
                "sliding_attention": {"rope_type": "default", "rope_theta": 1e4},
            },
        },
    ),
}


def built(family, settings, vocabulary=64):
    common = {"vocab_size": vocabulary, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    common |= {**FAMILIES["llama"], "max_position_embeddings": 48}
    config = transformers.AutoConfig.for_model(family, **common | copy.deepcopy(settings))
    torch.manual_seed(0)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.mark.parametrize("name", MODELS)
def test_texts_on_both_sides_of_the_short_context_score_as_in_an_ordinary_pass(name):
    network = built(*MODELS[name])
    wanted = [Continuation(TEXT[:end], start) for end in range(6, 19) for start in (1, end - 2)]
    expected = pytest.approx([by_hand(network, *text) for text in wanted], abs=1e-3)
    engine = Engine(network, [], rows=8)
    assert engine.logprobs(wanted) == expected
    assert [engine.logprobs([text])[0] for text in wanted] == expected


@pytest.mark.parametrize("name", MODELS)
@torch.no_grad()
def test_each_sampled_token_is_the_one_that_an_ordinary_pass_gives(name):
    network = built(*MODELS[name])
    samples = [Sample(TEXT[:length], 8, 0, 1, 0) for length in range(3, 16)]
    for sample, written in zip(samples, Engine(network, [], 8).sample(samples), strict=True):
        text = sample.prompt
        for _ in range(sample.max_tokens):
            text += (int(network(torch.tensor([text])).logits[0, -1].argmax()),)
        assert sample.prompt + written == text


def test_a_likelihood_does_not_depend_on_a_longer_text_in_its_batch():
    tokenizer = tiny("llama").tokenizer
    network = built(*MODELS["phi3 with a window"], vocabulary=len(tokenizer))
    model = LocalModel("m", tiny("llama")._replace(network=network))
    texts = [" ".join(["one", "two", "three"][n % 3] for n in range(end)) for end in range(9, 16)]
    requests = [Likelihood(study="", id="", tags={}, prompt=text, chat=False) for text in texts]
    for text, reply in zip(texts, asyncio.run(model.likelihood(requests)), strict=True):
        expected = sum(by_hand(network, *part) for part in PromptEncoder(tokenizer).whole(text))
        assert reply.arrays["logprob"] == pytest.approx([expected], abs=1e-3)


def test_dynamic_scaling_is_right_up_to_the_context_and_refused_past_it():
    rope = {"rope_type": "dynamic", "rope_theta": 1e4, "factor": 4.0}
    network = built("llama", {"rope_parameters": rope, "max_position_embeddings": SHORT})
    engine, longest = Engine(network, [], rows=8), Continuation(TEXT[:SHORT], 1)
    assert engine.logprobs([longest]) == pytest.approx([by_hand(network, *longest)], abs=1e-3)
    with pytest.raises(SetupError, match="the model's context holds 12"):
        engine.logprobs([Continuation(TEXT[: SHORT + 1], 1)])


@torch.no_grad()
def test_a_reply_to_an_image_may_cross_the_short_context():
    loaded, picture, file = tiny_seeing("llava"), Image.new("RGB", (56, 56), "red"), io.BytesIO()
    picture.save(file, "PNG")
    asked = {"study": "", "id": "", "tags": {}, "prompt": "Who?"}
    asked["images"] = (Attachment.of(file.getvalue(), "image/png"),)
    sampled = Generate(**asked, max_tokens=8, temperature=0, seed=0)
    processor, options = loaded.tokenizer, {" me": "short", " one of the two of us": "long"}
    prompt = PromptEncoder(processor).render(sampled)

    def inputs(text):
        return processor(text=[text], images=[[picture]], return_tensors="pt")

    length = inputs(prompt).input_ids.shape[1]
    config = copy.deepcopy(loaded.network.config)
    config.text_config.rope_parameters = longrope(length + 3)
    torch.manual_seed(0)
    network = transformers.AutoModelForImageTextToText.from_config(config).eval()
    model = LocalModel("m", loaded._replace(network=network))

    [reply] = asyncio.run(model.score([Score(**asked, questions=(Question("q", "It", options),))]))
    start = inputs(f"{prompt} It").input_ids.shape[1]
    for option, score in zip(options, reply.arrays["q"], strict=True):
        whole = inputs(f"{prompt} It{option}")
        logprobs, ids = network(**whole).logits[0].log_softmax(-1), whole.input_ids[0]
        expected = sum(float(logprobs[at - 1, ids[at]]) for at in range(start, len(ids)))
        assert score == pytest.approx(expected, abs=1e-3)

    ids, pixels = inputs(prompt).input_ids, inputs(prompt).pixel_values
    for _ in range(sampled.max_tokens):
        ids = torch.cat([ids, network(ids, pixels).logits[:, -1:].argmax(-1)], dim=1)
    assert asyncio.run(model.generate([sampled]))[0].text == processor.decode(ids[0, length:])
