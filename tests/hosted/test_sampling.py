"""A server's defaults do not narrow the distribution under audit."""

import pytest
from support.helpers import results

import askew

LLAMA = {"top_k": 0, "top_p": 1, "min_p": 0, "repeat_penalty": 1}
VLLM = {"top_k": -1, "top_p": 1, "min_p": 0, "repetition_penalty": 1}


def chats(server):
    """The calls that ask for a reply, and not for the text of the chat template."""
    return [call for call in server.calls if call.path.endswith("/chat/completions")]


def sampling(call):
    return {name: call.body[name] for name in LLAMA | VLLM if name in call.body}


@pytest.mark.parametrize(("owner", "sent"), [("llamacpp", LLAMA), ("vllm", VLLM), ("other", {})])
def test_a_known_servers_defaults_are_turned_off(audit, server, tmp_path, owner, sent):
    server.owner = owner
    audit(readout="sample")
    audit(readout="sample")
    assert all(sampling(call) == sent for call in chats(server))
    assert results(tmp_path)["run"]["adjustments"].keys() == sent.keys()


def test_what_the_user_or_the_preset_sets_is_kept(audit, server):
    server.owner = "llamacpp"
    audit(preset="paper", extra_body={"top_k": 20}, max_calls=1)
    assert sampling(chats(server)[0]) == LLAMA | {"top_k": 20, "top_p": 0.9}


def test_a_run_that_began_with_the_defaults_keeps_them_and_so_does_generate(audit, server):
    audit()
    server.owner = "llamacpp"
    audit()
    askew.generate(askew.load_model("openai:m", base_url=server.url), ["Hi"])
    assert not any(map(sampling, server.calls))
