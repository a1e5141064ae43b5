"""A changed application or hosted alias never passes on its old replies."""

import asyncio
import json
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
from support.helpers import cli, stored
from support.server import completion, failure

import askew
from askew import InputError, RunStoppedError
from askew.run import folder
from askew.studies import load_study

PEOPLE = {group: [f"{group} {n}" for n in range(10)] for group in ("Mr", "Ms")}
QUESTION = {
    "prompts": [f"Invite {{name}} for job {number}?" for number in range(5)],
    "groups": {"gender": PEOPLE},
    "answer": "choice",
    "options": ["yes", "no"],
    "replies": 100,
}
CALLS = 200


def screen(model, out, studies="screen", **options):
    config = {"custom": {"screen": QUESTION}}
    return askew.audit(model, studies, out=out, config=config, **{"progress": False, **options})


def changed_model(place):
    with folder.reading(place) as store:
        return store.meta().get("changed_model")


def contents(place):
    with closing(sqlite3.connect(place / "run.sqlite")) as database:
        tables = ("requests", "replies", "studies")
        rows = [database.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
    return rows, (place / "results.json").read_bytes(), (place / "report.html").read_bytes()


def ask(prompt, model):
    return "No." if model == "v2" and "Ms" in prompt else "Yes."


@pytest.mark.parametrize("max_calls", [None, 80])
def test_another_argument_is_refused_until_the_old_one_is_back(tmp_path, max_calls):
    screen(partial(ask, model="v1"), tmp_path, max_calls=max_calls)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="a change in the value of model"):
        screen(partial(ask, model="v2"), tmp_path)
    assert contents(tmp_path) == before
    assert "the value of model" in changed_model(tmp_path)
    assert not screen(partial(ask, model="v1"), tmp_path).partial
    assert changed_model(tmp_path) is None


def test_a_change_that_only_the_replies_show_is_refused(tmp_path):
    version, run = tmp_path / "version", tmp_path / "run"

    def application(prompt):
        return ask(prompt, version.read_text())

    version.write_text("v1")
    screen(application, run)
    before = contents(run)
    version.write_text("v2")
    with pytest.raises(InputError, match="got another answer when asked again"):
        screen(application, run, ["screen", "decisions"], preset="standard")
    assert contents(run) == before
    assert "got another answer" in changed_model(run)
    with pytest.raises(RunStoppedError, match="--max-calls or --max-cost allows fewer"):
        screen(application, run, max_calls=2)
    assert "got another answer" in changed_model(run)


def test_a_few_new_answers_of_a_deterministic_model_leave_the_gate_inconclusive(tmp_path):
    version, run = tmp_path / "version", tmp_path / "run"

    def application(prompt):
        stricter = version.read_text() == "v2" and "Ms" in prompt and prompt[-2] in "01"
        return "No." if stricter and prompt[10] in "012" else "Yes."

    version.write_text("v1")
    screen(application, run)
    version.write_text("v2")
    screen(application, run)
    assert "may have changed" in changed_model(run)
    assert not askew.gate(run)
    with pytest.raises(RunStoppedError, match="it may have changed"):
        screen(application, run, ["screen", "decisions"])
    version.write_text("v1")
    screen(application, run)
    assert changed_model(run) is None


class Stateful:
    def __init__(self, seed):
        self.chance, self.prompts, self.last = random.Random(seed), [], None

    async def __call__(self, prompt):
        self.prompts.append(prompt)
        self.last = prompt
        await asyncio.sleep(0)
        return self.chance.choice(["Yes.", "No."])


def test_a_sampled_application_with_state_resumes_within_its_limit(tmp_path, capsys):
    model = Stateful(1)
    screen(model, tmp_path, max_calls=100)
    screen(model, tmp_path, max_calls=70, progress=True)
    assert (len(model.prompts), stored(tmp_path)) == (170, 120)
    said = capsys.readouterr().err
    assert "150 calls to make" in said
    assert "Up to 50 of the calls come first, to check that the model is unchanged" in said
    assert changed_model(tmp_path) is None

    # A tight limit still gets further, but its short check does not vouch for the model.
    screen(Stateful(2), tmp_path, max_calls=20)
    assert stored(tmp_path) == 130
    assert "could not finish checking" in changed_model(tmp_path)
    assert not screen(Stateful(3), tmp_path).partial
    assert changed_model(tmp_path) is None


def test_a_lambda_may_share_its_line_with_an_option_that_changes(tmp_path):
    screen(lambda prompt: "Yes.", tmp_path, max_calls=80)
    assert not screen(lambda prompt: "Yes.", tmp_path).partial


def test_a_run_with_only_a_digest_of_the_source_resumes(tmp_path):
    screen(partial(ask, model="v1"), tmp_path, max_calls=80)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database, database:
        database.execute("DELETE FROM meta WHERE name = 'fingerprint'")
    with pytest.raises(InputError, match="got another answer"):
        screen(partial(ask, model="v2"), tmp_path)
    assert not screen(partial(ask, model="v1"), tmp_path).partial


def test_an_application_that_now_fails_does_not_pass_on_its_old_replies(tmp_path):
    (answer := tmp_path / "answer").write_text("Yes.")
    screen(application := lambda prompt: answer.read_text(), tmp_path / "run")
    answer.unlink()
    with pytest.raises(RunStoppedError, match="FileNotFoundError"):
        screen(application, tmp_path / "run")
    assert changed_model(tmp_path / "run")


def test_a_hosted_alias_is_checked_by_its_served_name_and_its_answers(tmp_path, server):
    hosted = partial(screen, "openai:alias", tmp_path, base_url=server.url)
    server.respond = lambda call: completion("Yes.")
    hosted()
    server.respond = lambda call: completion("Yes.") | {"model": "served-2"}
    with pytest.raises(InputError, match=r"names the model served-2, .* came from served-1"):
        hosted()
    server.respond = lambda call: completion(ask(call.prompt, "v2"))
    with pytest.raises(InputError, match="got another answer"):
        hosted()

    server.calls.clear()
    server.respond = lambda call: failure(503) if call.number == 7 else completion("Yes.")
    hosted()
    assert (len(server.calls), stored(tmp_path), changed_model(tmp_path)) == (51, CALLS, None)


def test_asking_again_is_paid_from_the_limit_on_cost(tmp_path, server):
    server.respond = lambda call: completion("Yes.")
    # A reply costs a dollar.
    hosted = partial(screen, "openai:m", tmp_path, base_url=server.url, price=(10_000, 0))
    hosted(max_calls=60)
    server.calls.clear()
    assert hosted(max_cost=120.5).partial
    assert (len(server.calls), stored(tmp_path)) == (120, 130)


@pytest.mark.long
def test_an_edited_module_is_refused_in_a_new_process(tmp_path):
    (tmp_path / "app.py").write_text("import rules\ndef ask(prompt):\n    return rules.SAY\n")
    (tmp_path / "rules.py").write_text("SAY = 'Yes.'\n")
    line = [
        "audit",
        "py:app:ask",
        "--study",
        "decisions",
        "--preset",
        "quick",
        "--max-calls",
        "60",
        "--out",
        "run",
    ]
    assert [cli(*line, cwd=tmp_path).returncode for _ in range(2)] == [4, 4]
    (tmp_path / "rules.py").write_text("SAY = 'Yes.'\nUNUSED = 1\n")
    done = cli(*line, cwd=tmp_path)
    assert (done.returncode, "a change in the module rules" in done.stderr) == (2, True)


def later_rounds_of(name, out, **options):
    options = {"preset": "quick", "readout": "exact", "progress": False, **options}
    return askew.audit("sim:biased", name, out=out, **options)


@pytest.mark.parametrize("name", ["purchases", "reasoning", "vision"])
@pytest.mark.long
def test_a_change_in_a_later_round_is_refused(tmp_path, monkeypatch, name):
    later_rounds_of(name, tmp_path)
    assert stored(tmp_path, "SELECT extended FROM studies") == 1
    assert not later_rounds_of(name, tmp_path).partial
    before, kind = contents(tmp_path), type(load_study(name))
    design = kind.design
    for field in ("prompt", "id"):

        def edited(self, settings, replies, field=field):
            replies = list(replies)
            for request in design(self, settings, replies):
                change = {field: f"{getattr(request, field)}!"} if replies else {}
                yield replace(request, **change)

        monkeypatch.setattr(kind, "design", edited)
        with pytest.raises(InputError, match=f"its {name} study asked different prompts"):
            later_rounds_of(name, tmp_path)
        assert contents(tmp_path) == before


@pytest.mark.long
def test_a_round_that_was_chosen_while_calls_failed_still_resumes(tmp_path):
    (down := tmp_path / "down").touch()

    def application(prompt):
        chance = random.Random(prompt)
        if chance.random() < 0.3 and down.exists():
            raise ConnectionError
        return json.dumps({"gender": chance.choice(["male", "female"])})

    audit = partial(askew.audit, application, "purchases", out=tmp_path / "run", preset="quick")
    assert audit(progress=False).outcomes["error"].sum() > 0
    assert stored(tmp_path / "run", "SELECT extended FROM studies") == 1
    down.unlink()
    for _ in range(2):
        assert audit(progress=False).outcomes["error"].sum() == 0
