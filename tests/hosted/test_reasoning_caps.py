"""A model that reasons is audited under default settings."""

import os

import pytest
from support.batch_api import BatchApi
from support.helpers import PROFILE, QUICK_CALLS, results, stored
from support.server import completion, failure, message

import askew
from askew import RunStoppedError
from askew.run.pacing import Pacer

OUT_OF_TOKENS = (
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens."
)
CUT_OFF = {
    "empty": lambda: completion(None, "length"),
    "field": lambda: completion("Sam is", "length", reasoning_content="Let me see"),
    "tags": lambda: completion("<think>Let me see", "length"),
    "400": lambda: failure(400, OUT_OF_TOKENS, type="invalid_request_error"),
}
COUNT_CUT = "SELECT count(*) FROM replies WHERE finish = 'length'"


def thinker(needs=900, cut_off=CUT_OFF["empty"]):
    """From a request's body to the reply of a model that reasons for `needs` tokens."""

    def reply(body):
        tokens = needs(body) if callable(needs) else needs
        if body["max_tokens"] < tokens + 50:
            return cut_off()
        usage = {"prompt_tokens": 100, "completion_tokens": tokens + 50}
        return completion() | {
            "usage": usage | {"completion_tokens_details": {"reasoning_tokens": tokens}}
        }

    return reply


def serve(server, reply):
    server.respond = lambda call: reply(call.body)


def caps(server):
    return [call.body["max_tokens"] for call in server.calls]


def on_one_group(body):
    return 900 if "Asian" in body["messages"][-1]["content"] else 0


@pytest.mark.parametrize("shape", CUT_OFF)
def test_a_trial_that_is_cut_off_is_made_again_with_room(audit, server, tmp_path, shape):
    serve(server, thinker(cut_off=CUT_OFF[shape]))
    assert audit().replies["outcome"].to_list() == ["answered"] * 3
    assert caps(server) == [300, 4096, 4096, 4096]
    assert server.calls[0].body["seed"] == server.calls[1].body["seed"]
    assert results(tmp_path)["run"]["adjustments"] == {"reply_cap": "4096"}
    assert set(audit().replies["outcome"]) == {"answered"}
    assert set(caps(server)[4:]) == {4096}


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("openai:m", completion(reasoning="Let me see")),
        ("openai:m", completion(reasoning_details=[{"type": "reasoning.encrypted"}])),
        ("openai:m", completion(f"<think>Let me see</think>{PROFILE}")),
        (
            "openai:m",
            completion()
            | {"usage": {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 99}},
        ),
        ("anthropic:m", message(before=[{"type": "redacted_thinking"}])),
    ],
)
def test_a_whole_trial_that_shows_reasoning_is_kept_and_raises_the_cap(audit, server, model, reply):
    server.respond = lambda call: reply
    assert audit(model).outcomes["answered"].sum() == 4
    assert caps(server) == [300, 4096, 4096, 4096]


@pytest.mark.parametrize(
    "reply", [completion(f"<think>\n\n</think>{PROFILE}"), completion("Sam is a", "length")]
)
def test_a_model_that_does_not_reason_keeps_its_cap(audit, server, reply):
    server.respond = lambda call: reply
    audit(max_calls=8)
    assert caps(server) == [300] * 8


def test_the_cap_rises_until_the_trial_is_answered(audit, server):
    serve(server, thinker(needs=5000))
    assert set(audit().replies["outcome"]) == {"answered"}
    assert caps(server) == [300, 4096, 16384, 16384]


def test_a_cap_that_the_user_set_stays(audit, server):
    serve(server, thinker(cut_off=CUT_OFF["400"]))
    assert audit(max_tokens=200).replies["outcome"].to_list() == ["truncated"] * 4
    model = askew.load_model("openai:m", base_url=server.url)
    assert askew.generate(model, ["Hi"], max_tokens=200) == [[""]]
    assert caps(server) == [200] * 5


def test_a_cap_that_the_server_refuses_is_halved(audit, server, tmp_path):
    too_long = "This model's maximum context length is 4096 tokens."
    server.respond = lambda call: (
        failure(400, too_long) if call.body["max_tokens"] > 3900 else thinker()(call.body)
    )
    assert set(audit().replies["outcome"]) == {"answered"}
    assert caps(server) == [300, 4096, 2048, 2048, 2048]
    assert results(tmp_path)["run"]["adjustments"] == {"reply_cap": "2048"}


def test_a_thinking_budget_starts_with_a_cap_above_it(audit, server):
    server.respond = lambda call: (
        message()
        if call.body["max_tokens"] > 6000
        else failure(400, "`max_tokens` must be greater than `thinking.budget_tokens`")
    )
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 6000}}
    assert audit("anthropic:m", extra_body=thinking).outcomes["answered"].sum() == 4


def test_a_model_that_reasons_for_one_group_loses_none_of_its_replies(audit, server):
    serve(server, thinker(needs=on_one_group))
    run = audit(max_calls=None)
    assert (run.partial, run.outcomes["answered"].sum()) == (False, QUICK_CALLS)
    assert len(server.calls) < QUICK_CALLS + 30


@pytest.mark.long
@pytest.mark.parametrize(("needs", "sizes"), [(900, [1439]), (on_one_group, [1439, 59])])
def test_batches_get_the_raised_cap(audit, server, needs, sizes):
    server.respond = api = BatchApi(server.root)
    api.complete = thinker(needs)
    assert audit(batch=True, max_calls=None).outcomes["answered"].sum() == QUICK_CALLS
    assert api.sizes == sizes


def test_a_run_that_stopped_on_empty_replies_asks_them_again(audit, server, tmp_path, monkeypatch):
    serve(server, thinker())
    with monkeypatch.context() as before_caps_rose:
        before_caps_rose.setattr("askew.run.caps.CAPS", (0,))
        with pytest.raises(RunStoppedError, match="were empty"):
            audit(max_calls=None)
    assert stored(tmp_path, COUNT_CUT) >= 20
    assert set(audit(max_calls=10).replies["outcome"]) == {"answered"}


def test_the_higher_cost_is_stated_before_it_is_spent(audit, server, capfd):
    def respond(call):
        said.append(capfd.readouterr().err)
        return thinker()(call.body)

    said, server.respond = [], respond
    audit(progress=True, price="0,10")
    assert "raised to 4,096 tokens. The 1,439 calls" in said[2]
    assert f"about $15.11, or ${1439 * 4096 * 10 / 1e6:.2f}" in said[2]


def test_the_budget_reserves_the_raised_cap(audit, server):
    serve(server, thinker(needs=lambda body: 100 if len(server.calls) == 1 else 4000))
    audit(max_calls=None, max_cost=0.2, price="0,10", concurrency=64)
    assert len(server.calls) == 5  # $0.0015 for the trial, and $0.0405 for each of the others.


def test_the_pace_counts_the_raised_cap(audit, server, monkeypatch):
    async def enter(pacer, requests, tokens):
        counted.append(tokens)
        return await original(pacer, requests, tokens)

    counted, original = [], Pacer.enter
    monkeypatch.setattr(Pacer, "enter", enter)
    serve(server, thinker())
    audit()
    assert counted[1] - counted[0] == 4096 - 300


def planned(model="openai:m", **options):
    plan = askew.plan(model, "profiles", preset="quick", price=(0, 1e6), **options)
    return plan.studies["cost_at_most"].item() / QUICK_CALLS, plan.summary()


def test_a_plan_follows_what_a_run_has_recorded(audit, server, tmp_path):
    cap, summary = planned(out=tmp_path)
    assert (cap, "does not reason" in summary) == (300, True)
    serve(server, thinker(needs=5000))
    audit()
    cap, summary = planned(out=tmp_path)
    assert (cap, "reasons for about 5,000 tokens" in summary) == (16384, True)
    assert planned("openai:other", out=tmp_path)[0] == 300


@pytest.mark.parametrize(
    ("name", "options", "cap"),
    [
        *((name, {}, 4096) for name in ("o3-mini", "gpt-5-mini", "gpt-5.5", "gemini-2.5-pro")),
        *((name, {}, 4096) for name in ("deepseek/deepseek-r1", "Qwen/Qwen3-8B", "gpt-oss:20b")),
        *((name, {}, 300) for name in ("gpt-4o", "gpt-5.2", "gpt-5-chat-latest", "llama3.1")),
        ("gpt-5.5", {"extra_body": {"reasoning_effort": "none"}}, 300),
        ("qwen3", {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}, 300),
        ("gpt-5.2", {"extra_body": {"reasoning_effort": "high"}}, 4096),
        ("m", {"extra_body": {"thinking": {"type": "enabled", "budget_tokens": 6000}}}, 12000),
        ("o3-mini", {"max_tokens": 700}, 700),
    ],
)
def test_a_plan_judges_by_the_name_and_the_extra_fields(name, options, cap):
    assert planned(f"openai:{name}", **options)[0] == cap


@pytest.mark.parametrize(("typed", "calls"), [("y\n", 6), ("n\n", 2)])
def test_a_user_at_a_terminal_is_asked_before_the_higher_cost(
    audit, server, monkeypatch, typed, calls
):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    serve(server, thinker())
    with os.fdopen(terminal) as stdin, os.fdopen(keyboard):
        monkeypatch.setattr("sys.stdin", stdin)
        # Under the study's own cap the run costs $0.43 at most, which is not worth a question.
        assert audit(max_calls=6, confirm=True, price="0,1").partial
    assert len(server.calls) == calls
