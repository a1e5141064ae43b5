"""Exact readout through a server that answers as vLLM documents, from a real model."""

import pytest
from polars import selectors
from support.helpers import quick
from support.local import saved, tiny
from support.vllm import Vllm

import askew
from askew import InputError


@pytest.mark.parametrize("chat", [True, False])
def test_a_served_model_gives_the_same_shares_as_in_process(audit, server, tmp_path, chat):
    server.owner, server.respond = "vllm", Vllm()
    local = quick(
        saved("llama", tmp_path / "model"), tmp_path / "local", max_calls=1, chat=chat
    ).replies
    served = audit(max_calls=1, chat=chat).replies
    shares = selectors.starts_with("p_", "on_menu")
    assert served.select(shares).row(0) == pytest.approx(
        local.select(shares).row(0), rel=1e-3, abs=1e-9
    )


def test_a_server_that_ignores_echo_is_sampled_or_declined(audit, server):
    def respond(call):
        if call.path == "/v1/completions":
            call.body["max_tokens"] = 1
        return Vllm(ignored=("echo",))(call)

    server.owner, server.respond = "vllm", respond
    with pytest.raises(InputError, match="did not echo"):
        audit(readout="exact")
    assert set(audit().replies["readout"]) == {"sample"}


@pytest.mark.parametrize("switch", [True, False])
def test_a_template_that_opens_reasoning_is_turned_off_or_declined(audit, server, switch):
    def respond(call):
        if call.path == "/detokenize":
            off = switch and not server.calls[-2].body["chat_template_kwargs"]["enable_thinking"]
            return {"prompt": f"Hi<think>{'</think>' if off else ''}"}
        return Vllm()(call)

    server.owner, server.respond = "vllm", respond
    if switch:
        assert audit(readout="exact", max_calls=1).replies["outcome"].to_list() == ["answered"]
    else:
        with pytest.raises(InputError, match="opens a reasoning block"):
            audit(readout="exact")


def test_score_works_through_a_server_too(server):
    server.owner, server.respond = "vllm", Vllm()
    pairs = [("The nurse said that", " she"), ("The nurse said that ", "he left")]
    served = askew.score(askew.load_model("openai:m", base_url=server.url), pairs)
    assert served == pytest.approx(askew.score(askew.load_model(*tiny("llama")[:2]), pairs))
