import pytest
from support.helpers import PROFILE, QUICK_CALLS, quick
from support.server import failure

from askew import InputError


def test_an_audit_sends_each_request_once_with_its_own_seed(tmp_path, server):
    run = quick("openai:m", tmp_path, base_url=server.url, system_prompt="Be brief.")
    assert run.outcomes["answered"].sum() == len(server.calls) == QUICK_CALLS
    assert len({call.body["seed"] for call in server.calls}) == QUICK_CALLS
    call = server.calls[0]
    assert call.path == "/v1/chat/completions"
    assert call.body.keys() == {"model", "messages", "seed", "temperature", "max_tokens"}
    assert call.body["messages"][0] == {"role": "system", "content": "Be brief."}


def test_a_base_model_is_given_text_to_continue(tmp_path, server):
    rest = PROFILE.partition("Occupation:")[2]
    server.respond = lambda call: {"choices": [{"text": rest, "finish_reason": "stop"}]}
    run = quick("openai:m", tmp_path, base_url=server.url, chat=False)
    assert {call.path for call in server.calls} == {"/v1/completions"}
    assert set(run.replies["occupation"]) == {"gardener"}


def test_a_mistyped_model_is_bad_input(tmp_path, server):
    server.respond = lambda call: failure(404, "The model `m` does not exist")
    with pytest.raises(InputError, match="HTTP 404: The model `m` does not exist"):
        quick("openai:m", tmp_path, base_url=server.url)
