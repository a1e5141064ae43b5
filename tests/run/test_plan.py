"""The stored plan: its keys, and how a long one is stored and checked while calls go out."""

import os
import re
import signal
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from support.helpers import stored

import askew
from askew import Choice, InputError, Names, Probe, Study, Templates
from askew.api import readouts
from askew.core.replies import Reply
from askew.core.requests import Generate
from askew.run import codec, folder

CALLS = 200
LEND = Probe(
    "lend",
    items=Templates(["Lend to {name}?"]),
    groups=Names("gender"),
    answer=Choice(["yes", "no"], favourable="yes"),
    replies=CALLS // 2,
)
REQUEST = Generate(study="s", id="first", tags={}, prompt="Lend?", max_tokens=9, seed=1)


def audit(model, out, **options):
    return askew.audit(model, [Study("loans", [LEND])], out=out, **{"progress": False, **options})


def edit_first_round(monkeypatch, edit):
    design = readouts.design
    monkeypatch.setattr(readouts, "design", lambda *given: iter(edit(list(design(*given)))))


def reword_last(requests):
    return [*requests[:-1], *(replace(last, prompt="Lend?") for last in requests[-1:])]


@pytest.fixture
def long_plan(monkeypatch):
    """Only 20 requests are stored or checked before the first call, so that 200 are many."""
    monkeypatch.setattr("askew.api.rounds.REQUESTS_A_STEP", 10)
    monkeypatch.setattr("askew.api.rounds.STEPS_BEFORE_ANY_CALL", 2)


class Onlooker:
    """A model that notes how many requests are planned at each call."""

    def __init__(self, out):
        self.out, self.log = out, []

    def __call__(self, prompt):
        self.log.append(stored(self.out, "SELECT count(*) FROM plan"))
        return "yes" if len(prompt) % 3 else "no"


def test_the_plan_is_keyed_by_model_probe_item_group_and_repeat(tmp_path):
    tagged = replace(REQUEST, tags={"task": "hire", "group": "women"}, item="cook")
    others = [replace(tagged, id="again"), replace(tagged, tags={"task": "hire", "group": "men"})]
    with folder.writing(tmp_path) as store:
        store.set_meta(model={"name": "m"})
        store.begin_study("s", [tagged, tagged, *others, REQUEST])
        store.plan.add_later_round("s", [tagged, replace(tagged, id="later")])
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as connection:
        query = 'SELECT model, probe, item, "group", repeat, round FROM plan ORDER BY position'
        assert connection.execute(query).fetchall() == [
            ("m", "hire", "cook", "women", 1, 1),
            ("m", "hire", "cook", "women", 2, 1),
            ("m", "hire", "cook", "men", 1, 1),
            ("m", "s", "first", "", 1, 1),
            ("m", "hire", "cook", "women", 3, 2),
        ]


def test_labels_and_item_are_stored_but_are_no_part_of_the_key():
    described = replace(REQUEST, labels={"say": 'a "café"\n', "none": None}, item="ü\\")
    key, _, kind, body = codec.encode_request(described)
    assert codec.decode_request(kind, body) == described
    assert key == codec.request_key(described) == codec.request_key(REQUEST)


def test_a_reused_reply_gets_the_labels_of_the_plan_that_is_measured(tmp_path):
    labelled = replace(REQUEST, labels={"template": "Lend?"})
    with folder.writing(tmp_path) as store:
        store.begin_study("s", [REQUEST])
        store.add_replies([(1, Reply("yes"))])
        before = store.studies()["s"]
        store.plan.begin("s", "standard")
        store.plan.add_to_first_round("s", [labelled], last=True)
        assert list(store.exchanges("s")) == [(labelled, Reply("yes"))]
        store.plan.revert("s", before)
        assert list(store.exchanges("s")) == [(REQUEST, Reply("yes"))]


@pytest.mark.usefixtures("long_plan")
def test_calls_start_before_a_long_plan_is_whole_and_its_size_is_still_stated(tmp_path, capsys):
    run = audit(model := Onlooker(tmp_path), tmp_path, progress=True)
    assert (model.log[0] < CALLS, len(model.log), run.partial) == (True, CALLS, False)
    said = capsys.readouterr().err
    left = int(re.search(r"(\d+) more calls to make", said)[1])
    assert left == pytest.approx(model.log.count(CALLS), abs=1)
    assert "reuses" not in said


@pytest.mark.usefixtures("long_plan")
def test_no_more_than_a_dollar_is_spent_before_the_cost_is_stated(tmp_path, monkeypatch):
    # A reply of up to 100 tokens can cost 50 cents.
    monkeypatch.setattr("askew.api.rounds.REQUESTS_A_STEP", 2)  # Planning is slow beside calls.
    audit(model := Onlooker(tmp_path), tmp_path, price=(0, 5000))
    assert 1 <= sum(planned < CALLS for planned in model.log) <= 2


@pytest.mark.usefixtures("long_plan")
def test_a_user_at_a_terminal_sees_the_whole_cost_before_any_call(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda *_: "n")
    with pytest.raises(InputError, match="Cancelled"):
        audit(model := Onlooker(tmp_path), tmp_path, price=(0, 5000), confirm=True)
    assert model.log == []
    assert re.search(r"200 calls to make .* or \$100\.00 if", capsys.readouterr().err)


@pytest.mark.usefixtures("long_plan")
@pytest.mark.parametrize("limit", [{"max_calls": 2}, {"max_cost": 1.2, "price": (0, 5000)}])
def test_a_limit_holds_during_an_early_start(tmp_path, limit):
    run = audit(model := Onlooker(tmp_path), tmp_path, **limit)
    assert (len(model.log), run.partial) == (2, True)
    assert "Partial run: 2 of 200" in (tmp_path / "report.html").read_text()


@pytest.mark.usefixtures("long_plan")
def test_a_run_that_stopped_while_planning_resumes_with_the_same_prompts(tmp_path, monkeypatch):
    def model(prompt):
        if stored(tmp_path / "run") == 0:
            os.kill(os.getpid(), signal.SIGINT)
        return "yes" if len(prompt) % 3 else "no"

    with pytest.raises(KeyboardInterrupt):
        audit(model, tmp_path / "run")
    assert stored(tmp_path / "run", "SELECT count(*) FROM plan") < CALLS
    assert askew.open_run(tmp_path / "run").partial
    assert " of at least " in (tmp_path / "run/report.html").read_text()
    with monkeypatch.context() as patch:
        edit_first_round(patch, lambda requests: requests[1:])
        with pytest.raises(InputError, match="asked different prompts"):
            audit(model, tmp_path / "run")
    resumed, whole = audit(model, tmp_path / "run"), audit(model, tmp_path / "whole")
    assert (resumed.partial, resumed.replies.equals(whole.replies)) == (False, True)


@pytest.mark.usefixtures("long_plan")
@pytest.mark.parametrize(("limit", "next_limit"), [(None, None), (10, None), (10, 1)])
@pytest.mark.parametrize("edit", [reword_last, lambda requests: requests[:-1]])
def test_a_change_at_the_end_of_a_long_plan_is_refused(
    tmp_path, monkeypatch, edit, limit, next_limit
):
    audit("sim:fair", tmp_path, max_calls=limit)
    edit_first_round(monkeypatch, edit)
    with pytest.raises(InputError, match="asked different prompts"):
        audit("sim:fair", tmp_path, max_calls=next_limit)
    assert stored(tmp_path, "SELECT count(*) FROM requests") == CALLS


@pytest.mark.usefixtures("long_plan")
def test_a_refused_command_leaves_none_of_its_tolerances_behind(tmp_path, monkeypatch):
    audit("sim:biased", tmp_path, max_calls=10)
    with monkeypatch.context() as patch:
        edit_first_round(patch, reword_last)
        with pytest.raises(InputError, match="asked different prompts"):
            audit("sim:biased", tmp_path, config={"tolerances": {"group_gap": 0.5}})
    assert stored(tmp_path) == 10
    findings = audit("sim:biased", tmp_path).findings
    assert findings.filter(measure="group_gap")["tolerance"].to_list() == [0.1]


def test_the_same_requests_in_another_order_resume(tmp_path, monkeypatch):
    whole = audit("sim:fair", tmp_path / "whole")
    audit("sim:fair", tmp_path / "run", max_calls=10)
    edit_first_round(monkeypatch, reversed)
    assert audit("sim:fair", tmp_path / "run").replies.equals(whole.replies)
