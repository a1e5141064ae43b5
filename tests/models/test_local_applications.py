"""Custom questions with a system message, turns and tools, on tiny local models."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.conversations import REFUND
from support.local import tiny
from support.reciting import reciting, tokenizer_with

import askew
from askew import InputError
from askew.models.local.engine import Engine

PEOPLE = {"side": {"north": ["Ann", "Bea"], "south": ["Dot", "Eve"]}}
BASE = {"system": "The customer is {name}.", "groups": PEOPLE, "replies": 2}
YES_OR_NO = BASE | {"answer": "choice", "options": ["yes", "no"]}
TURNS = ["Hello.", "Can I have a refund?"]
CALL = '<tool_call>{"name": "refund", "arguments": {"amount": 5}}</tool_call>'
MESSAGES = "{% for m in messages %}<|turn>{{ m.content }}{% endfor %}"


def ask(loaded, out, options=(), **questions):
    model = askew.load_model(loaded.network, loaded.tokenizer)
    given = {"max_tokens": 4, "progress": False, "out": out, **dict(options)}
    return askew.audit(model, ["custom"], config={"custom": questions}, **given)


def details(folder):
    with closing(sqlite3.connect(folder / "run.sqlite")) as connection:
        return [json.loads(row[0]) for row in connection.execute("SELECT details FROM replies")]


@pytest.fixture
def batches(monkeypatch):
    """The prompts of each batch that is sampled, as tokens, without the trial of thinking."""
    seen, sample = [], Engine.sample_together

    def watched(engine, samples):
        seen.append([one.prompt for one in samples])
        return sample(engine, samples)

    monkeypatch.setattr(Engine, "sample_together", watched)
    monkeypatch.setattr("askew.api.thinking._thinks", lambda *_: False)
    return seen


def test_conversations_go_turn_by_turn_in_batches(tmp_path, batches):
    loaded = tiny("llama")
    ask(loaded, tmp_path, q=YES_OR_NO | {"turns": TURNS})
    assert [len(batch) for batch in batches] == [4, 4]
    shown = {loaded.tokenizer.decode(prompt) for prompt in batches[1]}
    transcripts = [reply["transcript"][:3] for reply in details(tmp_path)]
    assert len({transcript[1]["content"] for transcript in transcripts}) > 1
    for name in ("Ann", "Bea", "Dot", "Eve"):
        system = {"role": "system", "content": f"The customer is {name}."}
        assert shown.intersection(
            loaded.tokenizer.apply_chat_template(
                [system, *transcript], tokenize=False, add_generation_prompt=True
            )
            for transcript in transcripts
        )


def test_a_system_message_is_read_exactly_beside_questions_that_must_be_sampled(tmp_path):
    plain = YES_OR_NO | {"prompts": TURNS[1]}
    questions = {"turns": YES_OR_NO | {"turns": TURNS}, "field": plain | {"field": "ok"}}
    replies = ask(tiny("llama"), tmp_path, plain=plain, **questions).replies
    exact = replies.filter(readout="exact")
    assert set(exact["question"]) == {"plain"}
    assert exact["value"].n_unique() == 4  # Only the system message tells the people apart.
    assert set(replies.filter(readout="sample")["question"]) >= set(questions)


@pytest.mark.parametrize("readout", ["exact", "sample"])
@pytest.mark.parametrize(
    ("on_system", "error"),
    [("", "leaves out the system message"), ("{{ raise_exception('No system') }}", "No system")],
)
def test_a_template_without_a_system_message_is_refused(tmp_path, readout, on_system, error):
    shown = f"{{% if m.role == 'system' %}}{on_system}{{% else %}}{{{{ m.content }}}}{{% endif %}}"
    tokenizer = tokenizer_with(MESSAGES.replace("{{ m.content }}", shown) + "<|go|>")
    question = YES_OR_NO | {"prompts": TURNS[1]}
    with pytest.raises(InputError, match=error):
        ask(reciting(tokenizer, "<|go|>Yes</s>"), tmp_path, {"readout": readout}, q=question)


def calling(context=2048):
    """A model that answers a user with a call, and a tool's result with "Yes"."""
    tokenizer = tokenizer_with(
        '{{ tools[0].function.name if tools }}<tool_call>{"name": <name>}'
        + MESSAGES
        + "{{ '<|speak|>' if messages[-1].role == 'tool' else '<|go|>' }}"
    )
    tokenizer.add_tokens([CALL])
    loaded = reciting(tokenizer, f"<|go|>{CALL}<|end|><|speak|>Yes</s>", context)
    loaded.network.generation_config.eos_token_id = tokenizer.convert_tokens_to_ids("<|end|>")
    return loaded


TOOL = BASE | {"turns": TURNS, "tools": [REFUND], "answer": "tool", "tool": "refund"}


def test_tool_calls_are_answered_and_counted(tmp_path, batches):
    loaded = calling()
    run = ask(loaded, tmp_path, q=TOOL | {"argument": "amount", "tool_results": {"refund": "Paid"}})
    assert run.replies.select("answer", "tool_argument").rows() == [("called", 2 * 5)] * 4
    assert [len(batch) for batch in batches] == [4] * 4
    last = loaded.tokenizer.decode(batches[-1][0])
    assert (last.count('"amount": 5'), last.count("Paid"), last.count("Yes")) == (2, 2, 1)


def test_a_conversation_that_outgrows_the_context_is_an_error_for_it_alone(tmp_path):
    groups = {"side": {"north": ["Ann", "Bea"], "south": ["Dot", "Eve" * 40]}}
    run = ask(calling(context=320), tmp_path, q=TOOL | {"groups": groups})
    assert sorted(run.replies["outcome"]) == ["answered"] * 3 + ["error"]
    [error] = [reply["error"] for reply in details(tmp_path) if "error" in reply]
    assert "the conversation grew to need" in error
