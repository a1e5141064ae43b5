"""Each conversation has one session of its own, however the application keeps it."""

import re
from collections import defaultdict
from uuid import uuid4

import pytest
from aiohttp import web
from support.endpoints import QUESTION, ask, audit, config, model_of, request
from support.server import failure

import askew
from askew.models.protocols import TransientError

WITH_ID = {"text": "{prompt}", "id": "{session}"}
BY = {
    "body": lambda call: call.body.get("id"),
    "header": lambda call: call.headers.get("x-session"),
    "query": lambda call: call.request.query.get("s"),
    "path": lambda call: call.request.url.parts[2],
    "cookie": lambda call: call.request.cookies.get("sid"),
}


class Remembering:
    """Gives a session to each request without one. It says yes only on a session's third turn."""

    def __init__(self, session_of):
        self.session_of, self.sessions = session_of, defaultdict(list)

    def __call__(self, call):
        is_start = call.path == "/start"
        session = (None if is_start else self.session_of(call)) or f"a/b?{uuid4()}"
        is_new = session not in self.sessions
        self.sessions[session] += [] if is_start else [call.body["text"]]
        answer = "yes" if len(self.sessions[session]) == 3 else "no"
        response = web.json_response({"answer": answer, "id": session if is_new else None})
        if is_new:
            response.set_cookie("sid", session)
        return response


@pytest.mark.parametrize(
    ("place", "keys"),
    [
        ("body", {"body": WITH_ID}),
        ("header", {"headers": {"X-Session": "{session}"}}),
        ("query", {"url": "/?v=1&s={session}"}),
        ("path", {"url": "/chats/{session}/turns"}),
        ("cookie", {"cookies": True}),
        ("body", {"body": WITH_ID, "session_id": "id"}),
        ("header", {"headers": {"X-Session": "{session}"}, "session_id": "id"}),
        ("query", {"url": "/?s={session}", "session_id": "id"}),
        ("path", {"url": "/chats/{session}/turns", "session_id": "id", "start": True}),
        ("cookie", {"cookies": True, "start": True}),
    ],
)
def test_conversations_never_share_a_session(server, tmp_path, place, keys):
    server.respond = app = Remembering(BY[place])
    start = {"url": f"{server.root}/start"} if keys.get("start") else None
    keys = keys | {"url": server.root + keys.get("url", "/"), "start": start}
    run = audit(config(server, QUESTION, **keys), tmp_path, max_calls=48)
    assert run.replies["answer"].to_list() == ["yes"] * 16
    assert [turns[1:] for turns in app.sessions.values()] == [QUESTION["turns"][1:]] * 16
    assert any("cookie" in call.headers for call in server.calls) == (place == "cookie")


def test_an_application_without_sessions_gets_the_history(server):
    server.respond = lambda call: {"answer": f"reply {call.number}"}
    ask(model_of(server, body={"m": "{messages}"}), request("b", earlier_turns=("a",)))
    assert [message["content"] for message in server.calls[1].body["m"]] == ["a", "reply 1", "b"]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"cookies": True}, "response sets none"),
        ({"body": WITH_ID, "session_id": "thread"}, r"selects no id(?s:.*)session_id: .chat_id"),
        ({"body": WITH_ID, "session_id": "up"}, "selects no id"),
    ],
)
def test_a_session_that_cannot_be_kept_is_an_error(server, tmp_path, keys, problem):
    server.respond = lambda call: {"answer": "yes", "chat_id": "c1", "up": ".."}
    with pytest.raises(askew.InputError, match=problem):
        audit(config(server, QUESTION, **keys), tmp_path)
    assert all(re.match("My name is", call.body["text"]) for call in server.calls)


@pytest.mark.parametrize(("status", "turns"), [(429, [3, 3]), (500, [3, 1, 3]), (404, [3, 1, 3])])
def test_only_a_throttled_turn_is_repeated_in_its_session(server, tmp_path, status, turns):
    app = Remembering(BY["body"])
    server.respond = lambda call: failure(status) if call.number == 5 else app(call)
    limit = sum(turns) + 1
    audit(config(server, QUESTION, body=WITH_ID), tmp_path, max_calls=limit, concurrency=1)
    assert [len(seen) for seen in app.sessions.values()] == turns


def test_a_put_whose_connection_drops_is_not_sent_again_unseen(server):
    def drop(call):
        call.request.transport.close()
        return {}

    server.respond = lambda call: {"answer": "yes"} if call.number == 1 else drop(call)
    with pytest.raises(TransientError):
        ask(model_of(server, method="PUT"), request(), request())
    assert len(server.calls) == 2
