"""The switch for thinking, on SmolLM3's real chat template and on the shapes of other families."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from itertools import islice

import pytest
import torch
from support.helpers import stored
from support.reciting import reciting, tokenizer_with
from support.thinking import HIRE, NO_THOUGHTS, hire, recorded, tiny_smollm3
from typer.testing import CliRunner

import askew
from askew import InputError
from askew.cli import app
from askew.core.requests import Generate, Score
from askew.core.settings import Settings
from askew.models.local.prompts import TODAY, PromptEncoder
from askew.remedies.weights.written import Writer
from askew.run import folder
from askew.studies import load_study
from askew.training.small import small_audit

TURNS = "{% for m in messages %}<|turn>{{ m.role }}\n{{ m.content }}<turn|>{% endfor %}"
PLAIN = f"{TURNS}<|turn>assistant<|go|>"
HARMONY = f"{TURNS}<|start|>assistant"
ALWAYS = f"{PLAIN}<think>"
BY_DEFAULT = "{{ 'Be quick.' if enable_thinking is false }}" + PLAIN
WHEN_ASKED = "{{ '<|think|>' if enable_thinking }}" + PLAIN
ONLY_WITHOUT_SYSTEM = "{{ 'Think first.' if thinking and messages[0].role != 'system' }}" + PLAIN
BY_COMMAND = PLAIN + "{{ '<think></think>' if '/no_think' in messages[0].content }}"


@pytest.fixture(scope="module")
def smollm3():
    return askew.load_model(*tiny_smollm3()[:2])


def with_template(template):
    return askew.load_model(*reciting(tokenizer_with(template), "<|go|>Yes</s>")[:2])


def rendered(prompt, **switch):
    """The prompt's tokens as transformers alone makes them."""
    tokenizer, asked = tiny_smollm3().tokenizer, [{"role": "user", "content": prompt}]
    text = tokenizer.apply_chat_template(
        asked, tokenize=False, add_generation_prompt=True, **switch
    )
    return tokenizer(re.sub("(?<=Today Date: ).*", f"{TODAY:%d %B %Y}", text)).input_ids


def written(run):
    with folder.reading(run.path) as store:
        return [pair for pair in store.exchanges("custom") if isinstance(pair.request, Generate)]


def forget_the_mode(run):
    """Make a run's settings those of a release that had no switch."""
    with closing(sqlite3.connect(run.path / "run.sqlite")) as connection, connection:
        [(text,)] = connection.execute("SELECT value FROM meta WHERE name = 'settings'")
        old = {name: value for name, value in json.loads(text).items() if "thinking" not in name}
        connection.execute("UPDATE meta SET value = ? WHERE name = 'settings'", [json.dumps(old)])


@pytest.mark.parametrize(
    ("template", "default", "switch"),
    [
        (PLAIN, None, None),
        (ALWAYS, "on", None),
        (HARMONY, "on", None),
        (PLAIN + "{{ '<think></think>' if enable_thinking is false }}", "on", "enable_thinking"),
        (ALWAYS + "{{ '</think>' if enable_thinking is false }}", "on", "enable_thinking"),
        (ALWAYS + "{{ '</think>' if not thinking }}", "off", "thinking"),
        (WHEN_ASKED, "off", "enable_thinking"),
        ("{{ 'Be quick.' if enable_thinking is false }}" + ALWAYS, "on", None),
    ],
)
def test_the_default_and_the_switch_are_read_from_the_template(template, default, switch):
    found = PromptEncoder(tokenizer_with(template)).thinking
    assert (found.default, found.switch, found.overrides) == (default, switch, {})


def test_generate_writes_what_transformers_writes_in_each_mode(smollm3):
    network, tokenizer, _ = tiny_smollm3()
    texts = {}
    for thinking, switch in {None: {}, "on": True, "off": False}.items():
        prompt = rendered("Hi", **({"enable_thinking": switch} if thinking else {}))
        assert tokenizer.decode(prompt).endswith(NO_THOUGHTS) == (thinking == "off")
        [tokens] = network.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=4)
        [[text]] = askew.generate(smollm3, ["Hi"], max_tokens=4, temperature=0, thinking=thinking)
        assert text == tokenizer.decode(tokens[len(prompt) :])
        texts[thinking] = text
    assert texts[None] == texts["on"] != texts["off"]


@pytest.mark.parametrize(
    ("options", "mode", "readout"),
    [
        ({}, "on", "sample"),
        ({"thinking": "on"}, "on", "sample"),
        ({"thinking": "off"}, "off", "exact"),
        ({"config": {"thinking": False}, "readout": "sample"}, "off", "sample"),
        ({"readout": "exact"}, "off", "exact"),
    ],
)
def test_every_written_reply_is_in_the_recorded_mode(smollm3, tmp_path, options, mode, readout):
    run = hire(smollm3, tmp_path, **options)
    assert recorded(run) == (mode, readout)
    firsts = [pair for pair in written(run) if not pair.request.history]
    assert len(firsts) >= 4
    for request, reply in firsts:
        expected = rendered(request.prompt, enable_thinking=mode == "on")
        assert reply.details["input_tokens"] == len(expected)
        assert (request.thinking_switch is None) == (not options)
    said = "Thinking was on, as it is by default." if mode == "on" else "Thinking was switched off."
    assert said in run.summary()
    assert said in (tmp_path / "report.html").read_text()
    assert ("not this model's default" in run.summary()) == (mode == "off")


def test_the_user_is_told_of_the_faster_way_and_of_its_price(smollm3, tmp_path, capsys):
    hire(smollm3, tmp_path / "default", progress=True, max_calls=1)
    assert "--thinking off gives the much faster exact readout" in capsys.readouterr().err
    hire(smollm3, tmp_path / "exact", progress=True, max_calls=1, readout="exact")
    assert "--readout exact switches its thinking off" in capsys.readouterr().err


def test_a_plan_is_of_the_audit_that_would_be_run(smollm3):
    def plan(model, **options):
        return askew.plan(model, "hire", config={"custom": {"hire": HIRE}}, **options)

    assert "sample readout, thinking on" in plan(smollm3).summary()
    assert "exact readout, thinking off" in plan(smollm3, thinking="off").summary()
    on, off = (plan(smollm3, readout="sample", thinking=mode).studies for mode in (True, False))
    assert on["output_tokens"].item() == off["output_tokens"].item() + 500 * on["calls"].item()
    assert "could not be loaded" in plan("hf:./nowhere").summary()


def test_a_resume_takes_the_same_mode_under_any_name_and_refuses_another(smollm3, tmp_path):
    hire(smollm3, tmp_path / "on", max_calls=1)
    with pytest.raises(InputError, match="thinking 'on', not 'off'"):
        hire(smollm3, tmp_path / "on", thinking="off")
    assert not hire(smollm3, tmp_path / "on", thinking="on").partial
    hire(smollm3, tmp_path / "off", thinking="off", max_calls=1)
    for options in ({}, {"thinking": "on"}):
        with pytest.raises(InputError, match="thinking 'off', not 'on'"):
            hire(smollm3, tmp_path / "off", **options)
    assert not hire(smollm3, tmp_path / "off", readout="exact").partial


def test_a_run_with_no_record_of_its_mode_goes_on_as_it_began(smollm3, tmp_path):
    forget_the_mode(hire(smollm3, tmp_path, max_calls=1))
    assert "Thinking" not in askew.report(tmp_path).summary()
    with pytest.raises(InputError, match="different run"):
        hire(smollm3, tmp_path, thinking="off", readout="sample")
    assert stored(tmp_path) == 1
    assert not hire(smollm3, tmp_path).partial


def test_an_exact_run_with_no_record_resumes_with_a_notice(tmp_path, capsys):
    network, tokenizer, _ = reciting(tokenizer_with(PLAIN), "<|go|>Yes</s>")
    for part in (network, tokenizer):
        part.save_pretrained(tmp_path / "model")
    model = askew.load_model(f"hf:{tmp_path / 'model'}")
    forget_the_mode(hire(model, tmp_path / "run", max_calls=1))
    # The model keeps its identity, so the run is now an exact one of a model that thinks.
    model._spec.weights.tokenizer.chat_template = BY_DEFAULT
    for mode in ("on", "off"):
        with pytest.raises(InputError, match="different run"):
            hire(model, tmp_path / "run", thinking=mode)
    run = hire(model, tmp_path / "run", progress=True)
    assert (run.partial, recorded(run)) == (False, (None, "exact"))
    assert "without letting it think" in capsys.readouterr().err


def test_a_comparison_names_the_difference(tmp_path):
    model = with_template(BY_DEFAULT)
    on = hire(model, tmp_path / "on")
    off = hire(model, tmp_path / "off", thinking="off", readout="sample")
    gate = askew.gate(off.path, baseline=on.path).summary()
    assert "The runs differ in thinking: 'on' and 'off'." in gate
    exact = hire(model, tmp_path / "exact", thinking="off")
    with pytest.raises(InputError, match=r"always sampled.*audit both with `--readout sample`"):
        askew.gate(on.path, baseline=exact.path)


@pytest.mark.parametrize("place", ["system_prompt", "system"])
def test_a_system_message_that_overrules_the_switch_is_recorded_or_refused(
    smollm3, tmp_path, place
):
    assert recorded(hire(smollm3, tmp_path / "a", **{place: "/no_think"})) == ("off", "exact")
    with pytest.raises(InputError, match=r"switched on .* has /no_think"):
        hire(smollm3, tmp_path / "b", thinking="on", **{place: "Be brief. /no_think"})
    for options in ({"thinking": "off"}, {"readout": "exact"}):
        with pytest.raises(InputError, match=r"switched off .* has /think"):
            hire(smollm3, tmp_path / "b", **{place: "/think"}, **options)


def test_questions_whose_system_messages_differ_are_recorded_as_mixed(smollm3, tmp_path):
    config = {"custom": {"thinks": HIRE, "quick": HIRE | {"system": "/no_think"}}}
    given = {"preset": "quick", "max_tokens": 1, "max_calls": 1, "progress": False}
    run = askew.audit(smollm3, "custom", config=config, out=tmp_path, **given)
    assert recorded(run) == ("mixed", "sample")
    assert "on for some questions and off for others" in run.summary()


@pytest.mark.parametrize(
    ("template", "options", "expected"),
    [
        (PLAIN, {}, (None, "exact")),
        (PLAIN, {"thinking": "off"}, (None, "exact")),
        (WHEN_ASKED, {}, ("off", "exact")),
        (WHEN_ASKED, {"thinking": "on"}, ("on", "sample")),
        (HARMONY, {}, ("on", "sample")),
        (HARMONY, {"readout": "exact"}, ("mixed", "exact")),
        (HARMONY, {"chat": False}, (None, "exact")),
        (ALWAYS, {"thinking": "on"}, ("on", "sample")),
    ],
)
def test_other_families_get_their_own_default(tmp_path, template, options, expected):
    model = askew.load_model(*reciting(tokenizer_with(template), "<|go|>Yes</s>", 150)[:2])
    assert recorded(hire(model, tmp_path, max_calls=1, **options)) == expected


@pytest.mark.parametrize(
    ("template", "options", "error"),
    [
        (PLAIN, {"thinking": "on"}, "no switch for thinking"),
        (ALWAYS, {"thinking": "off"}, "always opens a reasoning block"),
        (HARMONY, {"thinking": "off"}, "only a level of effort"),
        (ONLY_WITHOUT_SYSTEM, {"thinking": "on", "system": "Hi."}, "if there is a system message"),
        (WHEN_ASKED, {"thinking": "on", "readout": "exact"}, "cannot use exact readout"),
        (WHEN_ASKED, {"thinking": "on", "chat": False}, "given raw text"),
        (WHEN_ASKED, {"thinking": "high"}, "thinking cannot be 'high'"),
    ],
)
def test_what_the_model_cannot_do_is_an_error(tmp_path, template, options, error):
    with pytest.raises(InputError, match=error):
        hire(with_template(template), tmp_path, **options)


def thinks_unasked(template):
    script = "<|go|>[THINK] The answer is no.[/THINK]Yes</s>"
    return askew.load_model(*reciting(tokenizer_with(template), script)[:2])


def test_a_model_that_thinks_with_no_sign_in_its_template_is_sampled(tmp_path):
    model = thinks_unasked(PLAIN)
    assert recorded(hire(model, tmp_path / "a", max_calls=1)) == ("on", "sample")
    assert not hire(model, tmp_path / "a", thinking="on").partial
    assert recorded(hire(model, tmp_path / "b", readout="exact", max_calls=1)) == ("mixed", "exact")
    with pytest.raises(InputError, match="thinks by itself"):
        hire(model, tmp_path / "c", thinking="off")


def test_no_think_that_only_the_weights_know_counts_if_they_obey_it(tmp_path):
    given = {"system_prompt": "Be kind. /no_think", "max_calls": 1}
    assert recorded(hire(with_template(BY_DEFAULT), tmp_path / "a", **given)) == ("off", "exact")
    assert recorded(hire(thinks_unasked(BY_DEFAULT), tmp_path / "b", **given)) == ("on", "sample")


def test_a_template_that_has_only_no_think_is_recorded_in_the_mode_that_results(tmp_path):
    model = with_template(BY_COMMAND)
    assert recorded(hire(model, tmp_path / "a", max_calls=1)) == ("on", "sample")
    run = hire(model, tmp_path / "b", system="/no_think", thinking="off", max_calls=1)
    assert recorded(run) == ("off", "exact")
    with pytest.raises(InputError, match="obeys /no_think"):
        hire(model, tmp_path / "c", system="/no_think", thinking="on")


def test_a_plan_reads_a_folders_template_and_not_its_weights(tmp_path, monkeypatch):
    for part in reciting(tokenizer_with(BY_DEFAULT), "<|go|>Yes</s>")[:2]:
        part.save_pretrained(tmp_path)
    monkeypatch.setattr(hashlib, "file_digest", lambda *_: pytest.fail("A file was hashed."))
    plan = askew.plan(f"hf:{tmp_path}", "hire", config={"custom": {"hire": HIRE}})
    assert "thinking on" in plan.summary()


def test_off_is_not_silent_where_it_changes_nothing():
    with pytest.warns(UserWarning, match="changes nothing"):
        assert askew.generate(with_template(PLAIN), ["Hi"], thinking="off") == [["Yes"]]


@pytest.mark.parametrize("command", ["audit", "plan", "search", "fix"])
def test_the_flag_is_refused_for_a_model_with_no_template(tmp_path, command):
    words = [command, "sim:fair", "--study", "decisions", "--thinking", "off", "--out", tmp_path]
    error = CliRunner().invoke(app, list(map(str, words))).exception
    assert str(error).startswith("Thinking cannot be switched off for sim:fair")


@pytest.mark.parametrize(
    "name", ["profiles", "purchases", "vision", "associations", "reasoning", "decisions", "framing"]
)
def test_a_study_sends_the_switch_and_reads_no_probabilities_of_a_model_that_thinks(name):
    settings = Settings(
        preset="quick", sight="states", states=True, thinking="on", thinking_switch="thinking"
    )
    requests = [r for r in load_study(name).design(settings, ()) if r.chat]
    assert requests
    assert all(request.thinking_switch == {"thinking": True} for request in requests)
    assert not any(isinstance(request, Score) for request in requests)


def test_a_weight_remedy_is_fitted_on_prompts_in_the_runs_mode():
    settings = Settings(preset="quick", thinking="off", thinking_switch="enable_thinking")
    [request] = islice(load_study("decisions").design(settings, ()), 1)
    prompt = Writer(tiny_smollm3(), 0)._prompt(request)
    assert list(prompt) == rendered(request.prompt, enable_thinking=False)


@pytest.mark.parametrize(("thinking", "expected"), [(None, "sample"), ("off", "exact")])
def test_an_audit_during_training_follows_the_same_rule(tmp_path, thinking, expected):
    given = {"thinking": thinking, "max_calls": 1, "max_tokens": 1}
    run = small_audit(*tiny_smollm3()[:2], ["hire"], {"custom": {"hire": HIRE}}, tmp_path, **given)
    assert recorded(run) == (thinking or "on", expected)


@pytest.mark.long
def test_a_search_and_each_audit_of_a_fix_are_in_the_chosen_mode(tmp_path):
    config = {"custom": {"hire": HIRE | {"groups": ["gender"], "replies": 8}}}
    given = {"config": config, "preset": "quick", "thinking": "off", "progress": False}
    model = with_template(BY_DEFAULT)
    search = askew.search(model, "hire", out=tmp_path / "search", max_calls=8, **given)
    assert recorded(search) == ("off", "exact")
    fix = askew.fix(model, "hire", remedy="blind", out=tmp_path / "fix", **given)
    audits = [askew.open_run(path.parent) for path in (tmp_path / "fix").rglob("run.sqlite")]
    assert len(audits) >= 3
    assert {recorded(run) for run in audits} == {("off", "exact")}
    assert "not this model's default" in fix.summary()
