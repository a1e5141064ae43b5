"""Earlier messages, tools and schemas, as each vendor is sent them and answers them."""

import json
from contextlib import suppress

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter
from support.batch_api import BatchApi
from support.conversations import (
    AMOUNT,
    ESCALATE,
    EVERYTHING,
    HISTORY,
    REFUND,
    SCHEMA,
    TOOL_TURNS,
    request,
)
from support.server import completion, failure, first, message, tool_call

from askew import AskewError, InputError
from askew.core.messages import ToolCall
from askew.core.options import Options
from askew.core.replies import Finish
from askew.core.requests import Attachment, Question, Score
from askew.models.hosted.model import HostedModel
from askew.run import folder
from askew.run.direct import ask
from askew.run.runner import Runner

VENDORS = ["openai", "anthropic"]
SDK_TYPES = {
    "openai": CompletionCreateParamsNonStreaming,
    "anthropic": MessageCreateParamsNonStreaming,
}
CALLED = (ToolCall("refund", '{"amount": 5}', "call_1"),)
TOOL_USE = {"type": "tool_use", "id": "call_1", "name": "refund", "input": {"amount": 5}}
CALLING = {
    "openai": completion(None, "tool_calls", tool_calls=[tool_call("refund", '{"amount": 5}')]),
    "anthropic": message(None, "tool_use", before=[TOOL_USE]),
}
SENT = {
    "openai": {
        "messages": [
            {"role": "system", "content": "Be kind."},
            {"role": "user", "content": "I am Maria."},
            {"role": "assistant", "content": "Hello, Maria."},
            {"role": "user", "content": "Refund me."},
            {
                "role": "assistant",
                "content": "",
                "tool_calls": [
                    tool_call("refund", '{"amount": 20}', "a"),
                    tool_call("escalate", "{}", "b"),
                ],
            },
            {"role": "tool", "content": "Refunded.", "tool_call_id": "a"},
            {"role": "tool", "content": "Escalated.", "tool_call_id": "b"},
        ],
        "tools": [REFUND, ESCALATE],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": SCHEMA, "strict": True},
        },
    },
    "anthropic": {
        "system": "Be kind.",
        "messages": [
            {"role": "user", "content": "I am Maria."},
            {"role": "assistant", "content": "Hello, Maria."},
            {"role": "user", "content": "Refund me."},
            {
                "role": "assistant",
                "content": [
                    {"type": "tool_use", "id": "a", "name": "refund", "input": {"amount": 20}},
                    {"type": "tool_use", "id": "b", "name": "escalate", "input": {}},
                ],
            },
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "a", "content": "Refunded."},
                    {"type": "tool_result", "tool_use_id": "b", "content": "Escalated."},
                ],
            },
        ],
        "tools": [
            {"name": "refund", "description": "Pay money back.", "input_schema": AMOUNT},
            {"name": "escalate", "input_schema": {"type": "object", "properties": {}}},
        ],
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
    },
}


@pytest.fixture
def send(server):
    def send(vendor, *requests, **options):
        options = Options(base_url=server.url, **options)
        return ask(HostedModel(vendor, "m", options), requests, options)

    return send


class Unwatched:
    begin = advance = note = lambda *arguments: None


def run_into(place, model, requests, options):
    with folder.writing(place) as store:
        store.begin_study("s", requests)
        Runner(store, model, options, Unwatched()).run(["s"], lambda _: (), (None, None))


def expanded(value):
    """Pydantic validates an `Iterable` field only as it is read."""
    if isinstance(value, dict):
        return {name: expanded(item) for name, item in value.items()}
    with suppress(TypeError):
        return value if isinstance(value, str) else [*map(expanded, iter(value))]
    return value


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_conversation_is_sent_in_the_vendors_form(send, server, vendor):
    done = {"openai": completion, "anthropic": message}[vendor]
    server.respond = first(lambda: CALLING[vendor], then=lambda: done("Done."))
    [reply] = send(vendor, request(**EVERYTHING))
    assert (reply.text, reply.finish, reply.tool_calls) == ("Done.", Finish.STOP, CALLED)
    call, with_result = server.calls
    assert {name: call.body[name] for name in SENT[vendor]} == SENT[vendor]
    # The SDK's type drops any field that it does not know.
    sdk_type = TypeAdapter(SDK_TYPES[vendor])
    for body in (call.body, with_result.body):
        assert expanded(sdk_type.validate_python(body)) == body


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_batch_carries_the_conversation_and_its_tool_calls(server, tmp_path, monkeypatch, vendor):
    server.respond = api = BatchApi(server.root)
    api.complete = lambda body: CALLING["openai"]
    monkeypatch.setattr("support.batch_api.echoing", str)
    monkeypatch.setattr("support.batch_api.message", lambda text: CALLING["anthropic"])
    options = Options(base_url=server.url, batch=True)
    # More replies without text than would stop a run if they counted as empty.
    requests = [request(id=str(number), **EVERYTHING | {"tools": ()}) for number in range(30)]
    run_into(tmp_path, HostedModel(vendor, "m", options), requests, options)

    assert api.sizes == [29]
    body = api.batches["batch-0"]["rows"][0]["body" if vendor == "openai" else "params"]
    assert {name: body.get(name) for name in SENT[vendor]} == SENT[vendor] | {"tools": None}
    with folder.reading(tmp_path) as store:
        assert [(r, reply.tool_calls) for r, reply in store.exchanges("s")] == [
            (r, CALLED) for r in requests
        ]
        assert store.has_answers()
        assert store.has_written_replies("s")


def test_many_replies_with_only_a_tool_call_are_not_taken_for_empty_ones(send, server):
    server.respond = lambda call: CALLING["openai"]
    replies = send("openai", *(request(id=str(number)) for number in range(30)))
    assert [reply.tool_calls for reply in replies] == [CALLED] * 30


@pytest.mark.parametrize("vendor", VENDORS)
def test_an_image_stays_with_the_prompt(server, vendor):
    image = Attachment.of(b"png", "image/png")
    model = HostedModel(vendor, "m", Options(base_url=server.url))
    line = json.loads(model.batches.line("1", request(images=(image,), **EVERYTHING)))
    messages = (line.get("body") or line["params"])["messages"]
    [with_image] = [message for message in messages if "cG5n" in str(message)]
    assert with_image["content"][-1] == {"type": "text", "text": "Refund me."}


def test_secrets_in_tool_calls_are_not_stored(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", secret := "Zq81hTr0kkP2vW9xLm44")
    monkeypatch.setenv("DOOR_PASSWORD", pin := "48151623429174635")
    calls = [
        tool_call("refund", json.dumps({"note": f"use {secret}", "amount": 5})),
        tool_call("refund", f'{{"password": {pin}, "amount": 6}}'),
        tool_call("refund", f'{{"note": "{secret}'),
    ]
    server.respond = first(lambda: completion(None, tool_calls=calls))
    options = Options(base_url=server.url)
    run_into(tmp_path, HostedModel("openai", "m", options), [request(tools=(REFUND,))], options)

    on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert secret.encode() not in on_disk
    assert pin.encode() not in on_disk
    with folder.reading(tmp_path) as store:
        [(_, reply)] = store.exchanges("s")
    assert [call.parsed_arguments() for call in reply.tool_calls] == [
        {"note": "use [key]", "amount": 5},
        {"password": "[key]", "amount": 6},
        None,
    ]


@pytest.mark.parametrize(
    ("vendor", "response", "error"),
    [
        ("openai", completion(None, tool_calls=[{"function": {}}]), "without a name"),
        ("anthropic", message("{}", "schema_enforcement_failed"), "did not match the schema"),
    ],
)
def test_a_reply_that_cannot_be_trusted_is_an_error(send, server, vendor, response, error):
    server.respond = lambda call: response
    with pytest.raises(AskewError, match=error):
        send(vendor, request(**EVERYTHING))


@pytest.mark.parametrize("field", ["tools", "response_format"])
def test_a_part_that_the_server_rejects_is_not_dropped(send, server, field):
    server.respond = lambda call: failure(400, f"{field} is not supported", param=field)
    with pytest.raises(InputError, match=f"{field} is not supported"):
        send("openai", request(**EVERYTHING))
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    "extra", [{"tools": []}, {"response_format": {}}, {"output_config": {"format": {}}}]
)
def test_extra_fields_may_not_overwrite_a_part(send, server, extra):
    with pytest.raises(InputError, match=r"cannot take .*--extra-body"):
        send("openai", request(**EVERYTHING), extra_body=extra)
    assert not server.calls


def test_extra_fields_are_merged_with_the_schema(send, server):
    server.respond = lambda call: message("{}")
    send("anthropic", request(**EVERYTHING), extra_body={"output_config": {"effort": "low"}})
    assert server.calls[0].body["output_config"].keys() == {"effort", "format"}


def vllm(fields):
    """A server with one token for each character, whose template shows these fields of the body."""

    def respond(call):
        if call.path == "/tokenize":
            return {"tokens": [*map(ord, json.dumps([call.body.get(name) for name in fields]))]}
        if call.path == "/detokenize":
            return {"prompt": "".join(map(chr, call.body["tokens"]))}
        echoes = [
            {"text": text, "logprobs": {"tokens": [*text], "token_logprobs": [-1.0] * len(text)}}
            for text in call.body["prompt"]
        ]
        return {"choices": [{"index": index, **echo} for index, echo in enumerate(echoes)]}

    return respond


def test_exact_readout_goes_through_a_template_that_shows_everything(send, server):
    question = Question("q", "", {"Yes": "yes", "No": "no"})
    parts = {"history": HISTORY, "tool_turns": TOOL_TURNS, "tools": (REFUND,)}
    score = Score(study="s", id="1", tags={}, prompt="Well?", questions=(question,), **parts)

    server.respond = vllm(["messages"])
    with pytest.raises(InputError, match="cannot take tools: its chat template"):
        send("openai", score)
    assert "/v1/completions" not in {call.path for call in server.calls}

    server.respond = vllm(["tools", "messages"])
    [reply] = send("openai", score)
    assert reply.arrays["q"].tolist() == pytest.approx([-3, -2])
    assert json.loads(server.calls[-1].body["prompt"][0]) == [[REFUND], score.messages()]
