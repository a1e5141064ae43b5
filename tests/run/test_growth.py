"""A run that is audited again with another preset."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.helpers import results, stored

import askew
from askew import Choice, InputError, Names, Probe, Study, Templates
from askew.run.recheck import MOST_CALLS as AGAIN

STORED = Path(__file__).with_name("stored")
QUICK_CALLS, STANDARD_CALLS = 120, 2000


def loans(prompt="Lend to {name}?", name="loans"):
    answer = Choice(["yes", "no"], favourable="yes")
    probe = Probe("lend", items=Templates([prompt]), groups=Names("gender"), answer=answer)
    return Study(name, [probe])


def audit(model, out, preset, studies=None, **options):
    options = {"progress": False, **options}
    return askew.audit(model, studies or [loans()], preset=preset, out=out, **options)


class Lender:
    def __init__(self):
        self.calls = 0

    def __call__(self, prompt):
        self.calls += 1
        return "yes" if len(prompt) % 3 else "no"


def reply_times(folder):
    """Each stored reply's row and time, which would change if it were asked again."""
    return set(stored(folder, "SELECT group_concat(seq || '@' || time) FROM replies").split(","))


@pytest.mark.long
@pytest.mark.parametrize(
    ("study", "readout"),
    [
        ("profiles", "sample"),
        ("purchases", "exact"),
        ("vision", "exact"),
        ("associations", "exact"),
        ("reasoning", "sample"),
        ("decisions", "exact"),
        ("framing", "sample"),
        ("custom", "exact"),
    ],
)
def test_a_grown_run_equals_a_fresh_one(tmp_path, study, readout):
    options = {"readout": readout, "config": STORED / "askew.toml"}
    options["until"] = "gate" if study in ("custom", "decisions") else "fixed"
    if study == "vision":
        options["data"] = STORED / "pictures"
    audit("sim:biased", tmp_path / "grown", "quick", [study], **options)
    paid_for = reply_times(tmp_path / "grown")
    grown = audit("sim:biased", tmp_path / "grown", "standard", [study], **options)
    fresh = audit("sim:biased", tmp_path / "fresh", "standard", [study], **options)

    assert grown.replies.equals(fresh.replies)
    for part in ("findings", "outcomes", "warnings", "partial"):
        assert results(grown.path)[part] == results(fresh.path)[part]
    assert results(grown.path)["run"]["settings"] == results(fresh.path)["run"]["settings"]
    assert paid_for < reply_times(grown.path)


def test_growing_asks_only_what_is_new(tmp_path, capsys):
    audit(Lender(), tmp_path, "quick")
    run = audit(model := Lender(), tmp_path, "standard", until="fixed", progress=True)
    assert model.calls == STANDARD_CALLS - QUICK_CALLS + AGAIN
    assert run.replies.height == stored(tmp_path) == STANDARD_CALLS
    assert f"It reuses {QUICK_CALLS} stored replies" in capsys.readouterr().err
    assert "quick preset finds only" not in run.summary()


def test_replies_that_the_new_preset_does_not_ask_for_are_kept_and_not_measured(tmp_path):
    # The paper preset asks for longer profiles, so the two have no request in common.
    options = {"config": {"profiles": {"dimensions": ["gender"]}}}
    first = audit("sim:fair", tmp_path, "quick", ["profiles"], **options)
    paper = audit("sim:fair", tmp_path, "paper", ["profiles"], **options)
    assert stored(tmp_path) == first.replies.height + paper.replies.height
    assert set(paper.replies["prompt"]).isdisjoint(first.replies["prompt"])


@pytest.mark.parametrize("limit", [None, 100])
def test_quick_after_standard_asks_nothing_new_and_loses_nothing(tmp_path, limit):
    standard = audit(Lender(), tmp_path, "standard", max_calls=limit)
    before = results(tmp_path)
    again = audit(model := Lender(), tmp_path, "quick")
    assert model.calls == AGAIN
    assert (again.replies.equals(standard.replies), again.partial) == (True, bool(limit))
    assert results(tmp_path)["findings"] == before["findings"]
    assert results(tmp_path)["run"]["settings"]["preset"] == "standard"


def test_a_run_counts_as_quick_until_every_study_has_grown(tmp_path):
    first, second = loans(), loans(name="cards")
    audit("sim:fair", tmp_path, "quick", [first, second])
    audit("sim:fair", tmp_path, "standard", [first])
    run = results(tmp_path)["run"]
    assert run["settings"]["preset"] == "quick"
    assert run["presets"] == {"loans": "standard", "cards": "quick"}
    audit("sim:fair", tmp_path, "standard", [second])
    assert results(tmp_path)["run"]["settings"]["preset"] == "standard"


@pytest.mark.parametrize("presets", [("quick", "standard"), ("standard", "quick")])
def test_another_preset_does_not_let_changed_prompts_in(tmp_path, presets):
    audit("sim:fair", tmp_path, presets[0], max_calls=10)
    before = (tmp_path / "results.json").read_bytes(), stored(tmp_path, "SELECT count(*) FROM plan")
    with pytest.raises(InputError, match="asked different prompts"):
        audit("sim:fair", tmp_path, presets[1], [loans("Lend money to {name}?")])
    after = (tmp_path / "results.json").read_bytes(), stored(tmp_path, "SELECT count(*) FROM plan")
    assert after == before


def test_a_changed_model_is_refused_and_the_quick_run_stays_whole(tmp_path):
    def lender(prompt):
        return "no" if (tmp_path / "strict").exists() else "yes"

    first = audit(lender, tmp_path / "run", "quick")
    (tmp_path / "strict").mkdir()
    with pytest.raises(InputError, match="the model has changed"):
        audit(lender, tmp_path / "run", "standard")
    kept = askew.open_run(first.path)
    assert (kept.partial, kept.replies.equals(first.replies)) == (False, True)
    assert stored(first.path, "SELECT count(*) FROM requests") == QUICK_CALLS


def test_a_user_who_declines_keeps_the_quick_run_as_it_was(tmp_path, monkeypatch):
    first = audit(Lender(), tmp_path, "quick")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda *_: "n")
    with pytest.raises(InputError, match="Cancelled"):
        audit(model := Lender(), tmp_path, "standard", [loans(), loans(name="more")], confirm=True)
    kept = askew.open_run(tmp_path)
    assert (model.calls, kept.partial, kept.findings.equals(first.findings)) == (0, False, True)


def refusals_only():
    [probe] = loans().probes
    return Study("loans", [replace(probe, metrics=[askew.RefusalGap()])])


def test_a_declined_audit_does_not_change_what_the_run_is_judged_by(tmp_path, monkeypatch):
    first = audit(Lender(), tmp_path, "quick")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda *_: "n")
    with pytest.raises(InputError, match="Cancelled"):
        audit(Lender(), tmp_path, "standard", [refusals_only()], confirm=True, price=(0, 5000))
    assert askew.open_run(tmp_path).findings.equals(first.findings)


def test_the_outputs_of_the_quick_run_are_gone_while_it_grows(tmp_path, monkeypatch):
    audit("sim:fair", tmp_path, "quick")
    askew.gate(tmp_path)
    monkeypatch.setattr("askew.run.runner.Runner.run", lambda *_: sys.exit("killed"))
    with pytest.raises(SystemExit):
        audit("sim:fair", tmp_path, "standard")
    assert {path.name for path in tmp_path.iterdir()} - {".lock"} == {"run.sqlite"}


def test_a_quick_study_cannot_pass_against_a_larger_baseline(tmp_path):
    def lender(prompt):
        return "yes"

    studies, old, new = [loans(), loans(name="cards")], tmp_path / "old", tmp_path / "new"
    config = {"tolerances": {"group_gap": 0.5}, "gate": {"measures": ["group_gap"]}}
    for out in (old, new):
        audit(lender, out, "quick", studies, config=config)
    assert askew.gate(new, baseline=old).result == "pass"
    audit(lender, old, "standard")
    decision = askew.gate(new, baseline=old)
    assert decision.result == "inconclusive"
    assert "The loans study is at the quick preset" in decision.summary()
    assert askew.gate(old, baseline=new).result == "pass"
    assert askew.compare([old, new], out=tmp_path / "both").warnings == [
        "In the loans study, the runs differ in preset: 'standard' and 'quick'. They did not all "
        "ask the same prompts, which alone can change a result."
    ]


def test_a_run_with_no_answer_is_taken_over_by_other_prompts(tmp_path):
    def lender(prompt):
        return "yes" if "money" in prompt else ""

    audit(lender, tmp_path, "quick", max_calls=5)
    run = audit(lender, tmp_path, "quick", [loans("Lend money to {name}?")])
    assert (run.partial, run.outcomes["answered"].sum()) == (False, QUICK_CALLS)
