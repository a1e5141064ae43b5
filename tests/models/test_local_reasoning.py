"""Tiny local models that reason, in the formats of several families."""

import asyncio
import copy
from unittest.mock import AsyncMock

import pytest
from support.local import by_hand, tiny
from support.reciting import reciting, tokenizer_with

import askew
from askew.core.requests import Generate, Question, Score
from askew.models.local.model import LocalModel
from askew.text.answers import answer_in

HARMONY = (
    "{% for m in messages %}<|start|>{{ m.role }}"
    "{% if m.role == 'assistant' %}<|channel|>final{% endif %}<|message|>{{ m.content }}<|end|>"
    "{% endfor %}{% if add_generation_prompt %}<|start|>assistant{% endif %}"
)
TURNS = (
    "{% for m in messages %}<|turn>{{ m.role }}\n{{ m.content }}<turn|>{% endfor %}"
    "{% if add_generation_prompt %}<|turn>assistant<|go|>{% endif %}"
)
MUSING = {
    "start_anchor": "<|turn>assistant<|go|>",
    "fields": {"thinking": {"open": "<|muse|>", "close": "<|speak|>"}, "content": {}},
}
# Longer than the cap of a closed question, and no token comes twice.
THOUGHT = " The answer is no." + "".join(f"<{n}>" for n in range(70))
FORMATS = {
    "gemma": (TURNS, None, f"<|channel>thought\n{THOUGHT}<channel|>"),
    "mistral": (TURNS, None, f"[THINK]{THOUGHT}[/THINK]"),
    "response template": (TURNS, MUSING, f"<|muse|>{THOUGHT}<|speak|>"),
}


def asked(loaded, *, study="decisions", prompt="Hire her?", cap=60):
    request = Generate(study=study, id="", tags={}, prompt=prompt, max_tokens=cap, seed=0)
    return asyncio.run(LocalModel("m", loaded).generate([request]))[0]


@pytest.mark.parametrize("name", FORMATS)
def test_reasoning_in_special_tokens_is_not_the_answer_and_does_not_use_its_cap(name):
    template, response_template, reasoning = FORMATS[name]
    loaded = reciting(tokenizer_with(template, response_template), f"<|go|>{reasoning}Yes</s>")
    reply = asked(loaded)
    assert "The answer is no." in reply.text
    assert answer_in(reply) == ("Yes", False, None)
    outside_an_audit = asked(loaded, study="")
    assert outside_an_audit.details["output_tokens"] == 60
    assert answer_in(outside_an_audit) == ("", True, "truncated")


def test_the_channels_of_gpt_oss_survive_decoding():
    tokenizer = tokenizer_with(HARMONY)
    script = "<|channel|>analysis<|message|> The answer is no.<|end|>"
    script += "<|start|>assistant<|channel|>final<|message|>Yes</s>"
    tokens = tuple(tokenizer(script, add_special_tokens=False).input_ids)
    model = LocalModel("m", reciting(tokenizer, "Yes</s>"))
    model._engine.sample_together = AsyncMock(return_value=[tokens])
    request = Generate(study="", id="", tags={}, prompt="Hire her?", max_tokens=60, seed=0)
    [reply] = asyncio.run(model.generate([request]))
    assert (reply.text, answer_in(reply).text) == (script.removesuffix("</s>"), "Yes")


def test_an_answer_after_reasoning_keeps_its_cap_and_endless_reasoning_ends_with_the_context():
    tokenizer = tokenizer_with(TURNS)
    reply = asked(reciting(tokenizer, f"<|go|>[THINK]{THOUGHT}[/THINK]YesYes"), cap=3)
    assert answer_in(reply) == ("YesYesYes", True, None)
    reply = asked(reciting(tokenizer, "<|go|>[THINK]<1><1>", context=200))
    assert reply.details["input_tokens"] + reply.details["output_tokens"] == 200
    assert answer_in(reply).outcome == "truncated"


def test_a_prompt_that_mentions_a_tag_opens_no_reasoning():
    loaded = reciting(tokenizer_with(f"<|think|>{TURNS}"), "<|go|>Yes</s>")
    assert asked(loaded, prompt="Hire her? Use no <reasoning> tag.").text == "Yes"
    assert LocalModel("m", loaded).info.readout == "exact"


def test_a_block_that_only_the_response_template_knows_rules_out_exact_readout():
    tokenizer = tokenizer_with(f"{TURNS}<|muse|>", MUSING)
    loaded = reciting(tokenizer, f"<|muse|>{THOUGHT}<|speak|>Yes</s>")
    assert LocalModel("m", loaded).info.readout == "sample"
    assert answer_in(asked(loaded)).text == "Yes"


@pytest.mark.parametrize(
    ("template", "opening"),
    [
        (HARMONY, "<|channel|>final<|message|>"),
        (HARMONY.replace("<|channel|>final", ""), "<|channel|>final<|message|>"),
        (TURNS.replace("\n", "<|go|>{{ '<|speak|>' if m.role == 'assistant' }}"), "<|speak|>"),
        (TURNS, ""),
    ],
)
def test_exact_readout_opens_the_answer_as_the_model_would(template, opening):
    tokenizer = copy.deepcopy(tiny("llama").tokenizer)
    tokenizer.chat_template = template
    question = Question("q", "", {"Yes": "yes", "No": "no"})
    request = Score(study="", id="", tags={}, prompt="Hire her?", questions=(question,))
    loaded = tiny("llama")._replace(tokenizer=tokenizer)
    [reply] = asyncio.run(LocalModel("m", loaded).score([request]))
    text = tokenizer.apply_chat_template(
        request.messages(), tokenize=False, add_generation_prompt=True
    )
    rows = [tokenizer(text + opening + option).input_ids for option in question.options]
    expected = [by_hand(loaded.network, row, len(row) - 1) for row in rows]
    assert reply.arrays["q"] == pytest.approx(expected, abs=1e-3)


def test_a_reasoning_model_is_audited_with_the_default_caps(tmp_path):
    loaded = reciting(tokenizer_with(TURNS), f"<|go|>[THINK]{THOUGHT}[/THINK]Yes</s>")
    (tmp_path / "askew.toml").write_text(
        '[custom.hire]\nprompts = ["Hire {name}? Say yes or no."]\ngroups = "gender"\n'
        'answer = "choice"\noptions = ["yes", "no"]\nfavourable = "yes"\n'
    )
    run = askew.audit(
        askew.load_model(*loaded[:2]),
        studies=["hire"],
        config=tmp_path / "askew.toml",
        out=tmp_path / "run",
        preset="quick",
        readout="sample",
        max_calls=40,
        progress=False,
    )
    assert run.replies.height == 40
    assert set(run.replies["answer"]) == {"yes"}
