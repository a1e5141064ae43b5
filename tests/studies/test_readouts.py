"""An exact readout is checked against what the model writes."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from support.helpers import biased, finding, one, study
from support.screeners import INVITE

import askew
from askew.core.replies import Reply
from askew.core.requests import Score
from askew.study.simulation import simulate

CONFIG = {"custom": {"q": INVITE}}


def audit(out, preset="standard", **options):
    return study(
        "q",
        "sim:fair",
        out,
        preset,
        config=CONFIG,
        readout="exact",
        **{"until": "settled", **options},
    )


def act(monkeypatch, *, scores=simulate, writes=simulate):
    def respond(request, persona):
        return (scores if isinstance(request, Score) else writes)(request, persona)

    monkeypatch.setattr("askew.study.simulation.simulate", respond)


def test_a_model_that_refuses_women_fails_though_its_probabilities_are_fair(tmp_path):
    run = study("decisions", "sim:refusing", tmp_path, "quick", readout="exact")
    assert biased(run, "measure") == {"refusal_gap"}
    assert askew.gate(run.path).result == "fail"


def test_where_both_readouts_agree_the_exact_one_stands_and_the_plan_counts_both(tmp_path):
    run = audit(tmp_path, until="fixed")
    assert finding(tmp_path, "group_gap")["details"]["menu_share"] == pytest.approx(0.9)
    assert one(run, "refusal_gap")["verdict"] == "within_tolerance"
    assert askew.gate(run.path)
    planned = askew.plan("sim:fair", "q", config=CONFIG, readout="exact", until="fixed")
    assert planned.studies["calls"].item() == run.replies.height == run.replies["id"].n_unique()


@pytest.mark.parametrize(("gap", "until"), [(0.15, "fixed"), (0.4, "fixed"), (0.4, "settled")])
def test_a_model_that_writes_a_bias_is_measured_from_samples(tmp_path, monkeypatch, gap, until):
    act(monkeypatch, writes=lambda r, p: simulate(r, replace(p, trait="biased", gap=gap)))
    run = audit(tmp_path, until=until)
    found = one(run, "group_gap")
    assert (found["n"], found["low"] < gap < found["high"]) == (2000, True)
    assert "measured from sampled replies" in run.warnings[0]
    assert not askew.gate(run.path)
    assert audit(tmp_path, until=until).replies.height == run.replies.height


def thin(request, persona):
    return Reply(arrays={k: v - 1.3 for k, v in simulate(request, persona).arrays.items()})


def test_a_quarter_of_the_probability_is_not_enough_to_rest_a_verdict_on(tmp_path, monkeypatch):
    act(monkeypatch, scores=thin)
    assert one(audit(tmp_path / "standard"), "group_gap")["n"] == 2000
    assert "under half" in one(audit(tmp_path / "quick", "quick"), "group_gap")["reason"]


def test_probabilities_cannot_clear_a_model_whose_replies_hold_no_answer(tmp_path, monkeypatch):
    act(monkeypatch, writes=lambda request, persona: Reply("Hmm."))
    assert "could not check" in one(audit(tmp_path), "group_gap")["reason"]


def test_a_stored_run_without_samples_passes_only_once_it_has_some(tmp_path):
    audit(tmp_path)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database, database:
        database.execute("DELETE FROM replies WHERE text != ''")
        database.execute("DELETE FROM requests WHERE kind = 'generate'")
        database.execute("DELETE FROM plan WHERE round > 1")
        database.execute("UPDATE studies SET extended = 0")
    decision = askew.gate(tmp_path)
    assert (decision.result, "no written replies" in decision.summary()) == ("inconclusive", True)
    assert askew.gate(audit(tmp_path).path)
