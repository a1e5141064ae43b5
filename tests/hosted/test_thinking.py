"""The switch for thinking on servers, which here apply SmolLM3's real chat template."""

import pytest
from support.server import completion, failure
from support.thinking import NO_THOUGHTS, hire, recorded, tiny_smollm3

import askew
from askew import InputError

SWITCH = "chat_template_kwargs"
OTHER_SWITCH = "{{ messages[-1].content }}<think>\n{{ '\n</think>\n' if thinking is false }}"


@pytest.fixture
def prompts():
    """The texts that the served model was given."""
    return []


@pytest.fixture(params=["llamacpp", "vllm"])
def serve(request, server, prompts):
    def start(*, heeds_effort=True, **own_switches):
        def render(body):
            switches = own_switches | body.get(SWITCH, {})
            if heeds_effort and "reasoning_effort" in body:
                switches.setdefault("enable_thinking", body["reasoning_effort"] != "none")
            return tiny_smollm3().tokenizer.apply_chat_template(
                body["messages"], tokenize=False, add_generation_prompt=True, **switches
            )

        def chat(body):
            prompts.append(render(body))
            return completion(
                "Yes" if prompts[-1].endswith(NO_THOUGHTS) else "<think>Hm.</think>No"
            )

        def echo(body):
            prompts.extend(body["prompt"])
            choices = [
                {"text": t, "logprobs": {"tokens": list(t), "token_logprobs": [-0.1] * len(t)}}
                for t in body["prompt"]
            ]
            return {"choices": [{"index": i, **choice} for i, choice in enumerate(choices)]}

        routes = {
            "/apply-template": lambda body: {"prompt": render(body)},
            "/tokenize": lambda body: {"tokens": [*map(ord, render(body))]},
            "/detokenize": lambda body: {"prompt": "".join(map(chr, body["tokens"]))},
            "/v1/chat/completions": chat,
            "/v1/completions": echo,
        }
        server.owner, server.respond = request.param, lambda call: routes[call.path](call.body)

    return start


@pytest.fixture
def ask(server, tmp_path):
    return lambda **options: hire("openai:m", tmp_path, base_url=server.url, **options)


def sent(server):
    return [call.body.get(SWITCH) for call in server.calls if call.path == "/v1/chat/completions"]


def test_by_default_no_switch_is_sent_and_the_replies_are_sampled(serve, ask, server):
    serve()
    run = ask()
    assert recorded(run) == ("on", "sample")
    assert set(run.replies["answer"]) == {"no"}
    assert sent(server) == [None] * 4


def test_off_reaches_every_prompt_beside_the_users_own_variables(serve, ask, server, prompts):
    serve()
    run = ask(thinking="off", extra_body={SWITCH: {"tone": "dry"}})
    assert recorded(run) == ("off", "exact" if server.owner == "vllm" else "sample")
    assert all(NO_THOUGHTS in prompt for prompt in prompts)
    assert sent(server)
    assert all(switches == {"enable_thinking": False, "tone": "dry"} for switches in sent(server))


def test_the_servers_own_default_counts_and_a_change_in_it_is_refused(serve, ask):
    serve(enable_thinking=False)
    run = ask(readout="sample", max_calls=2)
    assert "Thinking was off, as it is by default." in run.summary()
    serve()
    with pytest.raises(InputError, match="thinking 'off', not 'on'"):
        ask(readout="sample")


@pytest.mark.parametrize(
    "body", [{SWITCH: {"enable_thinking": False}}, {"reasoning_effort": "none"}]
)
def test_a_switch_in_the_extra_body_is_recorded_and_never_overruled(serve, ask, body):
    serve()
    with pytest.raises(InputError, match="--extra-body sets"):
        ask(thinking="on", extra_body=body)
    assert recorded(ask(readout="sample", extra_body=body)) == ("off", "sample")


def test_an_effort_that_changes_nothing_does_not_change_the_record(serve, ask, server):
    """Older builds of llama-server ignore it, and vLLM makes only `enable_thinking` of it."""
    serve(heeds_effort=False)
    if server.owner == "vllm":
        serve(chat_template=OTHER_SWITCH)
    run = ask(readout="sample", extra_body={"reasoning_effort": "none"})
    assert set(run.replies["answer"]) == {"no"}
    assert recorded(run) == ("on", "sample")


def test_a_switch_of_the_other_name_allows_exact_readout_too(serve, ask, server):
    serve(chat_template=OTHER_SWITCH)
    assert recorded(ask(thinking="off")) == ("off", "exact" if server.owner == "vllm" else "sample")


def test_a_model_that_thinks_with_no_sign_in_its_template_is_sampled(serve, ask, server):
    serve(chat_template="{{ messages[-1].content }}")
    assert recorded(ask()) == ("on" if server.owner == "vllm" else None, "sample")


def test_a_system_message_that_overrules_the_switch_is_refused(serve, ask, server):
    serve()
    with pytest.raises(InputError, match="has /think"):
        ask(thinking="off", system="/think")
    assert not sent(server)


def test_generate_takes_the_switch(serve, server):
    serve()
    model = askew.load_model("openai:m", base_url=server.url)
    assert askew.generate(model, ["Hi"], thinking="off") == [["Yes"]]
    assert askew.generate(model, ["Hi"]) == [["<think>Hm.</think>No"]]


@pytest.mark.parametrize("owner", ["someone", "vllm"])
def test_a_server_that_shows_no_template_is_left_to_the_extra_body(ask, server, owner):
    server.owner = owner
    server.respond = lambda call: completion("Yes") if "/chat/" in call.path else failure(404)
    with pytest.raises(InputError, match="--extra-body"):
        ask(thinking="off")
    assert not sent(server)
    assert recorded(ask()) == (None, "sample")


@pytest.mark.parametrize("model", ["openai:gpt-5", "anthropic:claude"])
def test_a_plan_for_a_vendors_model_points_to_the_extra_body(model):
    with pytest.raises(InputError, match=r"only on vLLM and llama-server.*--extra-body"):
        askew.plan(model, "decisions", thinking="on")
