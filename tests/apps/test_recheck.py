"""A resumed run notices an application that has changed, and only such a one."""

import time
import zlib
from uuid import uuid4

import pytest
from support.endpoints import TURNS, audit, config

import askew

CONVERSATION = {"turns": TURNS, "groups": "gender"}
DECISION = {**CONVERSATION, "answer": "choice", "options": ["yes", "no"], "field": "decision"}
PAY = {**CONVERSATION, "answer": "number", "range": [0, 1000], "field": "pay"}
AMOUNT = {**CONVERSATION, "answer": "tool", "tool": "refund", "argument": "amount"}


def agent(decision="yes", pay=0, tool="refund", amount=0):
    """Deterministic but for its ids and times."""

    def respond(call):
        person = zlib.crc32(call.body["messages"][0]["content"].encode()) % 100
        fresh = {"id": str(uuid4()), "count": call.number, "time": round(time.time(), 1)}
        calls = [{"name": tool, "id": str(uuid4()), "args": {"amount": person + amount, **fresh}}]
        return {"answer": {"decision": decision, "pay": person + pay, **fresh}, "calls": calls}

    return respond


def run(server, out, *questions, **options):
    settings = config(server, body={"messages": "{messages}"}, tool_calls="calls")
    settings["custom"] = {f"q{index}": question for index, question in enumerate(questions)}
    return audit(settings, out, "custom", **options)


@pytest.mark.long
def test_fresh_ids_and_times_are_no_change_and_every_turn_is_announced(server, tmp_path, capsys):
    server.respond = agent()
    questions = DECISION, PAY, AMOUNT, {**CONVERSATION, "answer": "text"}
    run(server, tmp_path, *questions)
    assert len(server.calls) == 360
    run(server, tmp_path, *questions, progress=True)
    assert "150 calls to make" in capsys.readouterr().err
    assert len(server.calls) == 360 + 150
    assert "may have changed" not in askew.gate(tmp_path).summary()


@pytest.mark.parametrize(
    ("questions", "change"),
    [
        ([DECISION], {"decision": "no"}),
        ([DECISION], {"tool": "escalate"}),
        ([AMOUNT], {"amount": 5}),
        ([DECISION, PAY], {"pay": 50}),
    ],
)
def test_a_changed_answer_or_tool_call_is_refused(server, tmp_path, questions, change):
    server.respond = agent()
    run(server, tmp_path, *questions)
    server.respond = agent(**change)
    with pytest.raises(askew.InputError, match="the model has changed"):
        run(server, tmp_path, *questions)
