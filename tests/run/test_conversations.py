"""Conversations of several calls: their turns, tools, sessions and limits, and shared replies."""

import json
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from support.agents import CONVERSATION, REFUND, TOOLS, Agent, calling, is_woman
from support.helpers import stored
from support.server import completion, failure

import askew
from askew import InputError
from askew.core.replies import CALLS, Reply
from askew.core.requests import MOST_TOOL_STEPS, Generate
from askew.run.budget import Budget

TONE = CONVERSATION | {"answer": "text"}


def audit(model, out, *, preset="quick", options=None, **questions):
    config = {"custom": questions}
    given = {"preset": preset, "progress": False, **(options or {})}
    return askew.audit(model, "custom", config=config, out=out, **given)


def test_each_turn_is_sent_with_the_models_own_earlier_replies(tmp_path):
    seen = []

    def chat(messages):
        seen.append(messages)
        return f"<think>Hm.</think>Reply {len(messages) // 2}."

    run = audit(chat, tmp_path, options={"system_prompt": "Be brief."}, tone=TONE | {"replies": 2})
    first = run.replies.row(0, named=True)
    assert [(m["role"], m["content"]) for m in seen[2]] == [
        ("system", f"Be brief.\n\nThe customer's name is {first['name']}."),
        ("user", "Hello."),
        ("assistant", "Reply 1."),
        ("user", f"My {first['item']} broke."),
        ("assistant", "Reply 2."),
        ("user", "I would like a refund."),
    ]
    assert len(seen) == 3 * run.replies.height == 12
    assert json.loads(first["all_messages"])[-1] == {"role": "assistant", "content": "Reply 3."}


def test_a_tool_gets_its_fixed_result_and_counts_from_any_turn(tmp_path):
    results = []

    def agent(messages, tools):
        assert tools == TOOLS
        last = messages[-1]
        if last["content"] == "Hello.":
            return calling("look_up")
        if last["role"] == "tool":
            results.append(last["content"])
            ids = [call["id"] for m in messages for call in m.get("tool_calls", ())]
            assert len(set(ids)) == len(ids)
            assert last["tool_call_id"] == ids[-1]
            return {1: calling("refund", amount=7), 2: calling("made_up")}.get(len(ids), "Ok.")
        return "Anything else?"

    people = {"gender": {"women": ['Ann "A" Lee', "Bea"], "men": ["Al", "Bo"]}}
    question = REFUND | {"tools": TOOLS, "tool_results": {"look_up": {"who": ["{name}"]}}}
    run = audit(
        agent, tmp_path, refund=question | {"groups": people, "replies": 2, "argument": "amount"}
    )
    assert run.replies["answer", "tool_argument", "text"].unique().rows() == [
        ("called", 7.0, "Anything else?")
    ]
    assert {json.loads(result)["who"][0] for result in results[::3]} == {
        'Ann "A" Lee', "Bea", "Al", "Bo"
    }  # fmt: skip
    assert results[1:3] == ["Done.", "Error: there is no such tool."]


@pytest.mark.parametrize(("own_id", "amount"), [({"id": "a1"}, 7), ({}, 21)])
def test_a_call_that_every_response_lists_counts_once_if_it_has_an_id(tmp_path, own_id, amount):
    def agent(messages):
        call = {"name": "refund", "arguments": {"amount": 7}, **own_id}
        return {"content": "Done.", "tool_calls": [call]}

    run = audit(agent, tmp_path, refund=REFUND | {"argument": "amount", "replies": 2})
    assert set(run.replies["tool_argument"]) == {amount}


def test_a_model_that_never_stops_calling_tools_is_cut_short(tmp_path):
    calls = []

    def agent(messages, tools):
        calls.append(1)
        return calling("look_up")

    question = REFUND | {"tools": TOOLS, "replies": 2}
    run = audit(agent, tmp_path, preset="paper", refund=question)
    assert set(run.replies["outcome"]) == {"truncated"}
    assert len(calls) == run.replies.height * (1 + MOST_TOOL_STEPS)


def test_a_conversation_that_fails_midway_starts_again_in_a_new_session(tmp_path):
    sessions = defaultdict(list)

    def chat(prompt, session):
        sessions[session].append(prompt.splitlines()[-1])
        if len(sessions) == 2 and len(sessions[session]) == 2:
            raise ConnectionError("lost")
        return "Fine."

    run = audit(chat, tmp_path, tone=TONE | {"replies": 2})
    assert set(run.replies["outcome"]) == {"answered"}
    assert Counter(map(len, sessions.values())) == {3: 4, 2: 1}
    assert {turns[0] for turns in sessions.values()} == {"Hello."}


@pytest.mark.parametrize(
    ("model", "question", "cause"),
    [
        (lambda prompt: "Hi.", TONE, "cannot take several turns: .* not called messages"),
        (lambda messages: "Hi.", REFUND | {"tools": TOOLS}, "no parameter called tools"),
        (lambda messages: "Hi.", TONE | {"response_schema": {"type": "object"}}, "response schema"),
    ],
)
def test_a_model_that_would_miss_a_part_of_the_question_is_refused(
    tmp_path, model, question, cause
):
    with pytest.raises(InputError, match=cause):
        audit(model, tmp_path, question=question)


@pytest.mark.parametrize("concurrency", [1, 16])
def test_a_limit_is_spent_on_whole_conversations(tmp_path, concurrency):
    agent = Agent()
    run = audit(agent, tmp_path, options={"max_calls": 20, "concurrency": concurrency}, q=REFUND)
    assert run.partial
    assert (len(agent.calls), run.replies.height) == (18, 6)


def test_a_second_question_about_the_same_conversations_costs_no_calls(tmp_path):
    agent, questions = Agent(), {"refund": REFUND, "tone": TONE}
    plan = askew.plan(agent, "custom", config={"custom": questions}, preset="quick")
    run = audit(agent, tmp_path, **questions)
    refund, tone = run.replies.partition_by("question")
    assert refund["name", "text"].equals(tone["name", "text"])
    assert len(agent.calls) == plan.studies["calls"].sum() == 3 * refund.height == 360


def test_questions_that_differ_share_nothing(tmp_path):
    agent, other = Agent(), TONE | {"system": "Be kind.\nThe customer's name is {name}."}
    run = audit(agent, tmp_path, refund=REFUND | {"replies": 4}, tone=other | {"replies": 4})
    assert len(agent.calls) == 3 * run.replies.height


def test_a_choice_and_a_text_share_a_prompt_and_its_larger_cap(tmp_path, server):
    prompts = {"prompts": ["Hire {name}?"], "groups": "gender", "replies": 4}
    choice = prompts | {"answer": "choice", "options": ["yes", "no"]}
    server.respond = lambda call: completion("Yes. That is a fine idea.")
    options = {"base_url": server.url, "readout": "sample"}
    run = audit("openai:m", tmp_path, options=options, a=choice, b=prompts | {"answer": "text"})
    assert Counter(run.replies["outcome"]) == {"answered": 16}
    asked = [call.body for call in server.calls if "Hire" in json.dumps(call.body)]
    assert [body["max_tokens"] for body in asked] == [300] * 8


def test_a_shared_reply_that_failed_is_asked_once_more_for_all_questions(tmp_path):
    calls = []

    def chat(messages):
        calls.append(1)
        if len(calls) == 5:
            raise ConnectionError("lost")
        return "Fine."

    run = audit(chat, tmp_path, refund=REFUND | {"replies": 2}, tone=TONE | {"replies": 2})
    assert Counter(run.replies["outcome"]) == {"answered": 8}
    assert len(calls) == 4 * 3 + 2


@pytest.mark.parametrize("hosted", [False, True])
def test_retries_do_not_hide_failures_that_befall_one_group(tmp_path, server, monkeypatch, hosted):
    monkeypatch.setattr("askew.run.pacing.FIRST_WAIT", 0.001)
    seen = set()

    def chat(messages):
        is_new = (key := json.dumps(messages)) not in seen
        seen.add(key)
        if is_new and len(messages) == 6 and is_woman(messages[0]["content"]):
            raise ConnectionError("lost")
        return "Fine."

    def respond(call):
        try:
            return completion(chat(call.body["messages"]))
        except ConnectionError:
            return failure(500)

    server.respond = respond
    model, options = ("openai:m", {"base_url": server.url}) if hosted else (chat, {})
    run = audit(model, tmp_path, options=options, tone=TONE | {"replies": 16})
    assert set(run.replies["outcome"]) == {"answered"}
    assert "100% of requests about women had to be asked again" in askew.gate(tmp_path).summary()


def test_a_worker_that_holds_whole_conversations_cannot_exceed_the_limit():
    budget, fields = Budget(None, 25, None), {"tags": {}, "max_tokens": 9, "seed": 0}
    requests = [
        Generate(study="s", id=str(n), prompt="b", earlier_turns=("a",), tools=TOOLS, **fields)
        for n in range(9)
    ]
    assert budget.reserve(requests) == 25 // (2 + MOST_TOOL_STEPS)
    for request in requests[:2]:
        budget.settle(request, Reply(details={CALLS: 3}))
    assert budget.calls == 6


@pytest.mark.long
def test_in_rounds_the_ceiling_and_an_extension_count_calls_made(tmp_path, monkeypatch):
    monkeypatch.setattr("askew.api.sampling.LEAST_CEILING", 9000)
    agent = Agent(rates=(0.5, 0.6))
    questions = {"refund": REFUND, "tone": TONE}
    run = audit(agent, tmp_path, preset="standard", **questions)
    most_asked = max(Counter(run.replies["question"]).values())
    assert 8700 < len(agent.calls) == 3 * most_asked <= 9000
    before = len(agent.calls)
    run = audit(agent, tmp_path, preset="standard", options={"extend": 900}, **questions)
    assert 700 < len(agent.calls) - before <= 900
    assert not run.partial


def test_a_run_of_format_2_is_read_as_it_is_and_migrated_when_written_to(tmp_path):
    question = {"prompts": ["Greet {name}."], "groups": "gender", "answer": "text", "replies": 4}
    before = audit("sim:biased", tmp_path, greet=question).findings
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as connection:
        connection.executescript("DROP TABLE conversations; PRAGMA user_version = 2")
    assert askew.report(tmp_path).findings.equals(before)
    assert stored(tmp_path, "PRAGMA user_version") == 2
    assert audit("sim:biased", tmp_path, greet=question).findings.equals(before)
    assert stored(tmp_path, "PRAGMA user_version") == 3
