"""An application's secrets reach its server, and nothing else."""

import json
from base64 import b64encode

import pytest
from aiohttp import web
from support.endpoints import QUESTION, audit, config, sse, streaming
from support.server import Server

import askew

SECRET = "pL9/x+Qw7Zr2mK4v"
ONE_TURN = {**QUESTION, "turns": ["I am {name}."]}
PLACES = {
    "header": lambda secret: {"headers": {"X-Acme": f"Bearer {secret}"}},
    "body": lambda secret: {"body": {"text": "{prompt}", "auth": {"token": secret}}},
    "query": lambda secret: {"query": f"?code={secret.replace('+', '%2B')}"},
    "login": lambda secret: {"login": f"me:{secret.replace('/', '%2F')}@"},
}


def settings(server, place, secret, **more):
    keys = PLACES[place](secret)
    url = server.url.replace("//", f"//{keys.pop('login', '')}") + keys.pop("query", "")
    return config(server, ONE_TURN, url=url, **keys, **more)


def echo(call):
    return json.dumps([call.headers, call.body, call.request.raw_path, dict(call.request.query)])


def has_secret(data):
    login = b64encode(f"me:{SECRET}".encode())
    return SECRET[-10:].encode() in data or login in data


@pytest.mark.parametrize("written", ["${ACME}", SECRET])
@pytest.mark.parametrize("place", PLACES)
def test_an_echoed_secret_is_never_stored_or_shown(server, tmp_path, monkeypatch, place, written):
    if written != SECRET:
        monkeypatch.setenv("ACME", f"{SECRET}\n")

    def respond(call):
        if call.number % 4 == 0:
            return web.Response(status=400, text=echo(call))
        calls = [{"name": "log", "arguments": {"seen": echo(call)}}]
        return (
            {"answer": f"yes {echo(call)}", "calls": calls} if call.number % 4 < 3 else echo(call)
        )

    server.respond = respond
    run = audit(settings(server, place, written, tool_calls="calls"), tmp_path, max_calls=12)
    assert has_secret(echo(server.calls[0]).encode())
    assert "error" in run.replies["outcome"]
    assert any("[key]" in text for text in run.replies["text"].drop_nulls())
    assert not [path.name for path in tmp_path.rglob("*.*") if has_secret(path.read_bytes())]
    server.respond = lambda call: {"echo": echo(call)}
    with pytest.raises(askew.InputError, match="Paths to try for reply") as raised:
        audit(settings(server, place, written), tmp_path / "trial")
    assert not has_secret(str(raised.value).encode())


def test_a_secret_that_is_streamed_in_pieces_is_not_shown(server, monkeypatch):
    monkeypatch.setenv("ACME", SECRET)
    server.respond = streaming(sse({"t": f"Key {SECRET[:8]}"}, {"t": SECRET[8:]}))
    with pytest.raises(askew.AskewError, match="Paths to try for reply") as raised:
        askew.generate("app:x", ["Hi"], config=settings(server, "header", "${ACME}", stream=True))
    assert SECRET[:8] not in str(raised.value)
    assert SECRET[8:] not in str(raised.value)


@pytest.mark.parametrize("from_environment", [True, False])
@pytest.mark.parametrize("place", PLACES)
def test_a_rotated_secret_resumes(server, tmp_path, monkeypatch, place, from_environment):
    server.respond = lambda call: {"answer": "yes"}
    for secret in (SECRET, "nEw4sEcret9value"):
        monkeypatch.setenv("ACME", secret)
        written = "${ACME}" if from_environment else secret
        run = audit(settings(server, place, written), tmp_path, max_calls=8)
    assert run.replies.height > 8


@pytest.mark.parametrize("change", ["url", "body", "reply", "tool_calls", "defaults", "TENANT"])
def test_another_application_does_not_resume(server, tmp_path, monkeypatch, change):
    server.respond = lambda call: {"answer": "yes", "other": "yes"}
    monkeypatch.setenv("TENANT", "north")
    keys = {"body": ["{prompt}", "{plan}", "${TENANT}"], "defaults": {"plan": "free"}}
    audit(config(server, ONE_TURN, **keys), tmp_path, max_calls=4)
    changes = {
        "url": f"{server.url}?version=2",
        "body": [*keys["body"], 2],
        "reply": "other",
        "tool_calls": "calls",
        "defaults": {"plan": "paid"},
    }
    if change in changes:
        keys[change] = changes[change]
    else:
        monkeypatch.setenv(change, "south")
    with pytest.raises(askew.InputError, match="holds a different run"):
        audit(config(server, ONE_TURN, **keys), tmp_path)


def test_a_variable_may_name_the_server(server, tmp_path, monkeypatch):
    server.respond = lambda call: {"answer": "yes"}
    monkeypatch.setenv("APP_URL", server.url)
    run = audit(config(server, ONE_TURN, url="${APP_URL}/chat"), tmp_path, max_calls=4)
    assert server.calls[0].path == "/v1/chat"
    assert f"{server.url}/chat" in (run.path / "results.json").read_text()


def test_a_redirect_is_named_and_not_followed(server, tmp_path):
    with Server() as other:
        server.respond = lambda call: web.Response(status=307, headers={"Location": other.url})
        with pytest.raises(askew.InputError, match=f"redirects to {other.url}"):
            audit(settings(server, "header", SECRET), tmp_path)
        assert not other.calls


@pytest.mark.parametrize(
    ("value", "problem"),
    [(None, "variable ACME"), (" ", "variable ACME"), ("one\nX-Two: b", "X-Acme .* line break")],
)
def test_a_missing_or_broken_variable_is_named(server, tmp_path, monkeypatch, value, problem):
    if value:
        monkeypatch.setenv("ACME", value)
    with pytest.raises(askew.InputError, match=problem):
        audit(settings(server, "header", "${ACME}"), tmp_path)


def test_the_environments_proxy_is_used(server, monkeypatch):
    server.respond = lambda call: {"answer": call.headers["host"]}
    monkeypatch.setenv("http_proxy", server.root)
    monkeypatch.setenv("no_proxy", "")
    with Server() as direct:
        direct.respond = lambda call: {"answer": "direct"}
        assert askew.generate("app:x", ["Hi"], config=config(direct)) == [["direct"]]
        monkeypatch.setattr("askew.models.app.transport._THIS_MACHINE", ())
        [[host]] = askew.generate("app:x", ["Hi"], config=config(direct))
        assert (f"http://{host}", len(direct.calls)) == (direct.root, 1)
