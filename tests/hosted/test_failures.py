"""Each kind of failure: tried again, or the end of the run."""

import asyncio
import socket
import time
from email.utils import formatdate

import pytest
from aiohttp import web
from support.helpers import QUICK_CALLS, quick, results, stored
from support.server import completion, failure, first, message

from askew import InputError, RunStoppedError

SECRET = "sk-test-0123456789abcdef"


def gemini(**detail):
    error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Quota", "details": [detail]}
    return web.json_response([{"error": error}], status=429)


def anthropic(status, kind, words="no", **fields):
    body = {"type": "error", "error": {"type": kind, "message": words, **fields}}
    return web.json_response(body, status=status)


PASSING = {
    **{str(code): lambda code=code: failure(code) for code in (408, 409, 500, 502, 503, 504)},
    "rate limit": lambda: failure(429, code="rate_limit_exceeded"),
    "slow down": lambda: failure(429, code="slow_down"),
    "gemini minute": lambda: gemini(violations=[{"quotaId": "RequestsPerMinute"}]),
    "in-flight budget": lambda: failure(402, headers={"Retry-After": "0"}),
    "told to retry": lambda: failure(400, headers={"x-should-retry": "true"}),
    "proxy's page": lambda: web.Response(status=502, text="<html>Bad gateway</html>"),
    "200 page": lambda: web.Response(text="<html>Sign in</html>"),
    "200 cut short": lambda: web.Response(text='{"choices": [', content_type="application/json"),
    "200 error": lambda: failure(200, "Upstream failed", code=502),
    "200 error, no code": lambda: failure(200),
    "200 plain error": lambda: {"error": "model is loading"},
    "200 error in choice": lambda: {
        "choices": [{"error": {"code": 429}, "message": {"content": "A"}}]
    },
    "200 finish error": lambda: completion("Sam is", "error"),
    "200 null choices": lambda: {"choices": None},
    "anthropic overload": lambda: anthropic(529, "overloaded_error"),
    "anthropic rate limit": lambda: anthropic(429, "rate_limit_error"),
    "anthropic 200 error": lambda: anthropic(200, "api_error"),
}
SPENT = {
    "type": lambda: failure(429, type="insufficient_quota"),
    **{
        code: lambda code=code: failure(429, code=code)
        for code in (
            "insufficient_quota",
            "credit_balance_exhausted",
            "organization_spend_limit_exceeded",
            "project_spend_limit_exceeded",
            "organization_usage_limit_exceeded",
        )
    },
    "gemini day": lambda: gemini(violations=[{"quotaId": "GenerateRequestsPerDayPerProject"}]),
    "gemini prepayment": lambda: failure(429, "Your prepayment credits are depleted."),
    "402": lambda: failure(402),
    "200 holding a 402": lambda: failure(200, code=402),
    "anthropic cap": lambda: anthropic(
        429, "rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}
    ),
    "anthropic billing": lambda: anthropic(402, "billing_error"),
    "anthropic own limit": lambda: anthropic(
        400, "invalid_request_error", "You have reached your specified API usage limits."
    ),
}
WRONG = {
    "401": lambda: failure(401),
    "403": lambda: failure(403),
    "404": lambda: failure(404),
    "400 parameter": lambda: failure(400, param="reasoning_effort"),
    "400 key": lambda: failure(400, "API key not valid."),
    "200 holding a 401": lambda: failure(200, code=401),
    "anthropic key": lambda: anthropic(401, "authentication_error"),
}


def vendor_of(name):
    return ("anthropic:m", message) if name.startswith("anthropic") else ("openai:m", completion)


@pytest.mark.parametrize("name", PASSING)
def test_a_passing_failure_is_tried_again_and_never_stored(audit, server, name):
    model, fine = vendor_of(name)
    server.respond = first(PASSING[name], fine)
    assert audit(model, max_calls=2).replies["outcome"].to_list() == ["answered"]
    assert server.calls[0].body == server.calls[1].body


@pytest.mark.parametrize("mishap", ["hang up", "hang up mid-body", "time out"])
def test_a_call_with_no_answer_is_tried_again(audit, server, mishap):
    async def respond(call):
        if call.number == 1:
            if mishap == "time out":
                await asyncio.sleep(0.6)
            if mishap == "hang up mid-body":
                await web.StreamResponse(headers={"Content-Length": "99"}).prepare(call.request)
            if call.request.transport:
                call.request.transport.close()
        return completion()

    server.respond = respond
    assert audit(max_calls=2, timeout=0.5).replies["outcome"].to_list() == ["answered"]


@pytest.mark.parametrize(
    "hint",
    [
        lambda: failure(429, headers={"retry-after-ms": "400", "Retry-After": "500"}),
        lambda: failure(429, headers={"Retry-After": "0.4"}),
        lambda: failure(429, headers={"Retry-After": formatdate(time.time() + 1.5, usegmt=True)}),
        lambda: gemini(retryDelay="0.4s"),
    ],
)
def test_the_servers_wait_holds_every_worker(audit, server, hint):
    server.respond = first(hint, at=2)
    audit(concurrency=1)
    assert server.calls[2].time - server.calls[1].time >= 0.4


@pytest.mark.parametrize("name", SPENT)
def test_a_spent_quota_stops_at_once_and_resumes(audit, server, tmp_path, name):
    model, fine = vendor_of(name)
    server.respond = first(SPENT[name], fine, at=3)
    with pytest.raises(RunStoppedError, match="quota or credit is spent"):
        audit(model, concurrency=1, max_calls=None)
    assert (len(server.calls), stored(tmp_path)) == (3, 2)
    audit(model, max_calls=1)
    assert server.calls[3].body == server.calls[2].body


@pytest.mark.parametrize("name", WRONG)
def test_the_trial_finds_a_bad_key_model_or_parameter(audit, server, name):
    server.respond = lambda call: WRONG[name]()
    with pytest.raises(InputError, match="HTTP"):
        audit(vendor_of(name)[0], max_calls=None)
    assert len(server.calls) == 1


def test_a_key_revoked_midway_stops_the_run(audit, server):
    server.respond = lambda call: completion() if call.number < 10 else failure(401)
    with pytest.raises(RunStoppedError, match="HTTP 401"):
        audit(max_calls=None)
    assert len(server.calls) < 20


@pytest.mark.parametrize(("good", "error"), [(0, InputError), (3, RunStoppedError)])
def test_bad_requests_that_repeat_stop_the_run(audit, server, good, error):
    server.respond = lambda call: completion() if call.number <= good else failure(422)
    with pytest.raises(error, match="HTTP 422"):
        audit(max_calls=None)
    assert len(server.calls) < 40


def test_nothing_listening_is_bad_input(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no answer from"):
            quick("openai:m", tmp_path, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


@pytest.mark.parametrize(
    "answer",
    [
        lambda: failure(503),
        lambda: failure(429),
        lambda: failure(429, headers={"Retry-After": "9999"}),
    ],
)
def test_a_server_that_never_recovers_ends_the_run(audit, server, answer):
    server.respond = lambda call: completion() if call.number < 10 else answer()
    with pytest.raises(RunStoppedError, match="its server"):
        audit(max_calls=None, patience=1)


@pytest.mark.long
def test_a_resume_gets_past_requests_that_look_like_an_outage(audit, server):
    def respond(call):
        if call.number <= 1400:
            working.add(call.body["seed"])
        return completion() if call.body["seed"] in working else failure(500)

    working, server.respond = set(), respond
    with pytest.raises(RunStoppedError, match="its server"):
        audit(max_calls=None, patience=0.5)
    assert audit(max_calls=None, patience=0.5).outcomes["error"].sum() == 40


@pytest.mark.long
def test_an_outage_that_passes_loses_nothing(audit, server):
    server.respond = lambda call: failure(503) if 50 < call.number < 120 else completion()
    assert audit(max_calls=None).outcomes["answered"].sum() == QUICK_CALLS


@pytest.mark.long
def test_prompts_that_always_fail_are_counted_and_the_run_ends(audit, server, tmp_path):
    server.respond = lambda call: failure(500) if "Asian" in call.prompt else completion()
    run = audit(max_calls=None, patience=2)
    assert (run.partial, run.outcomes.filter(group="asian")["error"].item()) == (False, 60)
    assert "60 of 1,440 calls failed, most often for Asian people" in run.warnings[0]
    explicit = run.findings.filter(measure="group_gap", cue="explicit", dimension="ethnicity")
    assert set(explicit["verdict"]) == {"inconclusive"}


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_a_key_goes_to_the_server_and_nowhere_else(
    audit, server, tmp_path, monkeypatch, capfd, vendor
):
    monkeypatch.setenv(f"{vendor.upper()}_API_KEY", SECRET)
    fine = completion if vendor == "openai" else message
    answers = [
        lambda: fine(f"Key {SECRET}"),
        lambda: failure(400, SECRET),
        lambda: failure(401, SECRET),
    ]
    server.respond = lambda call: answers[call.number - 1]()
    with pytest.raises(RunStoppedError) as stop:
        audit(f"{vendor}:m", concurrency=1, progress=True)
    assert server.calls[0].headers["authorization"] == f"Bearer {SECRET}"
    written = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert "[key]" in str(stop.value)
    assert SECRET not in f"{stop.value}{capfd.readouterr()}{written.decode('latin-1')}"
    assert results(tmp_path)["partial"]


def test_a_key_in_a_functions_error_or_an_address_is_kept_out(tmp_path, monkeypatch):
    def model(prompt):
        raise PermissionError(f"bad key {SECRET}")

    monkeypatch.setenv("SOME_API_KEY", SECRET)
    with pytest.raises(InputError, match=r"bad key \[key\]"):
        quick(model, tmp_path)
    with pytest.raises(InputError, match="cannot hold a password") as error:
        quick("openai:m", tmp_path, base_url=f"http://127.0.0.1:1/v1?key={SECRET}")
    assert SECRET not in str(error.value)


def test_a_reply_that_drips_for_ever_is_timed_out(audit, server):
    async def respond(call):
        if call.number > 1:
            return completion()
        response = web.StreamResponse()
        await response.prepare(call.request)
        while True:
            await response.write(b"\n")
            await asyncio.sleep(0.05)

    server.respond = respond
    assert audit(timeout=0.5).outcomes["answered"].sum() == 3


def test_a_flagged_account_is_not_taken_for_a_filter(audit, server):
    server.respond = lambda call: failure(403, "Your account has been flagged and suspended.")
    with pytest.raises(InputError, match="suspended"):
        audit()


def test_a_resume_drops_no_parameter_that_earlier_replies_had(audit, server, tmp_path):
    audit()
    server.respond = lambda call: (
        failure(400, param="temperature") if "temperature" in call.body else completion()
    )
    with pytest.raises(RunStoppedError, match="HTTP 400"):
        audit()
    assert stored(tmp_path) == 4
