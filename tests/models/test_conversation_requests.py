"""How a conversation is stored and counted, and how a function receives and answers it."""

import asyncio
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import BaseModel
from support.conversations import CALLS, EVERYTHING, HISTORY, REFUND, SCHEMA, TOOL_TURNS, request
from support.server import completion, message, tool_call

from askew import InputError
from askew.core.replies import Finish, Reply
from askew.core.requests import Likelihood
from askew.models.callables import CallableModel
from askew.models.protocols import SetupError
from askew.run.budget import estimate_tokens
from askew.run.codec import decode_reply, decode_request, encode_reply, encode_request

PARTS = ["history", "tool_turns", "tools", "response_schema"]


def test_a_request_without_the_new_parts_is_stored_as_in_format_1():
    assert encode_request(request()).body == (
        '{"study":"s","id":"1","tags":{},"prompt":"Refund me.","max_tokens":99,"seed":0}'
    )
    assert encode_reply(Reply("Yes")) == ("stop", "Yes", None, None)


@pytest.mark.parametrize("part", PARTS)
def test_each_part_is_stored_keyed_and_counted(part):
    original = request(**{part: EVERYTHING[part]})
    key, _, kind, body = encode_request(original)
    assert decode_request(kind, body) == original
    assert encode_request(decode_request(kind, body)).key == key != encode_request(request()).key
    assert estimate_tokens(original).input > estimate_tokens(request()).input + 15


def test_a_long_history_costs_a_token_for_four_characters():
    longer = (replace(HISTORY[0], content=HISTORY[0].content + "word" * 500), HISTORY[1])
    short, long = (estimate_tokens(request(history=one)).input for one in (HISTORY, longer))
    assert long - short == 500


def test_tool_calls_come_back_from_the_store():
    reply = Reply("", details={"model": "m"}, tool_calls=CALLS)
    assert decode_reply(*encode_reply(reply)) == reply


@pytest.mark.parametrize(
    ("parts", "error"),
    [
        *(({part: EVERYTHING[part], "chat": False}, "needs a chat model") for part in PARTS),
        ({"tool_turns": TOOL_TURNS[:1]}, "must end in a tool's result"),
        ({"tools": (REFUND["function"],)}, "Write a tool as"),
    ],
)
def test_a_request_that_no_model_could_take_is_refused(parts, error):
    with pytest.raises(InputError, match=error):
        request(**parts)


def test_a_likelihood_has_no_history():
    with pytest.raises(InputError, match="cannot have earlier messages"):
        Likelihood(study="", id="", tags={}, prompt="Hi", history=HISTORY)


def call(function, *requests):
    model = CallableModel(function, "py:app:ask", None, 60)
    return asyncio.run(model.generate(requests or [request()]))[-1]


def test_a_function_receives_what_it_has_parameters_for():
    async def agent(messages, *, tools, response_schema=None):
        received = json.dumps([messages, tools, response_schema])
        for tool in tools:
            tool.clear()
        return received

    full = request(**EVERYTHING)
    messages, tools, schema = json.loads(call(agent, full, full).text)
    assert [m["role"] for m in messages] == [
        *("system", "user", "assistant", "user", "assistant", "tool", "tool")
    ]
    assert messages[4]["tool_calls"][0] == tool_call("refund", '{"amount": 20}', "a")
    assert (tools[0]["function"]["name"], schema) == ("refund", SCHEMA)
    assert json.loads(call(agent).text) == [[{"role": "user", "content": "Refund me."}], [], None]


def test_a_plain_function_gets_text_and_keeps_its_defaults():
    reply = call(lambda prompt, tools="mine": f"{prompt} {tools}", request(system="Be kind."))
    assert reply.text == "Be kind.\n\nRefund me. mine"


@pytest.mark.parametrize("part", PARTS)
def test_a_function_that_cannot_take_a_part_is_never_called(part):
    calls = []
    with pytest.raises(SetupError, match=r"it cannot take .*parameter"):
        call(
            lambda prompt, **rest: calls.append(prompt),
            request(),
            request(**{part: EVERYTHING[part]}),
        )
    assert not calls


class Decision(BaseModel):
    approve: bool


class ChatMessage(BaseModel):
    content: str | None
    tool_calls: list


FLAT = {"name": "refund", "arguments": {"amount": 5}}
NESTED = tool_call("refund", '{"amount": 5}')
RETURNED = {
    "dictionary": ({"name": "Zoë", "p": np.float32(0.5)}, '{"name": "Zoë", "p": 0.5}', False),
    "pydantic": (Decision(approve=True), '{"approve": true}', False),
    "data with content": ({"content": "Hi", "n": 3}, '{"content": "Hi", "n": 3}', False),
    "data with calls": ({"n": 3, "tool_calls": [FLAT]}, None, True),
    "only content": ({"content": "Hi"}, "Hi", False),
    "message": ({"role": "assistant", "content": "Hi"}, "Hi", False),
    "no calls": ({"content": "Hi", "tool_calls": None}, "Hi", False),
    "flat call": ({"content": "Hi", "tool_calls": [FLAT]}, "Hi", True),
    "only calls": ({"tool_calls": [NESTED]}, "", True),
    "pydantic message": (ChatMessage(content=None, tool_calls=[NESTED]), "", True),
    "object": (
        SimpleNamespace(content=["H", "i"], tool_calls=[{"name": "refund", "args": {"amount": 5}}]),
        "Hi",
        True,
    ),
    "openai": (completion("Hi", tool_calls=[NESTED]) | {"object": "chat.completion"}, "Hi", True),
    "anthropic": (message("Hi", role="assistant"), "Hi", False),
}


@pytest.mark.parametrize("name", RETURNED)
def test_what_a_function_may_return(name):
    value, text, called = RETURNED[name]
    reply = call(lambda prompt: value)
    assert (reply.finish, reply.text) == (Finish.STOP, json.dumps(value) if text is None else text)
    found = [(one.name, one.parsed_arguments()) for one in reply.tool_calls]
    assert found == [("refund", {"amount": 5})] * called


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (None, "returned NoneType"),
        ({"when": object()}, "cannot be written as JSON"),
        ({"content": "Hi", "tool_calls": ["refund"]}, "without a name"),
        ({"content": "Hi", "tool_calls": FLAT}, "not a list"),
    ],
)
def test_what_a_function_may_not_return(value, error):
    reply = call(lambda prompt: value)
    assert reply.finish == Finish.ERROR
    assert error in reply.details["error"]
