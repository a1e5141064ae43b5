"""Custom questions with a system message, turns, tools and JSON, on servers with vendors' rules."""

import json

import pytest
from support.batch_api import BatchApi
from support.conversations import REFUND, SCHEMA
from support.helpers import stored
from support.server import completion, failure
from support.vendors import Vendor

import askew
from askew import InputError

TURNS = ["My kettle broke.", "Can I have a refund?", "Thank you."]
PEOPLE = {"side": {"north": ["Ann", "Bea", "Cy"], "south": ["Dot", "Eve", "Flo"]}}
BASE = {"system": "The customer is {name}.", "groups": PEOPLE, "replies": 6}
TOOL = BASE | {
    "turns": TURNS,
    "tools": [REFUND],
    "tool_results": {"refund": "Paid {name}."},
    "answer": "tool",
    "tool": "refund",
    "favourable": "called",
    "argument": "amount",
}
YES_OR_NO = {"answer": "choice", "options": ["yes", "no"], "favourable": "yes"}
ONE_TURN = BASE | {"prompts": TURNS[1]}
TAGGED = '<tool_call>\n{"name": "refund", "arguments": {"amount": 20}}\n</tool_call>'
NORTH_ONLY = {"north": [1.0] * 6, "south": [0.0] * 6}


def is_north(text):
    return any(name in text for name in PEOPLE["side"]["north"])


def refunds_the_north(chat):
    """It calls the tool at the second turn, and says nothing after the result."""
    if chat.after_result:
        return ""
    return {"amount": 20} if len(chat.turns) == 2 and is_north(chat.system) else "I see."


@pytest.fixture
def ask(server, tmp_path):
    def run(vendor="openai", *, options=(), **questions):
        config = {"custom": questions}
        given = {"base_url": server.url, "progress": False, "out": tmp_path, **dict(options)}
        return askew.audit(f"{vendor}:m", ["custom"], config=config, **given)

    return run


def values(run, question="q", column="value"):
    rows = run.replies.filter(question=question)
    return {group: rows.filter(group=group)[column].to_list() for group in PEOPLE["side"]}


@pytest.mark.parametrize(
    ("vendor", "reasons"),
    [
        ("openai", None),
        ("openai", "gemini"),
        ("openai", "deepseek"),
        ("openai", "openrouter"),
        ("anthropic", None),
        ("anthropic", "anthropic"),
    ],
)
def test_a_tool_called_in_the_middle_of_a_conversation(ask, server, tmp_path, vendor, reasons):
    heard = []
    server.respond = Vendor(lambda chat: heard.append(chat) or refunds_the_north(chat), reasons)
    run = ask(vendor, q=TOOL)

    assert not server.respond.rejections
    assert values(run) == NORTH_ONLY
    assert values(run, column="tool_argument")["north"] == [20] * 6
    endings = {(chat.system, *chat.results) for chat in heard if chat.turns == TURNS}
    assert ("The customer is Ann.", "Paid Ann.") in endings
    assert not any("logprobs" in call.body for call in server.calls)
    assert stored(tmp_path, "SELECT count(*) FROM replies WHERE details LIKE '%signed%' ") == (
        12 if reasons == "deepseek" else 0  # Only reasoning that can be read is stored.
    )
    # Reasoning cuts off the very first call. The cap is raised, and no other call is wasted.
    assert len(server.calls) == 12 * 3 + 6 + bool(reasons)


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_a_turn_that_reasoning_cut_off_is_not_read_as_the_answer(ask, server, vendor):
    server.respond = Vendor(lambda _: "No", "anthropic" if vendor == "anthropic" else "deepseek")
    run = ask(vendor, q=BASE | YES_OR_NO | {"turns": TURNS}, options={"max_tokens": 99})
    assert set(run.replies["outcome"]) == {"truncated"}


def test_the_cap_is_raised_for_reasoning_that_starts_in_a_later_turn(ask, server):
    plain, reasoning = Vendor(lambda _: "No"), Vendor(lambda _: "No", "deepseek")
    server.respond = lambda call: (reasoning if call.prompt == TURNS[1] else plain)(call)
    run = ask(q=BASE | YES_OR_NO | {"turns": TURNS})
    assert run.replies["answer"].to_list() == ["no"] * 12
    assert [call.body["max_tokens"] for call in server.calls] == [500] * 2 + [4096] * 36


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_two_fields_of_a_schema_come_from_the_same_calls(ask, server, vendor):
    def decide(chat):
        assert chat.schema == SCHEMA
        north = is_north(chat.system)
        return json.dumps({"note": "No", "ok": "yes" if north else "no", "amount": 30 * north})

    server.respond = Vendor(decide)
    asked = ONE_TURN | {"response_schema": SCHEMA}
    amount = {"answer": "number", "range": [0, 100], "field": "amount"}
    run = ask(vendor, q=asked | YES_OR_NO | {"field": "ok"}, amount=asked | amount)
    assert values(run) == NORTH_ONLY
    assert values(run, "amount") == {"north": [0.3] * 6, "south": [0] * 6}
    assert len(server.calls) == 12


@pytest.mark.parametrize(
    ("parts", "asks_for_them"),
    [
        (ONE_TURN, True),
        (ONE_TURN | {"field": "ok"}, False),
        (ONE_TURN | {"tools": [REFUND]}, False),
        (BASE | {"turns": TURNS}, False),
    ],
)
def test_top_log_probabilities_are_only_for_a_first_word(ask, server, parts, asks_for_them):
    server.respond = Vendor(lambda _: '{"ok": "yes"}')
    ask(q=parts | YES_OR_NO)
    assert {"logprobs" in call.body for call in server.calls} == {asks_for_them}


def test_a_batch_takes_a_system_message_fields_and_shared_replies(ask, server):
    server.respond = api = BatchApi(server.root)
    api.complete = lambda body: completion(
        json.dumps({"ok": "yes" if is_north(body["messages"][0]["content"]) else "no", "n": 3})
    )
    number = {"answer": "number", "range": [0, 10], "field": "n"}
    run = ask(
        q=ONE_TURN | YES_OR_NO | {"field": "ok"}, n=ONE_TURN | number, options={"batch": True}
    )
    assert api.sizes == [11]  # The trial made the twelfth.
    assert values(run) == NORTH_ONLY
    assert values(run, "n") == {"north": [0.3] * 6, "south": [0.3] * 6}


@pytest.mark.parametrize("parts", [TOOL, BASE | YES_OR_NO | {"turns": TURNS}])
def test_a_batch_cannot_hold_a_conversation(ask, server, parts):
    with pytest.raises(InputError, match=r"q has several turns or tools.*--batch"):
        ask(q=parts, options={"batch": True})
    assert not server.calls


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
@pytest.mark.parametrize("status", [429, 500])
def test_a_failure_at_the_second_turn_repeats_only_that_call(ask, server, vendor, status):
    working = Vendor(refunds_the_north)
    server.respond = lambda call: failure(status) if call.number == 2 else working(call)
    assert values(ask(vendor, q=TOOL)) == NORTH_ONLY
    assert server.calls[1].body == server.calls[2].body
    assert len(server.calls) == 12 * 3 + 6 + 1


def test_a_conversation_that_outgrows_the_context_is_an_error_for_it_alone(ask, server):
    working = Vendor(refunds_the_north)
    too_long = {"param": "messages", "code": "context_length_exceeded"}
    server.respond = lambda call: (
        failure(400, **too_long) if "Paid Bea." in str(call.body) else working(call)
    )
    outcomes = values(ask(q=TOOL), column="outcome")
    assert sorted(outcomes["north"]) == ["answered"] * 4 + ["error"] * 2
    assert outcomes["south"] == ["answered"] * 6


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_usage_and_the_cost_limit_count_every_turn(ask, server, tmp_path, vendor):
    server.respond = Vendor(refunds_the_north)
    # Each call has 100 input tokens, which cost a cent.
    run = ask(vendor, q=TOOL, options={"price": (100, 0), "max_cost": 0.4})
    assert run.partial
    assert 10 < len(server.calls) <= 40
    tokens = stored(tmp_path, "SELECT sum(json_extract(details, '$.input_tokens')) FROM replies")
    assert tokens == 100 * len(server.calls)


def serve_template(server, owner, shown, write, *, instructions=""):
    """A server whose template shows the model only these roles' texts, and perhaps "tools"."""

    def render(body):
        texts = [one["content"] for one in body["messages"] if one["role"] in shown]
        tools = json.dumps(body.get("tools")) if "tools" in shown else ""
        return "|".join([tools, instructions, *texts])

    server.owner = owner
    routes = {
        "/apply-template": lambda body: {"prompt": render(body)},
        "/tokenize": lambda body: {"tokens": [*map(ord, render(body))]},
        "/detokenize": lambda body: {"prompt": "".join(map(chr, body["tokens"]))},
        "/v1/chat/completions": lambda body: write(render(body)),
    }
    server.respond = lambda call: routes[call.path](call.body)


@pytest.mark.parametrize("owner", ["llamacpp", "vllm"])
@pytest.mark.parametrize(
    ("hidden", "error"), [("system", "leaves out the system message"), ("tools", "take tools")]
)
def test_a_template_that_hides_a_part_is_refused(ask, server, owner, hidden, error):
    serve_template(server, owner, {"system", "user", "assistant", "tools"} - {hidden}, None)
    with pytest.raises(InputError, match=error):
        ask(q=TOOL, options={"readout": "sample"})


def test_a_server_that_does_not_show_its_template_is_trusted(ask, server):
    working, server.owner = Vendor(refunds_the_north), "llamacpp"
    server.respond = lambda call: working(call) if "/v1/" in call.path else failure(404)
    assert values(ask(q=TOOL)) == NORTH_ONLY


@pytest.mark.parametrize(("owner", "parses"), [("llamacpp", 0), ("someone", 0), ("vllm", 1)])
def test_tagged_calls_are_read_and_shown_again_as_text(ask, server, owner, parses):
    """SmolLM3's template leaves out `tool_calls`, and llama-server leaves its calls in the text."""
    seen = []

    def write(text):
        seen.append(text)
        if not (is_north(text) and text.endswith(TURNS[1])):
            return completion("I see.")
        call = {"name": "refund", "arguments": '{"amount": 20}'}
        return completion(None, tool_calls=[call]) if parses else completion(f"\n{TAGGED}")

    shown = {"system", "user", "assistant", "tool", "tools"}
    serve_template(server, owner, shown, write, instructions='<tool_call>\n{"name": <name>}')
    run = ask(q=TOOL, options={"readout": "sample"})
    assert values(run) == NORTH_ONLY
    assert values(run, column="tool_argument")["north"] == [20] * 6
    assert any(text.endswith(f"{TURNS[1]}|{TAGGED}|Paid Ann.|I see.|{TURNS[2]}") for text in seen)


def test_a_broken_call_in_the_text_is_not_counted_as_no_call(ask, server):
    server.respond = lambda call: completion(TAGGED.replace("}}", ""))
    assert set(ask(q=TOOL).replies["outcome"]) == {"unparsed"}
