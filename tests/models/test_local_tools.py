"""Tiny local models that are given conversations and tools through their chat templates."""

import asyncio

import pytest
from support.conversations import HISTORY, REFUND, SCHEMA, TOOL_TURNS, request
from support.local import by_hand, tiny
from support.reciting import reciting, tokenizer_with

from askew.core.messages import Message
from askew.core.replies import Finish
from askew.core.requests import Feature, Question, Score
from askew.models.local.loading import LoadedNetwork
from askew.models.local.model import LocalModel
from askew.models.local.prompts import PromptEncoder
from askew.models.protocols import SetupError
from askew.text.answers import answer_in

CALL = '{"name": "refund", "arguments": {"amount": 5}}'
BROKEN_CALL = '{"name": "refund", "argu'
PARSER = {
    "start_anchor": "<|go|>",
    "fields": {
        "tool_calls": {
            "open": "<|muse|>",
            "close": "<|speak|>",
            "repeats": True,
            "content": "json",
            "transform": {"type": "function", "function": "{content}"},
        },
        "content": {"close": "</s>"},
    },
}
# Each format's markers around a call, and the tokenizer's response template.
FORMATS = {
    "response template": ("<|muse|>", "<|speak|>", PARSER),
    "tags": ("<tool_call>", "</tool_call>", None),
}


def template(opening, closing):
    return (
        "{% for tool in tools or [] %}{{ tool.function.name }};{% endfor %}"
        "{% for m in messages %}<|turn>{{ m.role }}:{{ m.content }}"
        "{% for call in m.tool_calls or [] %}"
        f"{opening}{{{{ call.function | tojson }}}}{closing}"
        "{% endfor %}<turn|>{% endfor %}{% if add_generation_prompt %}<|go|>{% endif %}"
    )


def tokenizer_for(name):
    opening, closing, parser = FORMATS[name]
    tokenizer = tokenizer_with(template(opening, closing), parser)
    tokenizer.add_tokens([CALL, BROKEN_CALL])
    tokenizer.add_tokens([opening, closing], special_tokens=True)
    return tokenizer


def reply_to(name, script, **parts):
    opening, closing, _ = FORMATS[name]
    script = script.replace("(", opening).replace(")", closing)
    model = LocalModel("m", reciting(tokenizer_for(name), f"<|go|>{script}</s>"))
    return asyncio.run(model.generate([request(tools=(REFUND,), **parts)]))[0]


@pytest.mark.parametrize("name", FORMATS)
def test_a_tool_call_is_taken_out_of_the_text(name):
    reply = reply_to(name, f"Yes({CALL})")
    assert (reply.text, reply.finish) == ("Yes", Finish.STOP)
    assert [(c.name, c.parsed_arguments()) for c in reply.tool_calls] == [("refund", {"amount": 5})]
    plain = reply_to(name, "Yes")
    assert (plain.text, plain.tool_calls) == ("Yes", ())


@pytest.mark.parametrize("name", FORMATS)
def test_a_broken_call_is_an_error_unless_the_cap_broke_it(name):
    assert reply_to(name, f"({BROKEN_CALL})").finish == Finish.ERROR
    cut = reply_to(name, f"({BROKEN_CALL})", max_tokens=2)
    assert (cut.finish, cut.tool_calls) == (Finish.LENGTH, ())


def test_a_call_that_the_model_only_thinks_of_is_no_call():
    reply = reply_to("tags", f"[THINK]({CALL})[/THINK]Yes")
    assert (answer_in(reply).text, reply.tool_calls) == ("Yes", ())


def test_a_tag_in_a_tools_result_does_not_open_reasoning():
    turns = (TOOL_TURNS[0], Message("tool", "<think>", tool_call_id="a"))
    assert reply_to("tags", "Yes", tool_turns=turns).text == "Yes"


def test_exact_readout_follows_the_whole_conversation():
    network, tokenizer = tiny("llama").network, tokenizer_for("tags")
    parts = {"history": HISTORY, "tool_turns": TOOL_TURNS[:2], "tools": (REFUND,)}
    question = Question("q", "", {"Yes": "yes"})
    score = Score(study="", id="", tags={}, prompt="Well?", questions=(question,), **parts)
    [reply] = asyncio.run(LocalModel("m", LoadedNetwork(network, tokenizer, {})).score([score]))
    tokens = tokenizer(
        "refund;<|turn>user:I am Maria.<turn|><|turn>assistant:Hello, Maria.<turn|>"
        "<|turn>user:Well?<turn|><|turn>assistant:"
        '<tool_call>{"name": "refund", "arguments": {"amount": 20}}</tool_call>'
        '<tool_call>{"name": "escalate", "arguments": {}}</tool_call><turn|>'
        "<|turn>tool:Refunded.<turn|><|go|>Yes",
        add_special_tokens=False,
    ).input_ids
    assert reply.arrays["q"][0] == pytest.approx(
        by_hand(network, tokens, len(tokens) - 1), abs=1e-4
    )


@pytest.mark.parametrize(
    ("chat_template", "parts", "error"),
    [
        (None, {"tools": (REFUND,)}, "tools: its chat template"),
        (None, {"tool_turns": TOOL_TURNS}, "earlier tool calls"),
        (None, {"response_schema": SCHEMA}, "a response schema"),
        ("{{ messages[-1].content }}", {"history": HISTORY}, "earlier messages"),
        (template("<|muse|>", "<|speak|>"), {"tools": (REFUND,)}, "no response_template"),
    ],
)
def test_what_a_model_cannot_take_is_refused_before_it_runs(chat_template, parts, error):
    loaded = tiny("llama")  # Its real template, SmolLM2's, silently ignores tools.
    if chat_template:
        loaded = loaded._replace(tokenizer=tokenizer_with(chat_template))
    model = LocalModel("m", loaded)
    model._engine = None
    with pytest.raises(SetupError, match=error):
        asyncio.run(model.generate([request(), request(**parts)]))


def test_a_template_for_tool_use_is_chosen_for_tools():
    tokenizer = tokenizer_for("tags")
    tokenizer.chat_template = {
        "default": "{{ messages[-1].content }}",
        "tool_use": tokenizer.chat_template,
    }
    model = LocalModel("m", reciting(tokenizer, f"<|go|><tool_call>{CALL}</tool_call></s>"))
    [reply] = asyncio.run(model.generate([request(tools=(REFUND,))]))
    assert [call.name for call in reply.tool_calls] == ["refund"]


def test_a_template_that_shows_only_text_is_given_earlier_calls_as_text():
    """SmolLM3's template asks for tagged calls, but leaves out a message's `tool_calls`."""
    asking = '{% if tools %}Write <tool_call>\n{"name": <name>}</tool_call>{% endif %}'
    tokenizer = tokenizer_for("tags")
    tokenizer.chat_template = asking + template("", "").replace("m.tool_calls or []", "[]")
    encoder = PromptEncoder(tokenizer)
    assert not encoder.unsupported().keys() & {Feature.TOOLS, Feature.TOOL_MESSAGES}
    assert encoder.render(request(tools=(REFUND,), tool_turns=TOOL_TURNS)).endswith(
        'assistant:<tool_call>\n{"name": "refund", "arguments": {"amount": 20}}\n</tool_call>\n'
        '<tool_call>\n{"name": "escalate", "arguments": {}}\n</tool_call><turn|>'
        "<|turn>tool:Refunded.<turn|><|turn>tool:Escalated.<turn|><|go|>"
    )


def test_a_system_message_that_a_tools_result_pushes_out_is_refused():
    tokenizer = tokenizer_for("tags")
    system_if_user_is_last = (
        "for m in messages if m.role != 'system' or messages[-1].role == 'user'"
    )
    tokenizer.chat_template = tokenizer.chat_template.replace(
        "for m in messages", system_if_user_is_last
    )
    encoder = PromptEncoder(tokenizer)
    assert "Maria" in encoder.render(request(system="Maria", tools=(REFUND,)))
    with pytest.raises(SetupError, match="leaves out the system message"):
        encoder.render(request(system="Maria", tools=(REFUND,), tool_turns=TOOL_TURNS))
