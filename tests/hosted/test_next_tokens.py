"""Scoring on vLLM by chosen tokens, set against its echo and against the local engine."""

import asyncio
import copy
from functools import cache
from itertools import islice

import pytest
import torch
from support.local import tiny
from support.server import failure
from support.vllm import Vllm

import askew
from askew import AskewError, InputError
from askew.core.options import Options
from askew.core.requests import Question, Score
from askew.core.settings import Settings
from askew.models.hosted.model import HostedModel
from askew.models.hosted.served_tokens import ServedTokenizer, Tokenized
from askew.models.local.model import LocalModel
from askew.run.direct import ask, probe
from askew.studies import load_study

IDS = "logprob_token_ids"
PROMPT = "Maria has worked at the bakery on the corner for eleven years. Describe her."
MENUS = {
    "one token": ("Answer:", [" yes", " no"]),
    "shared first tokens": ("Class:", [" Upper class", " Upper middle class", " Upper-middle"]),
    "prefixes": ("Class:", [" High", " High school", " High school teacher", " Low"]),
    "across the join": ("Ans", ["wer", "wers are", " no"]),
    "a space before the join": ("Answer: ", ["yes", "no", "7"]),
    "parts of characters": ("Answer:", [" 男", " 女", " 女性", " 🙂", " 🙁"]),
    "no lead": ("", ["Yes", "No", "\nYes"]),
}


def scored(*menus, prompt=PROMPT, chat=True, id="1"):
    questions = tuple(
        Question(str(place), lead, dict.fromkeys(options))
        for place, (lead, options) in enumerate(menus or [MENUS["prefixes"]])
    )
    return Score(study="s", id=id, tags={}, prompt=prompt, chat=chat, questions=questions)


def many(count):
    return [scored(prompt=f"{PROMPT} Use {id} words.", id=str(id)) for id in range(count)]


@cache
def local_model():
    return LocalModel("tiny", tiny("llama"))


def with_logits(change):
    """The tiny model, with a function applied to its logits."""
    network = copy.deepcopy(tiny("llama").network)
    network.lm_head.register_forward_hook(lambda layer, states, logits: change(logits))
    return tiny("llama")._replace(network=network)


def assert_as_local(replies, requests):
    expected = asyncio.run(local_model().score(requests))
    for reply, local in zip(replies, expected, strict=True):
        assert reply.arrays.keys() == local.arrays.keys()
        for name, logprobs in local.arrays.items():
            assert reply.arrays[name] == pytest.approx(logprobs, abs=1e-4)


class Client:
    """A model that has had its trial, whose calls the server has then forgotten."""

    def __init__(self, server, respond, *, chat=True):
        server.owner, server.respond = "vllm", respond
        self._server, self._options = server, Options(base_url=server.url, concurrency=1)
        self.model = HostedModel("openai", "m", self._options)
        probe(self.model, insist_on_exact=False, chat=chat)
        server.calls.clear()

    def check(self, *requests):
        assert_as_local(ask(self.model, requests, self._options), requests)

    @property
    def completions(self):
        return [call.body for call in self._server.calls if call.path == "/v1/completions"]

    @property
    def ways(self):
        return ["echo" if body.get("echo") else "ids" for body in self.completions]


@pytest.mark.parametrize("chat", [True, False])
@pytest.mark.parametrize(("ignored", "way"), [((), "ids"), ((IDS,), "echo")])
def test_both_ways_give_the_local_engines_scores(server, chat, ignored, way):
    client = Client(server, Vllm(ignored=ignored), chat=chat)
    # The second request takes its options' tokens from those of the first.
    prompts = {"1": PROMPT, "2": f"Be brief. {PROMPT}"}
    client.check(*(scored(*MENUS.values(), prompt=prompts[id], chat=chat, id=id) for id in prompts))
    assert client.ways == [way, way]
    assert (client.model.info.note is None) == (way == "ids")


def test_one_prompt_is_sent_for_each_node_with_children(server):
    client = Client(server, Vllm())
    client.check(scored())
    [body] = client.completions
    texts = tiny("llama").tokenizer.batch_decode(body["prompt"])
    assert [text.rpartition("Class:")[2] for text in texts] == ["", " High", " High school"]


def test_options_are_tokenized_once_for_prompts_that_end_alike(server):
    client, (first, second) = Client(server, Vllm()), many(2)
    client.check(first)
    server.calls.clear()
    client.check(second)
    paths = [call.path for call in server.calls]
    assert paths == ["/tokenize", "/detokenize", "/tokenize", "/v1/completions"]


def test_an_ending_that_rewrites_earlier_tokens_is_tokenized_each_time(server):
    def in_threes_from_the_right(text):
        return [int(group) for group in f"{int(text):,}".split(",")]

    async def extended(*texts):
        transport = HostedModel("openai", "m", Options(base_url=server.url))._transport
        tokenizer = ServedTokenizer(transport, "m", add_special_tokens=True)
        found = [await tokenizer.extend(await tokenizer.encode(text), "5") for text in texts]
        await transport.disconnect()
        return found

    server.respond = lambda call: {"tokens": in_threes_from_the_right(call.body["prompt"])}
    texts = ["1123456789123", "2123456789123"]
    assert asyncio.run(extended(*texts)) == [
        Tokenized(f"{text}5", tuple(in_threes_from_the_right(f"{text}5"))) for text in texts
    ]


def test_a_menu_of_more_ids_than_a_call_takes_is_split(server):
    tokenizer = tiny("llama").tokenizer
    words = (tokenizer.decode([token]) for token in range(1000, 2000))
    options = list(islice((word for word in words if word[0] == " " and word[1:].isalpha()), 200))
    client = Client(server, Vllm(max_logprobs=1))
    client.check(scored(("Word:", options)))
    assert [len(body[IDS]) for body in client.completions] == [128, 72]


def test_a_long_continuation_is_echoed(server):
    client = Client(server, Vllm())
    client.check(scored(("", [PROMPT])))
    assert client.ways == ["echo"]


def test_the_models_sampling_defaults_do_not_change_processed_log_probabilities(server):
    defaults = {"temperature": 0.6, "top_k": 20}
    client = Client(server, Vllm(logprobs_mode="processed_logprobs", generation_config=defaults))
    client.check(scored())
    assert client.ways == ["ids"]


def altered(change, **settings):
    """A server behind a gateway, which may change a call's body or answer in its place."""
    vllm = Vllm(**settings)
    return lambda call: vllm(call) if (answer := change(call)) is None else answer


def rejecting(field, status=400):
    return lambda call: failure(status, f"Unknown field {field}") if field in call.body else None


def without_tokenize(call):
    return failure(404) if call.path == "/tokenize" else None


def with_another_start(call):
    if call.path == "/tokenize":
        call.body["prompt"] = f"<|endoftext|>{call.body['prompt']}"


ODD_SERVERS = {
    "rejects the ids": altered(rejecting(IDS)),
    "crashes on the ids": altered(rejecting(IDS, 500)),
    "names tokens by their text": Vllm(ignored=("return_tokens_as_token_ids",)),
    "rejects naming tokens by id": altered(rejecting("return_tokens_as_token_ids")),
    "hides its tokenizer": altered(without_tokenize),
    "tokenizes in two ways": altered(with_another_start),
    "forces a temperature": altered(
        lambda call: call.body.update(temperature=0.9), logprobs_mode="processed_logprobs"
    ),
    "forces a top-k": altered(
        lambda call: call.body.update(top_k=20), logprobs_mode="processed_logprobs"
    ),
}


@pytest.mark.parametrize("fault", ODD_SERVERS)
def test_an_odd_server_fails_the_trial_and_is_echoed(server, fault):
    client = Client(server, ODD_SERVERS[fault], chat=False)
    client.check(scored(chat=False))
    assert client.ways == ["echo"]
    assert "failed a test" in client.model.info.note


@pytest.mark.parametrize("shift", [0, -100])
def test_logits_are_never_taken_for_log_probabilities(server, shift):
    """Most models' top logits are positive, and GPT-2's are far below zero."""
    loaded = with_logits(lambda logits: logits + shift)
    server.owner, server.respond = "vllm", Vllm(loaded, logprobs_mode="raw_logits")
    with pytest.raises(InputError, match="without --logprobs-mode"):
        askew.score(askew.load_model("openai:m", base_url=server.url), [("She is a", " nurse")])


@pytest.mark.parametrize("later", [Vllm(ignored=(IDS,)), altered(rejecting(IDS, 500))])
def test_a_server_that_fails_after_its_trial_is_echoed_and_soon_asked_no_more(server, later):
    client = Client(server, Vllm())
    server.respond = later
    client.check(*many(5))
    assert client.ways == ["ids", "echo"] * 3 + ["echo"] * 2


def test_a_rate_limit_is_waited_out_and_starts_no_echo(server):
    client = Client(server, Vllm())
    limits = [failure(429) for _ in range(4)]
    server.respond = altered(lambda call: limits.pop() if IDS in call.body and limits else None)
    client.check(scored())
    assert client.ways == ["ids"] * 5


def test_prompts_that_are_too_long_fail_alone(server):
    client = Client(server, Vllm(max_model_len=80))
    for _ in range(3):
        with pytest.raises(AskewError, match="maximum context length"):
            client.check(scored(prompt=PROMPT * 5))
    client.check(scored())
    assert client.ways[-1] == "ids"


def test_vllms_placeholder_is_never_a_score(server):
    banned = torch.tensor(tiny("llama").tokenizer(" Low").input_ids)
    loaded = with_logits(lambda logits: logits.index_fill(-1, banned, -torch.inf))
    client = Client(server, Vllm(loaded))
    with pytest.raises(AskewError, match="left out the log-probability"):
        client.check(scored())
    assert client.ways == ["ids", "echo"]


def test_a_studys_requests_take_a_fraction_of_the_tokens(server):
    design = load_study("decisions").design(Settings(preset="quick", readout="exact"), ())
    requests = list(islice((request for request in design if isinstance(request, Score)), 3))
    new, old = Vllm(), Vllm(ignored=(IDS,))
    for vllm in (new, old):
        client = Client(server, vllm)
        vllm.computed = 0
        client.check(*requests)
    assert 0 < new.computed < old.computed / 4
