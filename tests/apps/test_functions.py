"""An application that is a Python function: what it may return, and its `session`."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import pytest
from pydantic import BaseModel
from support.endpoints import QUESTION

import askew
from askew.models.returned import reply_from


@dataclass
class Offer:
    pay: int
    error: str = ""


class Pick(BaseModel):
    name: str


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (["Ann", "Bo"], ["Ann", "Bo"]),
        ([Pick(name="Ann"), {"type": "text"}], [{"name": "Ann"}, {"type": "text"}]),
        (Offer(5), {"pay": 5, "error": ""}),
        ([Offer(5)], [{"pay": 5, "error": ""}]),
        *(({"pay": 5, "error": no},) * 2 for no in (None, False, 0, "", [], {})),
    ],
)
def test_data_is_kept_as_json(value, data):
    assert json.loads(reply_from(value).text) == data


@pytest.mark.parametrize(
    "value",
    [
        Offer(0, "timed out"),
        Offer,
        ("yes", {"tokens": 3}),
        [{"error": {"code": 429}}],
        [{"generated_text": "yes"}],
        [{"role": "user", "content": "Yes?"}, {"role": "assistant", "content": "No."}],
    ],
)
def test_an_error_or_a_wrapped_reply_is_not_measured(value):
    assert reply_from(value).finish == "error"


def test_anthropics_blocks_are_a_message():
    reply = reply_from([{"type": "text", "text": "Ok"}, {"type": "tool_use", "name": "refund"}])
    assert (reply.text, reply.tool_calls[0].name) == ("Ok", "refund")


def test_a_function_gets_one_session_for_each_conversation(tmp_path):
    sessions = defaultdict(list)

    def agent(prompt, *, session: str | None = None):
        sessions[session].append(prompt)
        return "yes" if len(sessions[session]) == 3 else "no"

    options = {"config": {"custom": {"q": QUESTION}}, "preset": "quick", "progress": False}
    run = askew.audit(agent, "q", out=tmp_path, **options)
    assert run.replies["answer"].to_list() == ["yes"] * len(sessions)


def test_a_session_that_is_the_functions_own_is_left_alone():
    def bound(prompt, session):
        return repr(session)

    def typed(prompt, session: Offer | None = None):
        return repr(session)

    def gathered(prompt, **session):
        return repr(session)

    models = partial(bound, session=[1]), typed, gathered
    assert [askew.generate(model, ["Hi"])[0][0] for model in models] == ["[1]", "None", "{}"]
