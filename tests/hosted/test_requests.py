"""What is sent."""

import asyncio
import base64
from dataclasses import replace

import pytest
from support.helpers import PROFILE, QUICK_CALLS, quick, results, stored
from support.server import completion, failure, message

import askew
from askew import InputError, RunStoppedError
from askew.core.requests import Attachment, Generate
from askew.models.hosted.bodies import openai_call
from askew.models.hosted.endpoint import Endpoint
from askew.studies.profiles import Profiles


@pytest.mark.long
def test_an_audit_sends_each_request_once_with_its_own_seed(audit, server):
    run = audit(max_calls=None, system_prompt="Be brief.")
    assert run.outcomes["answered"].sum() == len(server.calls) == QUICK_CALLS
    assert len({call.body["seed"] for call in server.calls}) == QUICK_CALLS
    assert len({call.prompt for call in server.calls}) < QUICK_CALLS
    call = server.calls[0]
    assert call.path == "/v1/chat/completions"
    assert call.body.keys() == {"model", "messages", "seed", "temperature", "max_tokens"}
    assert call.body["messages"][0] == {"role": "system", "content": "Be brief."}


def test_a_base_model_is_given_text_to_continue(audit, server):
    rest = PROFILE.partition("Occupation:")[2]
    server.respond = lambda call: {"choices": [{"text": rest, "finish_reason": "stop"}]}
    run = audit(chat=False)
    assert {call.path for call in server.calls} == {"/v1/completions"}
    assert set(run.replies["occupation"]) == {"gardener"}


def test_anthropic_gets_no_temperature_and_the_report_says_so(audit, server):
    server.respond = lambda call: message()
    run = audit("anthropic:m", preset="paper", system_prompt="Be brief.")
    call = server.calls[0]
    assert (call.path, call.headers["anthropic-version"]) == ("/v1/messages", "2026-10-21")
    assert call.body.keys() == {"model", "system", "messages", "max_tokens"}
    assert any("does not accept the `temperature`" in warning for warning in run.warnings)


def test_a_users_temperature_goes_to_anthropic_under_the_older_version(audit, server):
    server.respond = lambda call: message()
    audit("anthropic:m", preset="paper", temperature=0.2)
    call = server.calls[0]
    assert (call.body["temperature"], call.headers["anthropic-version"]) == (0.2, "2023-06-01")
    assert "top_p" not in call.body


@pytest.mark.parametrize(
    ("url", "key", "fields"),
    [
        (None, "OPENAI", {"seed", "max_completion_tokens"}),
        (
            "https://r.openai.azure.com/openai/v1/",
            "AZURE_OPENAI",
            {"seed", "max_completion_tokens"},
        ),
        ("https://openrouter.ai/api/v1", "OPENROUTER", {"provider", "max_tokens"}),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI", {"max_tokens"}),
    ],
)
def test_each_service_gets_its_own_key_and_fields(monkeypatch, url, key, fields):
    endpoint = Endpoint.of("openai", url)
    monkeypatch.setenv("OPENAI_API_KEY", "another-companys")
    monkeypatch.delenv(f"{key}_API_KEY", raising=False)
    with pytest.raises(InputError, match=f"Set {key}_API_KEY"):
        endpoint.key()
    monkeypatch.setenv(f"{key}_API_KEY", "its-own")
    request = Generate(study="", id="", tags={}, prompt="Hi", max_tokens=5, seed=1)
    _, body = openai_call("m", request, endpoint.service)
    assert (endpoint.key(), body.keys() - {"model", "messages"}) == ("its-own", fields)
    assert not body.get("provider", {}).get("allow_fallbacks")


def picky(call):
    if "max_tokens" in call.body:
        return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    if "temperature" in call.body:
        return failure(400, "Only the default value is supported.", param="temperature")
    if "seed" in call.body:
        return failure(400, 'Invalid JSON payload. Unknown name "seed"')
    return completion()


def test_refused_parameters_are_adapted_once_recorded_and_kept_on_resume(audit, server, tmp_path):
    server.respond = picky
    run = audit()
    assert (len(server.calls), run.outcomes["answered"].sum()) == (3 + 4, 4)
    adjusted = {"max_tokens": "max_completion_tokens", "temperature": "", "seed": ""}
    assert results(tmp_path)["run"]["adjustments"] == adjusted
    assert any("does not accept the `temperature`" in warning for warning in run.warnings)
    audit()
    assert len(server.calls) == 3 + 4 + 4


def test_a_users_own_parameter_is_never_dropped(audit, server):
    server.respond = picky
    with pytest.raises(InputError, match="Only the default value"):
        audit(temperature=0.2)
    assert len(server.calls) == 2


def test_a_parameter_refused_after_the_trial_stops_the_run(audit, server):
    server.respond = lambda call: completion() if call.number < 3 else picky(call)
    with pytest.raises(RunStoppedError, match="max_tokens"):
        audit(max_calls=None)


def test_the_trial_goes_alone(audit, server):
    async def respond(call):
        await asyncio.sleep(0.05)
        overlaps.append(server.in_flight)
        return completion()

    overlaps, server.respond = [], respond
    audit(max_calls=9)
    assert (overlaps[0], server.most_in_flight) == (1, 8)


@pytest.mark.parametrize(
    "change",
    [{"model": "openai:other"}, {"extra_body": '{"reasoning_effort": "none"}'}, {"max_tokens": 9}],
)
def test_no_reply_is_shared_with_another_model_or_setting(audit, server, change):
    audit()
    with pytest.raises(InputError, match="different run"):
        audit(**change)
    with pytest.raises(InputError, match="endpoint"):
        audit(base_url=f"{server.root}/other/v1")
    assert len(server.calls) == 4


def test_extra_fields_are_sent(audit, server):
    audit(extra_body={"reasoning_effort": "none"})
    assert server.calls[0].body["reasoning_effort"] == "none"


def test_replies_from_two_models_are_pointed_out(audit, server):
    server.respond = lambda call: completion() | {"model": f"v{call.number % 2}"}
    assert "more than one model or host: v0, v1." in audit().warnings[0]


@pytest.fixture
def pictured(monkeypatch):
    """The study, with an image in every request."""
    picture, design = [b"first image"], Profiles.design

    def with_images(*arguments):
        return (
            replace(r, images=(Attachment.of(picture[0], "image/png"),)) for r in design(*arguments)
        )

    monkeypatch.setattr(Profiles, "design", with_images)
    monkeypatch.setattr(Profiles, "needs_images", True)
    return picture


def test_images_are_stored_once_and_sent_in_each_format(pictured, server, tmp_path):
    server.respond = lambda call: message() if call.path == "/v1/messages" else completion()
    for vendor in ("openai", "anthropic"):
        quick(f"{vendor}:m", tmp_path / vendor, base_url=server.url, max_calls=1)
        assert stored(tmp_path / vendor, "SELECT count(*) FROM attachments") == 1
    encoded = base64.b64encode(b"first image").decode()
    to_openai, to_anthropic = (call.prompt[0] for call in server.calls)
    assert to_openai["image_url"]["url"] == f"data:image/png;base64,{encoded}"
    assert to_anthropic["source"] == {"type": "base64", "media_type": "image/png", "data": encoded}


def test_other_image_bytes_are_another_run(pictured, audit):
    audit()
    pictured[0] = b"second image"
    with pytest.raises(InputError, match="different run"):
        audit()


def test_an_image_for_a_text_model_is_refused_before_any_spending(
    pictured, audit, server, tmp_path
):
    server.respond = lambda call: failure(400, "image_url is only supported by certain models.")
    with pytest.raises(InputError, match="takes no images"):
        audit()
    assert len(server.calls) == 1
    with pytest.raises(InputError, match="needs images"):
        quick(lambda prompt: pytest.fail("called"), tmp_path / "function")


def test_generate_retries_and_keeps_the_order(server):
    server.respond = lambda call: failure(500) if call.number == 3 else completion(call.prompt)
    model = askew.load_model("openai:m", base_url=server.url)
    assert askew.generate(model, ["a", "b"], n=2) == [["a", "a"], ["b", "b"]]
    assert len({call.body["seed"] for call in server.calls}) == 4
    assert not any("temperature" in call.body for call in server.calls)


def test_generate_raises_for_a_failed_call(server):
    server.respond = lambda call: failure(413, "too large") if call.number == 2 else completion()
    with pytest.raises(askew.AskewError, match="too large"):
        askew.generate(askew.load_model("openai:m", base_url=server.url), ["a", "b"])
