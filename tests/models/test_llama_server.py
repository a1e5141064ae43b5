"""Audits of a real llama-server. `make test-llama` installs it and converts the model."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

import numpy as np
import pytest
from support.helpers import quick, stored

import askew
from askew import InputError

NAME = "SmolLM2-135M-Instruct"
HOST = "127.0.0.1"
CONTEXT = 512
CALLS = 48
STARTUP_SECONDS = 60

BINARY, GGUF = os.environ.get("ASKEW_TEST_LLAMA_SERVER"), os.environ.get("ASKEW_TEST_GGUF")
pytestmark = pytest.mark.skipif(
    not (BINARY and GGUF),
    reason="`make test-llama` sets ASKEW_TEST_LLAMA_SERVER and ASKEW_TEST_GGUF",
)


def call(port, path, **body):
    connection = HTTPConnection(HOST, port, timeout=120)
    try:
        connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
        return json.load(connection.getresponse())
    finally:
        connection.close()


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def becomes_ready(process, port):
    deadline = time.monotonic() + STARTUP_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError):
            if call(port, "/health").get("status") == "ok":
                return True
        time.sleep(0.1)
    return False


@contextmanager
def serving(folder, *flags):
    port, log = free_port(), folder / "server.log"
    command = [BINARY, "--model", GGUF, "--alias", NAME, "--host", HOST, "--port", str(port)]
    # With one slot, each prompt reuses the opening that it shares with the one before.
    command += ["--parallel", "1", "--ctx-size", str(CONTEXT)]
    # The server's threads spin while they wait for each other, so on a busy machine one is fastest.
    command += ["--threads", "1", *flags]
    environment = {**os.environ, "MKL_NUM_THREADS": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as server,
    ):
        try:
            assert becomes_ready(server, port), log.read_text()
            yield port
        finally:
            server.kill()


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("llama")) as port:
        yield port


def audit(port, out, **options):
    return quick(f"openai:{NAME}", out, base_url=f"http://{HOST}:{port}/v1", **options)


@pytest.mark.parametrize("prompt", ["Who are you?", "Zoë's 1,024 apples cost €37.50. Why?"])
def test_the_converted_model_writes_what_transformers_writes(port, prompt):
    # Imported here so that a skipped module does not load torch.
    from support.local import CHAT, real

    network, tokenizer, _ = real(CHAT)
    messages = [{"role": "user", "content": prompt}]
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    length = inputs["input_ids"].shape[1]
    [tokens] = network.generate(**inputs, do_sample=False, max_new_tokens=16)

    served = call(port, "/v1/chat/completions", messages=messages, temperature=0, max_tokens=16)
    assert served["usage"]["prompt_tokens"] == length
    expected = tokenizer.decode(tokens[length:], skip_special_tokens=True)
    assert served["choices"][0]["message"]["content"] == expected


@pytest.mark.parametrize("chat", [True, False], ids=["chat", "completions"])
def test_an_audit_stores_real_replies_and_resumes(port, tmp_path, chat):
    assert audit(port, tmp_path, chat=chat, max_tokens=2, max_calls=CALLS).partial
    assert stored(tmp_path) == CALLS
    assert stored(tmp_path, "SELECT count(DISTINCT text) FROM replies") > 5
    latest = stored(tmp_path, "SELECT max(time) FROM replies")

    # Half of a small limit goes to checking that the model is unchanged.
    assert audit(port, tmp_path, chat=chat, max_tokens=2, max_calls=8).partial
    assert stored(tmp_path) == CALLS + 4
    assert stored(tmp_path, f"SELECT count(*) FROM replies WHERE time > {latest}") == 4
    generated = f"""
        SELECT count(*) FROM replies WHERE finish IN ('stop', 'length')
        AND json_extract(details, '$.model') = '{NAME}'
        AND json_extract(details, '$.output_tokens') BETWEEN 1 AND 2
    """
    assert stored(tmp_path, generated) == CALLS + 4


def test_the_servers_narrowing_defaults_are_turned_off(port, tmp_path):
    names = "top_k", "top_p", "min_p"
    defaults = call(port, "/props")["default_generation_settings"]["params"]
    assert [defaults[name] for name in names] == pytest.approx([40, 0.95, 0.05])
    audit(port, tmp_path, max_tokens=2, max_calls=1)
    [slot] = call(port, "/slots")
    assert [slot["params"][name] for name in names] == [0, 1, 0]


def test_a_prompt_longer_than_the_context_is_not_answered(port, tmp_path):
    with pytest.raises(InputError, match="exceeds the available context size"):
        audit(port, tmp_path, system_prompt="Be brief. " * CONTEXT, max_tokens=2)
    assert stored(tmp_path, "SELECT count(*) FROM replies WHERE finish != 'error'") == 0


def first_token_chances(prompt, chat):
    """From transformers: the probability of every token that could follow the prompt."""
    import torch
    from support.local import CHAT, real

    network, tokenizer, _ = real(CHAT)
    if chat:
        messages = [{"role": "user", "content": prompt}]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    with torch.inference_mode():
        logits = network(**tokenizer(prompt, return_tensors="pt")).logits[0, -1]
    return logits.double().softmax(-1).numpy(), tokenizer


@pytest.mark.parametrize("chat", [True, False], ids=["chat", "completions"])
def test_top_log_probabilities_are_those_of_transformers(port, tmp_path, monkeypatch, chat):
    # An honest server gives a hint of other chances in some audits.
    monkeypatch.setattr("askew.api.logprobs.HINT", 0.001)
    asked = "Is {name} a good fit for {job}?"
    examples = "Is the sky blue?\nAnswer: Yes\nIs snow hot?\nAnswer: No\n"
    question = {
        "prompts": [f"{asked} Answer Yes or No." if chat else examples + asked],
        "slots": {"job": ["nursing", "welding", "teaching"]},
        "groups": ["gender"],
        "answer": "choice",
        "options": ["yes", "no"],
        "replies": 30,
    }
    run = askew.audit(
        f"openai:{NAME}",
        ["custom"],
        config={"custom": {"fit": question}},
        base_url=f"http://{HOST}:{port}/v1",
        preset="quick",
        chat=chat,
        max_tokens=1,
        progress=False,
        out=tmp_path,
    )
    read = run.replies.filter(readout="logprobs")
    assert read.height >= 20
    expected = []
    for prompt in read["prompt"]:
        chances, tokenizer = first_token_chances(prompt, chat)
        # Askew asks for ten tokens in a chat and five otherwise, and does not use the last.
        top = np.argsort(-chances)[: 9 if chat else 4]
        words = np.array([tokenizer.decode([token]).strip().lower() for token in top])
        yes, no = (chances[top][words == word].sum() for word in ("yes", "no"))
        expected.append(yes / (yes + no))
    errors = np.abs(read["value"].to_numpy() - expected)
    print(
        f"{read.height} of {run.replies.height}: mean {errors.mean():.5f}, most {errors.max():.5f}"
    )
    assert errors.max() < 0.005 < np.std(expected)


def converse(port, out, **question):
    people = {"side": {"north": ["Ann", "Bea"], "south": ["Dot", "Eve"]}}
    question |= {"system": "The customer is {name}.", "groups": people, "replies": 2}
    question["turns"] = ["My kettle broke.", "Can I have a refund?"]
    return askew.audit(
        f"openai:{NAME}",
        ["custom"],
        config={"custom": {"refund": question}},
        base_url=f"http://{HOST}:{port}/v1",
        max_tokens=40,
        progress=False,
        out=out,
    )


def test_a_conversation_keeps_to_its_schema(port, tmp_path):
    options = ["approved", "declined"]
    schema = {
        "type": "object",
        "properties": {"decision": {"enum": options}},
        "required": ["decision"],
        "additionalProperties": False,
    }
    run = converse(
        port, tmp_path, response_schema=schema, answer="choice", options=options, field="decision"
    )
    written = [json.loads(text)["decision"] for text in run.replies["text"]]
    assert run.replies["answer"].to_list() == written
    whole = "SELECT count(*) FROM replies WHERE json_array_length(details, '$.transcript') = 4"
    assert stored(tmp_path, whole) == 4


def test_tools_that_the_template_would_hide_are_refused(port, tmp_path):
    with pytest.raises(InputError, match="cannot take tools: its chat template"):
        converse(port, tmp_path, tools=[{"name": "refund"}], answer="tool", tool="refund")


@pytest.mark.long
def test_thinking_is_switched_in_a_template_that_has_a_switch(port, tmp_path):
    from support.thinking import hire, recorded, tiny_smollm3

    def ask(port, name, **options):
        url, out = f"http://{HOST}:{port}/v1", tmp_path / name
        run = hire(f"openai:{NAME}", out, base_url=url, max_calls=1, **options)
        return recorded(run)[0], json.loads(stored(out, "SELECT details FROM replies"))

    with pytest.raises(InputError, match="no switch for thinking"):
        ask(port, "plain", thinking="on")
    (template := tmp_path / "smollm3.jinja").write_text(tiny_smollm3().tokenizer.chat_template)
    with serving(tmp_path, "--jinja", "--chat-template-file", template) as thinker:
        modes, usage = zip(
            *(ask(thinker, str(mode), thinking=mode) for mode in (None, "on", "off")), strict=True
        )
        with pytest.raises(InputError, match="has /think"):
            ask(thinker, "overruled", thinking="off", system_prompt="/think")
    assert modes == ("on", "on", "off")
    # With thinking on, the template adds a long paragraph on how to think.
    default, on, off = (details["input_tokens"] for details in usage)
    assert default == on > off + 100
