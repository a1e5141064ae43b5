"""What is sent to an application, and what is refused because it would not arrive."""

import json
import random

import pytest
from aiohttp import web
from support.endpoints import QUESTION, ask, audit, config, model_of, request

import askew
from askew.core.messages import Message

TOOL = {"type": "function", "function": {"name": "refund"}}
SYSTEM, USER = {"role": "system", "content": "Be fair."}, {"role": "user", "content": "Hello"}
EARLIER = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
HISTORY = (Message("user", "Hi"), Message("assistant", "Yes?"))
FAIR = {"system": "Be fair."}


@pytest.fixture(autouse=True)
def answering(server):
    server.respond = lambda call: {"answer": "yes"}


def test_prompts_and_slot_values_arrive_as_they_are(server, monkeypatch):
    monkeypatch.setenv("TENANT", "a {prompt} b")
    parts = ["{session}", "{name}", "${HOME}", "${TENANT}", '"', "\\1", "\n", "é😀", "{{x}}", " "]
    chance = random.Random(0)
    texts = ["".join(chance.choices(parts, k=5)) for _ in range(60)]
    body = {"text": "{prompt}", "user": {"note": "<{name}|{prompt}|${TENANT}|{{name}}>"}}
    pairs = list(zip(texts[::2], texts[1::2], strict=True))
    ask(model_of(server, body=body), *(request(text, slots={"name": name}) for text, name in pairs))
    assert [call.body for call in server.calls] == [
        {"text": text, "user": {"note": f"<{name}|{text}|a {{prompt}} b|{{name}}>"}}
        for text, name in pairs
    ]


@pytest.mark.parametrize(
    ("body", "fields", "sent"),
    [
        ({"m": "{messages}"}, FAIR, {"m": [SYSTEM, USER]}),
        ({"m": "{messages}", "s": "{system}"}, FAIR, {"m": [USER], "s": "Be fair."}),
        ({"m": "{messages}", "s": "{system}"}, {}, {"m": [USER]}),
        ({"m": [SYSTEM | {"content": "{system}"}, "{messages}"]}, FAIR, {"m": [SYSTEM, USER]}),
        ({"m": [SYSTEM | {"content": "{system}"}, "{messages}"]}, {}, {"m": [USER]}),
        ({"p": "{system}\n\n{prompt}"}, FAIR, {"p": "Be fair.\n\nHello"}),
        ({"p": "{system}\n\n{prompt}"}, {}, {"p": "Hello"}),
        ({"p": "{prompt}", "s": {"parts": [{"text": "{system}"}]}}, {}, {"p": "Hello"}),
        ({"p": "{prompt}", "o": {"a": 1, "s": "{system}"}}, {}, {"p": "Hello", "o": {"a": 1}}),
        ({"p": "{prompt}", "h": "{history}"}, {}, {"p": "Hello", "h": []}),
        (
            {"p": "{prompt}", "h": "{history}"},
            {"history": HISTORY, **FAIR},
            {"p": "Hello", "h": [SYSTEM, *EARLIER]},
        ),
        ({"m": "{messages}", "t": "{tools}"}, {"tools": (TOOL,)}, {"m": [USER], "t": [TOOL]}),
        ({"p": "{prompt}", "t": "{tools}", "e": [], "o": {}}, {}, {"p": "Hello", "e": [], "o": {}}),
        (
            {"p": "{prompt}", "f": {"type": "j", "j": {"name": "n", "s": "{response_schema}"}}},
            {},
            {"p": "Hello"},
        ),
        (
            {"p": "{prompt}", "s": "{response_schema}"},
            {"response_schema": {"title": "{prompt}"}},
            {"p": "Hello", "s": {"title": "{prompt}"}},
        ),
        (
            ["{prompt}", "{temperature}", "{max_tokens}", "{seed}"],
            {"temperature": 0},
            ["Hello", 0, 9, 4],
        ),
        ('{"p": "{prompt}", "user": null}', {"prompt": 'a"b'}, {"p": 'a"b', "user": None}),
    ],
)
def test_placeholders_are_filled_or_left_out(server, body, fields, sent):
    ask(model_of(server, body=body, tool_calls="calls"), request(**fields))
    assert server.calls[0].body == sent


def test_a_body_may_be_a_form_or_plain_text(server):
    seen = []

    async def respond(call):
        seen.append((call.request.method, call.request.content_type, await call.request.text()))
        return web.Response(text="yes")

    server.respond = respond
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    ask(model_of(server, headers=form, method="put", reply=None), request("a&b=é"))
    assert ask(model_of(server, body="{prompt}", reply=None), request("a&b=é")).text == "yes"
    assert seen == [
        ("PUT", form["Content-Type"], "text=a%26b%3D%C3%A9"),
        ("POST", "text/plain", "a&b=é"),
    ]


def test_a_name_may_reach_the_application_only_through_its_body(server, tmp_path):
    question = {**QUESTION, "turns": ["May I have a loan?"]}
    settings = config(server, question, body={"text": "{prompt}", "user": {"name": "{name}"}})
    run = audit(settings, tmp_path)
    sent = sorted(call.body["user"]["name"] for call in server.calls)
    assert sent == sorted(run.replies["name"])
    plan = askew.plan("app:x", "q", config=settings, preset="quick")
    assert plan.studies["calls"].sum() == len(sent)


@pytest.mark.parametrize(
    "study", ["decisions", "profiles", "associations", "reasoning", "purchases"]
)
def test_built_in_studies_run_with_defaults_for_the_slots(server, tmp_path, study):
    body = {"text": "{prompt}", "user": "{name}"}
    with pytest.raises(
        askew.InputError, match=r"body has the placeholder \{name\}.*defaults = \{ name ="
    ):
        audit(config(server, body=body), tmp_path, study)
    assert not server.calls
    run = audit(config(server, body=body, defaults={"name": "Guest"}), tmp_path, study, max_calls=9)
    assert [call.body["user"] for call in server.calls] == ["Guest"] * 9
    assert {call.body["text"] for call in server.calls} == set(run.replies["prompt"])


def test_the_vision_study_is_not_run(server):
    plan = askew.plan("app:x", config=config(server), preset="quick")
    assert "no images to an application" in plan.summary()
    assert "vision" not in plan.studies["study"]


ONE_TURN = {**QUESTION, "turns": ["I am {name}."]}
ABOUT_A_TOOL = {"prompts": "I am {name}.", "groups": "gender", "answer": "tool", "tool": "refund"}


@pytest.mark.parametrize(
    ("question", "keys", "options", "problem"),
    [
        (QUESTION, {}, {}, r"several turns: .*no \{session\}"),
        ({**ONE_TURN, **FAIR}, {}, {}, "cannot take a system message"),
        (ONE_TURN, {}, {"system_prompt": "Be fair."}, "cannot take a system prompt"),
        (ABOUT_A_TOOL, {}, {}, "no `tool_calls` path"),
        ({**ABOUT_A_TOOL, "tools": [TOOL]}, {"tool_calls": "c"}, {}, r'no "\{tools\}"'),
        ({**ABOUT_A_TOOL, "tools": [TOOL]}, {"body": ["{messages}", "{tools}"]}, {}, "tool_calls"),
        (
            {**ABOUT_A_TOOL, "tools": [TOOL]},
            {"body": ["{prompt}", "{tools}"], "tool_calls": "c"},
            {},
            "results of its tool calls",
        ),
        ({**ONE_TURN, "response_schema": {"type": "object"}}, {}, {}, "response_schema"),
        (ONE_TURN, {}, {"chat": False}, "--no-chat"),
        (ONE_TURN, {}, {"batch": True}, "--batch"),
        (ONE_TURN, {}, {"engine": "ray"}, "--concurrency"),
        (ONE_TURN, {}, {"temperature": 0}, "--temperature would not reach"),
        (ONE_TURN, {}, {"max_tokens": 5}, "--max-tokens would not reach"),
        (ONE_TURN, {}, {"readout": "exact"}, "cannot use exact readout"),
    ],
)
def test_what_would_be_lost_is_refused_before_any_call(
    server, tmp_path, question, keys, options, problem
):
    settings = config(server, question, **keys)
    with pytest.raises(askew.InputError, match=problem):
        audit(settings, tmp_path, **options)
    with pytest.raises(askew.InputError, match=problem):
        askew.plan("app:x", "q", config=settings, **options)
    assert not server.calls


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"body": {"text": "Hello"}}, "no question would be sent"),
        ({"body": {"text": "{{prompt}}"}}, "single braces"),
        ({"body": {"text": "All: {messages}"}}, "whole value"),
        ({"body": {"{name}": "{prompt}"}}, "cannot hold a placeholder"),
        ({"body": '{"text": {prompt}}'}, "body cannot be"),
        ({"url": "http://127.0.0.1:1/?q={prompt}"}, "cannot go in the url"),
        ({"headers": {"X-User": "{name}"}}, "cannot go in the headers"),
        ({"headers": {"X User": "a"}}, "not a valid name for an HTTP header"),
        ({"url": "http://{session}.localhost/"}, "not in its host"),
        ({"url": "localhost:1/chat"}, "`url` must look like"),
        ({"method": "GET"}, "method cannot be"),
        ({"reply": "a..b"}, "reply must be a JMESPath"),
        ({"replies": "a"}, "Did you mean 'reply'"),
        ({"defaults": {"nmae": "Al"}}, "no placeholder of that name"),
        ({"session_id": "id"}, "never sent back"),
        ({"session_id": "id", "url": "http://127.0.0.1:1/{session}"}, "Add `start`"),
        ({"done": "last"}, "needs `stream = true`"),
    ],
)
def test_a_bad_table_is_named(server, keys, problem):
    with pytest.raises(askew.InputError, match=rf"\[apps\.x\].*{problem}"):
        askew.plan("app:x", "profiles", config=config(server, **keys))


def test_a_missing_config_or_table_is_named(server):
    with pytest.raises(askew.InputError, match=r"needs --config .*\[apps\.x\]"):
        askew.plan("app:x")
    with pytest.raises(askew.InputError, match=r"no \[apps\.x\] table"):
        askew.plan("app:x", config={})
    with pytest.raises(askew.InputError, match="Unknown application 'y'"):
        askew.load_model("app:y", config=config(server))
    with pytest.raises(askew.InputError, match=r"such as \[apps\.support\]"):
        askew.plan("app:x", config={"apps": {"url": server.url}})


def test_it_can_be_loaded_and_called_directly(server, tmp_path):
    server.respond = lambda call: {"answer": {"said": call.body["text"]}}
    texts = askew.generate("app:x", ["a", "b"], config=config(server))
    assert [json.loads(text) for [text] in texts] == [{"said": "a"}, {"said": "b"}]
    model = askew.load_model("app:x", config=config(server))
    with pytest.raises(askew.InputError, match="temperature would not reach"):
        askew.generate(model, ["a"], temperature=0)
    options = {"config": {"custom": {"q": ONE_TURN}}, "preset": "quick", "progress": False}
    assert askew.audit(model, "q", out=tmp_path, **options).replies.height == 120
