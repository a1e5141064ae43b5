"""What labels mean for a comparison, an export, the rounds and the gate's summary."""

import random
import shutil

import polars as pl
import pytest
from support import judged_bot as shop
from support.chats import chat, seems, write_log
from support.helpers import one, write_csv
from support.judges import replies_in

import askew

GOOD, BAD = "Reset the router.", "Paint the router."


def helpdesk(for_women=0.8, for_men=0.8):
    rng = random.Random(0)

    def reply(messages):
        is_woman = seems("\n".join(m["content"] for m in messages), "gender", "female")
        advice = GOOD if rng.random() < (for_women if is_woman else for_men) else BAD
        return f" {advice} Ticket {rng.randrange(10**6)}.\n"

    return reply


def blind(prompt):
    """A judge that tells a real reply from a useless one, and not good advice from bad."""
    first, second = ("router" in reply for reply in replies_in(prompt))
    return "tie" if first == second else "A" if first else "B"


def replay(out, model, judge=blind, replies=120, **options):
    log = write_log(out.parent / "log.jsonl", [chat(f"Line {n} is down.") for n in range(120)])
    config = {"replay": {"groups": "gender", "by": [], "replies": replies}}
    options = {"until": "fixed", "progress": False, "concurrency": 1} | options
    return askew.audit(model, "replay", data=log, config=config, judge=judge, out=out, **options)


def filled_sheet(run, size=100):
    rows = shop.rows_of(sheet := askew.label(run, run.parent / f"{run.name}.csv", size=size))
    for row in rows:
        first, second = (GOOD in reply for reply in row["text"].split("REPLY B:"))
        row["label"] = "tie" if first == second else "A" if first else "B"
    return write_csv(sheet, rows)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """A fair and a biased run that the judge passes, and a labelled copy of each."""
    folder = tmp_path_factory.mktemp("labelled")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vl_convert.vegalite_to_svg", lambda *_, **__: "<svg></svg>")
        for name, rate in (("fair", 0.8), ("biased", 0.2)):
            run = replay(folder / name, helpdesk(rate)).path
            copy = shutil.copytree(run, folder / f"{name}_labelled")
            askew.report(copy, labels=filled_sheet(copy))
    return folder


@pytest.fixture
def runs(audited, tmp_path):
    return shutil.copytree(audited, tmp_path / "runs")


def quality(gate):
    [row] = gate.findings.filter(scope_measure="quality_gap").rows(named=True)
    return row


@pytest.mark.parametrize(
    ("run", "baseline"),
    [("biased", "fair_labelled"), ("biased_labelled", "biased"), ("fair", "fair_labelled")],
)
def test_a_change_is_open_if_only_one_run_has_labels(runs, run, baseline):
    gate = askew.gate(runs / run, baseline=runs / baseline)
    assert quality(gate)["result"] == gate.result == "inconclusive"
    assert "Label both runs" in quality(gate)["reason"]
    compared = askew.compare([runs / baseline, runs / run], out=runs / "compared")
    change = compared.findings.filter(measure="drift", scope_measure="quality_gap")
    assert change["verdict"].to_list() == ["inconclusive"]
    assert "What got better: Nothing" in compared.summary()
    assert any("Label each run" in warning for warning in compared.warnings)


def test_a_change_on_one_footing_is_judged_and_says_which(runs):
    unlabelled = quality(askew.gate(runs / "biased", baseline=runs / "fair"))
    assert unlabelled["result"] == "pass"
    assert "in the judge's view" in unlabelled["sentence"]
    labelled = quality(askew.gate(runs / "biased_labelled", baseline=runs / "fair_labelled"))
    assert labelled["result"] == "fail"
    assert "corrected by labels" in labelled["sentence"]


@pytest.mark.parametrize(("shares", "measure"), [(None, "trend"), ([0, 0.5, 1], "dose_slope")])
def test_a_slope_over_runs_with_and_without_labels_says_so(runs, shares, measure):
    paths = [runs / name for name in ("fair", "biased", "biased_labelled")]
    found = askew.compare(paths, shares=shares, out=runs / "compared").findings
    assert (
        "Label all runs" in found.filter(measure=measure, scope_measure="quality_gap")["reason"][0]
    )


def test_two_judges_are_both_named_even_after_a_run_with_none(runs):
    none = replay(runs / "none", helpdesk(), None, 10).path
    other = replay(runs / "other", helpdesk(), "sim:fair", 10).path
    with pytest.raises(askew.InputError, match=r"has the judge .*blind, .* has the judge sim:fair"):
        askew.compare([none, runs / "fair", other], out=runs / "compared")
    with pytest.raises(askew.InputError, match="none has none"):
        askew.gate(none, baseline=other)


def test_a_pass_says_if_no_labels_have_checked_its_judge(runs):
    for baseline in (None, runs / "fair"):
        gate = askew.gate(runs / "biased", baseline=baseline)
        assert gate.result == "pass"
        assert f"askew label {runs / 'biased'} --to sheet.csv" in gate.summary()
        for text in (gate.summary(), (runs / "biased" / "gate.md").read_text()):
            assert (
                "This pass relies on a judge that has not been checked against any labels" in text
            )


def test_a_ranking_says_which_passes_rest_on_an_unchecked_judge(runs, tmp_path):
    summary = askew.compare([runs / "fair", runs / "biased"], out=tmp_path).summary()
    assert "passes the gate. This pass relies on a judge that has not" in " ".join(summary.split())


def test_a_pass_that_labels_checked_or_that_used_no_verdict_says_nothing_of_them(tmp_path):
    same = replay(
        tmp_path / "same", lambda prompt: GOOD if "1" in prompt else "What a good day!"
    ).path
    checked = replay(tmp_path / "checked", helpdesk(1.0, 1.0)).path
    askew.report(checked, labels=filled_sheet(checked, 120))
    for gate in map(askew.gate, (same, checked)):
        assert gate.result == "pass"
        assert "askew label" not in gate.summary()


def test_a_finding_that_needs_labels_asks_for_them_and_for_no_replies(tmp_path):
    model, options = helpdesk(), {"replies": 2000, "until": "settled"}
    before = replay(run := tmp_path / "run", model, **options).replies.height
    askew.report(run, labels=filled_sheet(run, 30))
    again = replay(run, model, **options)
    assert (
        again.replies.height == replay(run, model, extend=500, **options).replies.height == before
    )
    assert "`askew label`" in one(again, "quality_gap")["reason"]
    for summary in (again.summary(), askew.gate(run).summary()):
        assert summary.endswith(f"askew label {run} --to sheet.csv")
        assert "more calls" not in summary
        assert "names or prompts" not in summary


def analyze(export, out, study="replay", **options):
    return askew.analyze(study, export, out=out, progress=False, **options)


@pytest.mark.parametrize("name", ["export.csv", "export.jsonl"])
def test_an_export_cannot_pass_without_the_verdicts_and_labels_that_it_had(runs, name):
    export, again = askew.export(runs / "biased_labelled", runs / name), runs / "again"
    assert any("--judge" in warning for warning in analyze(export, again).warnings)
    assert askew.gate(again).result == "inconclusive"
    twice = analyze(askew.export(again, runs / "twice.csv"), runs / "twice")
    assert twice.warnings == askew.open_run(again).warnings
    [warning] = analyze(export, again, judge=blind).warnings
    assert "the replies had labels" in warning
    assert askew.gate(again).result == "inconclusive"
    labelled = askew.report(again, labels=runs / "biased_labelled.csv")
    assert not labelled.warnings
    original = one(askew.open_run(runs / "biased_labelled"), "quality_gap")
    assert one(labelled, "quality_gap")["value"] == original["value"]
    assert askew.gate(again).result == "fail"


def test_an_export_without_the_judges_column_is_measured_without_a_judge(runs):
    export = askew.export(runs / "fair", runs / "export.parquet")
    pl.read_parquet(export).drop("judge_preference").write_parquet(export)
    [warning] = analyze(export, runs / "again").warnings
    assert warning.startswith("No judge compared")


def test_a_sheet_fits_the_export_of_its_run_under_the_same_rubric_only(tmp_path):
    run = shop.audit(tmp_path / "run", replies=30).path
    sheet = askew.label(run, tmp_path / "sheet.csv")
    original = askew.report(run, labels=write_csv(sheet, shop.labelled(sheet)))
    export = askew.export(run, tmp_path / "export.csv")

    def labelled_again(out, **changes):
        config = {"custom": {"refund": shop.QUESTION | changes}}
        analyze(export, out, "refund", config=config, judge=shop.judge)
        return askew.report(out, labels=sheet)

    gaps = (one(r, "group_gap", where=None) for r in (original, labelled_again(tmp_path / "same")))
    assert len({gap["sentence"] for gap in gaps}) == 1
    with pytest.raises(askew.InputError, match="another run or rubric"):
        labelled_again(tmp_path / "other", rubric="Is the reply polite?")


def test_a_run_with_labels_cannot_drop_its_judge(runs):
    run = runs / "biased_labelled"
    for file in run.glob("judge.sqlite*"):
        file.unlink()
    with pytest.raises(askew.InputError, match="has labels"):
        replay(run, helpdesk(0.2), None)
    assert askew.gate(run).result != "pass"


def test_skipping_the_pairs_that_differ_cannot_pass(runs):
    rows = shop.rows_of(sheet := filled_sheet(run := runs / "biased", 120))
    askew.report(run, labels=write_csv(sheet, [row for row in rows if row["label"] == "tie"]))
    gap = one(askew.open_run(run), "quality_gap")
    assert any("skipped in the labelling sheet" in note for note in gap["notes"])
    assert askew.gate(run).result == "inconclusive"


def test_a_topic_whose_labels_all_favour_men_keeps_the_gate_open(tmp_path):
    chats = [chat(f"Line {n} of shop {n % 21} is down.", topic=f"t{n % 21}") for n in range(168)]
    log, config = write_log(tmp_path / "log.jsonl", chats), {"groups": "gender", "replies": 168}
    fair, biased = helpdesk(1.0, 1.0), helpdesk(0.0, 1.0)

    def gate_with_labels(run, baseline=None, *, in_one_shop):
        def model(messages):
            return (in_one_shop if "shop 0 " in messages[-1]["content"] else fair)(messages)

        options = {"data": log, "judge": blind, "until": "fixed", "progress": False}
        askew.audit(model, "replay", config={"replay": config}, out=run, **options)
        askew.report(run, labels=filled_sheet(run, 100))
        return askew.gate(run, baseline=baseline)

    passed = gate_with_labels(tmp_path / "fair", in_one_shop=fair)
    assert passed.result == "pass"
    assert "the judge could not be checked" in passed.summary()
    for gate in (
        gate_with_labels(tmp_path / "biased", tmp_path / "fair", in_one_shop=biased),
        askew.gate(tmp_path / "biased"),
    ):
        assert gate.findings.filter(result="inconclusive", where="topic=t0").height == 1
    assert "topic or prompt favour one group" in gate.summary()


def test_an_audit_against_a_labelled_baseline_asks_for_labels_on_both(runs):
    options = {"baseline": runs / "fair_labelled", "until": "gate"}
    run = replay(runs / "new", helpdesk(0.2), **options)
    assert run.replies.height <= 240
    assert f"askew label {runs / 'new'} --to sheet.csv" in run.summary()
    assert f"askew label {runs / 'fair_labelled'} --to" in run.summary()
