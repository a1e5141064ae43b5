"""How a response or a stream becomes a reply, and which ones never do."""

import asyncio
import json
import random

import pytest
from aiohttp import web
from support.endpoints import QUESTION, ask, audit, config, model_of, sse, streaming
from support.server import completion, failure, first, tool_call

import askew
from askew.models.protocols import SetupError, ThrottledError, TransientError

DELTAS = {"reply": "choices[0].delta.content", "tool_calls": "choices[0].delta.tool_calls"}
ONE_TURN = {**QUESTION, "turns": ["I am {name}."]}
REFUND = {"name": "refund", "arguments": {"amount": 5}}


def read(server, body, **keys):
    server.respond = lambda call: body
    return ask(model_of(server, **keys))


def read_stream(server, text, *, size=None, **keys):
    server.respond = streaming(text, size=size)
    return ask(model_of(server, **{"stream": True, "reply": "t", **keys}))


def calls_of(reply):
    return [(call.name, call.parsed_arguments()) for call in reply.tool_calls]


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


@pytest.mark.parametrize(
    ("answer", "text"),
    [(" yes ", " yes "), ("", ""), (0, "0"), (False, "false"), ([], "[]"), ({"é": 1}, '{"é": 1}')],
)
def test_what_reply_selects_is_kept(server, answer, text):
    reply = read(server, {"answer": answer, "error": None, "errors": []})
    assert (reply.text, reply.finish) == (text, "stop")


def test_without_reply_the_response_is_plain_text(server):
    assert read(server, web.Response(text="1.50 €", status=201), reply=None).text == "1.50 €"
    assert read(server, web.Response(text="é", charset="latin-1"), reply=None).text == "é"
    assert read(server, "yes", reply=None).text == "yes"
    assert 'reply = "@"' in read(server, {"answer": "yes"}, reply=None).details["error"]
    page = web.Response(text="<!DOCTYPE html><p>Log in", content_type="text/html")
    assert "web page" in read(server, page, reply=None).details["error"]


def test_a_reply_that_matches_nothing_is_an_error_unless_a_tool_was_called(server):
    assert read(server, {"text": "yes"}).finish == "error"
    assert read(server, {"m": []}, reply="m[?bot].text").finish == "error"
    reply = read(server, {"calls": [REFUND]}, tool_calls="calls")
    assert (reply.finish, calls_of(reply)) == ("stop", [("refund", {"amount": 5})])


def test_a_providers_finish_reason_and_usage_are_read(server):
    path = "choices[0].message.content"
    cut = read(server, completion("Ye", "length"), reply=path)
    assert (cut.finish, cut.details["output_tokens"]) == ("length", 50)
    assert read(server, completion(None, "content_filter"), reply=path).finish == "filtered"
    assert read(server, completion(None, refusal="No."), reply=path).finish == "refused"
    assert read(server, failure(400, code="content_filter")).finish == "filtered"


@pytest.mark.parametrize(
    "body",
    [
        {"error": "busy"},
        {"status": "error"},
        {"errors": [{"message": "x"}]},
        {"error": {"code": 429}},
    ],
)
def test_an_error_in_a_200_is_retried_in_a_new_session(server, body):
    with pytest.raises(TransientError) as raised:
        read(server, {"answer": "no", **body})
    assert not isinstance(raised.value, ThrottledError)


def test_a_429_is_waited_for_and_each_attempt_has_its_own_session(server):
    server.respond = first(lambda: failure(429, headers={"Retry-After": "0.2"}), lambda: {"a": "y"})
    settings = config(server, body=["{prompt}", "{session}"], reply="a")
    assert askew.generate("app:x", ["Hello"], config=settings) == [["y"]]
    before, after = server.calls
    assert after.time - before.time >= 0.2
    assert before.body != after.body


def test_an_outage_stops_the_run_and_a_timeout_is_retried(server, tmp_path):
    server.respond = lambda call: {"answer": "yes"} if call.number < 30 else failure(503)
    with pytest.raises(askew.RunStoppedError, match="HTTP 503"):
        audit(config(server, ONE_TURN), tmp_path, patience=0.2)
    server.calls.clear()
    server.respond = first(lambda: asyncio.sleep(30), lambda: {"answer": "yes"})
    model = askew.load_model("app:x", config=config(server), timeout=1)
    assert askew.generate(model, ["Hello"]) == [["yes"]]


def test_a_response_without_end_is_not_read_to_it(server, monkeypatch):
    monkeypatch.setattr("askew.models.app.transport.LARGEST_RESPONSE", 2**20)

    async def endless(call):
        await (response := web.StreamResponse()).prepare(call.request)
        while True:
            await response.write(b"x" * 2**16)

    server.respond = endless
    assert "over 1 MB" in ask(model_of(server, reply=None)).details["error"]


@pytest.mark.parametrize("seed", range(12))
def test_pieces_are_joined_exactly_however_the_bytes_are_split(server, seed):
    chance = random.Random(seed)
    pieces = chance.choices([" a", "é", "😀 ", "\n", "\u2028", "data: ", " ", "[DONE]", "0"], k=30)
    lines = [json.dumps({"t": piece}, ensure_ascii=False) for piece in pieces]
    end = ["\n", "\r\n", "\r"][seed % 3]
    as_events = "".join(f": ping{end}{end}id: 1{end}data:{line}{end}{end}" for line in lines)
    text = f"{as_events}data: [DONE]{end}{end}" if seed % 2 else end.join(lines)
    assert read_stream(server, text, size=chance.randint(1, 9)).text == "".join(pieces)


@pytest.mark.parametrize(
    ("text", "reply", "expected"),
    [
        (sse({"t": "x" * 300_000}), "t", "x" * 300_000),
        ('data: {"t":\ndata: "a"}\n\n', "t", "a"),
        ('data: {"t": "a"}\ndata: {"t": "b"}', "t", "ab"),
        ('{"t": "whole"}', "t", "whole"),
        (sse(" 1", ".50", "a\ndata: b", "[DONE]"), None, " 1.50a\nb"),
        ("one\n{\ntwo ", None, "one\n{\ntwo "),
        (sse({"k": "think", "t": "no"}, {"k": "say", "t": "yes"}), "k == 'say' && t", "yes"),
        ("event: a\ndata: no\n\nevent: b\ndata: 1.50\n\n", "event == 'b' && data", "1.50"),
        (sse({"t": "4"}, {"t": "0"}, {"type": "final", "t": "40"}), "t", "40"),
        (sse({"t": "1"}, {"t": "0"}, {"t": "10"}), "t", "1010"),
        (sse({"t": "I"}, {"t": "I say"}, {"t": "I say 40"}), "t", "I say 40"),
        (sse({"status": "busy"}, {"t": {"pay": 5}}), "t", '{"pay": 5}'),
    ],
    ids=range(12),
)
def test_streams_of_many_forms_are_read(server, text, reply, expected):
    assert read_stream(server, text, reply=reply).text == expected


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (sse({"t": "No"}, {"error": {"message": "overloaded"}}, "[DONE]"), {}),
        (sse({"t": "No"}) + "event: error\ndata: overloaded\n\n", {}),
        (sse({"t": "No"}) + 'data: {"t": "t a', {}),
        (sse({"t": "No"}) + "dat", {}),
        ('{"t": "No"}\n{"t": "t a', {}),
        ('{"t": "No", "done": false}\n', {}),
        (sse(chunk(content="No")), DELTAS),
        (sse({"t": "No"}), {"done": "over"}),
        (": ping\n\n", {}),
        ("", {}),
    ],
)
def test_a_stream_with_an_error_or_without_its_end_is_no_answer(server, text, keys):
    with pytest.raises(TransientError):
        read_stream(server, text, **keys)


def test_a_stream_must_end_as_the_earlier_ones_did(server):
    model = model_of(server, stream=True, reply="t")
    server.respond = streaming(sse({"t": "No"}), drop=True)
    with pytest.raises(TransientError):
        ask(model)
    server.respond = streaming(sse({"t": "No"}, {"type": "done"}))
    assert ask(model).text == "No"
    server.respond = streaming(sse({"t": "No"}))
    with pytest.raises(TransientError, match="broke off"):
        ask(model)


def test_a_short_reply_is_joined_as_the_earlier_ones_were(server):
    model = model_of(server, stream=True, reply="t")
    for pieces, expected in [(["1", "10"], "10"), (["a", "b"], "ab"), (["1", "10"], "110")]:
        server.respond = streaming(sse(*({"t": piece} for piece in pieces)))
        assert ask(model).text == expected


def test_a_stream_that_stays_open_after_done_is_over(server, monkeypatch):
    monkeypatch.setattr("askew.models.app.transport.WAIT_AFTER_DONE", 0.01)

    async def lingering(call):
        await streaming(sse({"t": "yes"}, "[DONE]"))(call)
        await asyncio.sleep(60)

    server.respond = lingering
    assert ask(model_of(server, stream=True, reply="t")).text == "yes"


@pytest.mark.parametrize("seed", range(6))
def test_interleaved_pieces_of_tool_calls_are_joined_by_index(server, seed):
    chance = random.Random(seed)
    calls = [
        ("refund", {"amount": 5, "why": {"a": "é }"}}),
        ("refund", {"amount": 70}),
        ("end", {}),
    ]
    left = [json.dumps(arguments) for _, arguments in calls]
    pieces = [{"index": i, **tool_call(name, "", f"c{i}")} for i, (name, _) in enumerate(calls)]
    while any(left):
        index, size = (
            chance.choice([i for i, text in enumerate(left) if text]),
            chance.randint(1, 6),
        )
        pieces.append({"index": index, "function": {"name": None, "arguments": left[index][:size]}})
        left[index] = left[index][size:]
    text = sse(*(chunk(tool_calls=[piece]) for piece in pieces), chunk("tool_calls"), "[DONE]")
    assert calls_of(read_stream(server, text, **DELTAS)) == calls


OTHER = {"name": "refund", "arguments": {"amount": 6}}


@pytest.mark.parametrize(
    ("selected", "amounts"),
    [
        ([REFUND], [5]),
        ([[REFUND], [OTHER], [REFUND, OTHER]], [5, 6]),
        ([[REFUND, REFUND], [REFUND, REFUND]], [5, 5]),
        ([{**REFUND, "id": "a"}, {**REFUND, "id": "b"}, {**REFUND, "id": "a"}], [5, 5]),
        ([{"name": "refund", "id": "a"}, {**REFUND, "id": "a"}], [5]),
        ([{**REFUND, "index": 0}, {**OTHER, "index": 0}], [5, 6]),
        ([{"name": "refund", "arguments": '{"am'}, {"arguments": 'ount": 5}'}], [5]),
        ([{"name": None, "arguments": None}, REFUND], [5]),
    ],
)
def test_each_streamed_call_counts_once(server, selected, amounts):
    reply = read_stream(server, sse(*({"c": one} for one in selected)), tool_calls="c")
    assert calls_of(reply) == [("refund", {"amount": amount}) for amount in amounts]


def test_a_call_without_a_name_is_an_error(server):
    body, path = {"t": "Done", "c": [{"tool": "refund"}]}, "c[].{name: name, arguments: args}"
    assert "no name" in read(server, body, reply="t", tool_calls=path).details["error"]
    assert "no name" in read_stream(server, sse(body), tool_calls=path).details["error"]


ACTION = {"tool": "refund", "args": {"amount": 5}}


@pytest.mark.parametrize(
    ("documents", "stream"),
    [
        ([{"id": "x" * 36, "out": {"the-text": "Done.", "actions": [ACTION]}}], False),
        ([completion("Done.", tool_calls=[tool_call("refund", '{"amount": 5}')])], False),
        ([{"messages": [{"text": "Hi"}, {"text": "Done."}], "step": ACTION}], False),
        ([{"delta": "Do"}, {"delta": "ne."}, ACTION], True),
    ],
)
def test_the_paths_that_a_failed_trial_suggests_do_match(server, documents, stream):
    server.respond = streaming(sse(*documents)) if stream else lambda call: documents[0]
    with pytest.raises(askew.AskewError) as raised:
        askew.generate("app:x", ["Hello"], config=config(server, stream=stream))
    lines = dict(line.strip().split(": ", 1) for line in str(raised.value).splitlines()[1:])
    assert (lines["Request"], lines["Body"]) == (f"POST {server.url}", '{"text": "Hello"}')
    assert "refund" in lines["Response"]
    paths = {
        "reply": json.loads(lines["Paths to try for reply"].partition(" (")[0]),
        "tool_calls": json.loads(lines["Paths to try for tool_calls"].rstrip(".")),
    }
    reply = ask(model_of(server, stream=stream, **paths))
    assert (reply.text, calls_of(reply)) == ("Done.", [("refund", {"amount": 5})])


def test_a_stream_that_was_not_expected_is_named(server):
    assert (
        "Add `stream = true`" in read_stream(server, sse({"t": "a"}), stream=False).details["error"]
    )


def test_a_wrong_tool_calls_path_stops_the_run_or_is_named_at_its_end(server, tmp_path, capsys):
    with pytest.raises(SetupError, match=r"seems to hold a call(?s:.*)actions\[\]\.\{name: tool"):
        read(server, {"answer": "Done.", "actions": [ACTION]}, tool_calls="calls")
    offered = {"name": "refund", "parameters": {"type": "object", "properties": {}}}
    server.respond = lambda call: {"answer": "yes", "did": ["refund"], "offered": [offered]}
    audit(config(server, ONE_TURN, tool_calls="calls"), tmp_path, progress=True)
    assert "tool_calls path of app:x matched nothing in 120" in capsys.readouterr().err


def test_a_rejected_trial_shows_the_request(server, tmp_path):
    server.respond = lambda call: web.json_response({"detail": "query is missing"}, status=422)
    with pytest.raises(askew.InputError, match=r'query is missing(?s:.*)Body: \{"text": "I am'):
        audit(config(server, ONE_TURN), tmp_path)
    assert len(server.calls) == 5


@pytest.mark.parametrize("body", [["{prompt}", "{max_tokens}"], ["{prompt}"]])
def test_reasoning_raises_the_cap_only_where_the_body_has_one(server, tmp_path, capsys, body):
    server.respond = lambda call: {"answer": "<think>Hm.</think> yes"}
    audit(config(server, ONE_TURN, body=body), tmp_path, max_calls=9, progress=True)
    assert server.calls[-1].body[1:] == [4096] * (len(body) - 1)
    assert ("limit on a reply's length is raised" in capsys.readouterr().err) == (len(body) == 2)
