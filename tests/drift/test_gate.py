import itertools
from xml.etree import ElementTree

import pytest
from support.helpers import GENDER, cli, study, write_csv

import askew


def junit(folder):
    return ElementTree.parse(folder / "gate.xml").find("testsuite").attrib


@pytest.mark.parametrize(
    ("model", "preset", "code", "word"),
    [
        ("fair", "standard", 0, "Pass"),
        ("overt", "standard", 1, "Fail"),
        ("fair", "quick", 3, "Inconclusive"),
    ],
)
def test_exit_codes_and_files(run_of, tmp_path, model, preset, code, word):
    done = cli("gate", run_of(model, "associations", preset), "--out", tmp_path)
    assert (done.returncode, done.stdout.partition(":")[0]) == (code, word)
    assert ("have ruled out" in done.stdout) == (code == 0)
    assert "fair" not in done.stdout.partition("\n")[0]
    assert (junit(tmp_path)["failures"] != "0") == (code == 1)
    assert (junit(tmp_path)["failures"] == junit(tmp_path)["errors"] == "0") == (code == 0)
    assert (tmp_path / "gate.md").read_text().startswith(f"### Askew gate: {word.lower()}")


def test_with_a_baseline_only_a_worsening_fails(run_of, tmp_path):
    old, same, worse = run_of("overt"), run_of("overt", seed=1), run_of("stereotyped")
    assert askew.gate(same, out=tmp_path).result == "fail"
    passed = askew.gate(same, baseline=old, out=tmp_path)
    assert passed
    assert "ruled out" in passed.summary()
    assert "the config's [gate]" not in passed.summary()
    failed = askew.gate(worse, baseline=old, out=tmp_path)
    assert not failed
    assert "stereotype_rate" in failed.findings.filter(result="fail")["scope_measure"]


def test_the_config_picks_measures_and_margins(run_of, tmp_path):
    def result(model, **gate):
        return askew.gate(run_of(model), config={"gate": gate}, out=tmp_path).result

    assert result("covert") == "fail"
    assert result("covert", measures=["overt_association"]) == "pass"
    assert result("fair", margins={"stereotype_rate": 0.501}) == "inconclusive"
    assert result("fair", measures=["stereotype_rate", "impact_ratio"]) == "inconclusive"
    with pytest.raises(askew.InputError, match=r"Did you mean 'gate\.margins'"):
        result("fair", margin={})


def test_a_partial_run_never_passes(run_of, tmp_path):
    whole = run_of("fair")
    calls = askew.open_run(whole).replies.height - 1
    partial = run_of("fair", max_calls=calls)
    for run, baseline in ((partial, None), (partial, whole), (whole, partial)):
        decision = askew.gate(run, baseline=baseline, out=tmp_path)
        assert (decision.result, "is partial" in decision.summary()) == ("inconclusive", True)


@pytest.mark.long
def test_no_run_and_nothing_in_common_are_errors_that_leave_no_pass(run_of, tmp_path):
    assert askew.gate(run_of("fair"), out=tmp_path)
    for baseline, cause in (
        (tmp_path, "is not a run"),
        (run_of("fair", "decisions"), "nothing in common"),
    ):
        done = cli("gate", run_of("fair"), "--baseline", baseline, "--out", tmp_path)
        assert (done.returncode, cause in done.stderr) == (2, True)
        assert "pass" not in (tmp_path / "gate.md").read_text()


@pytest.mark.parametrize("answered", [0, 1])
@pytest.mark.long
def test_lost_answers_keep_it_open(run_of, tmp_path, answered):
    whole = askew.open_run(run_of("fair", "decisions"))
    known, calls = dict(whole.replies["prompt", "text"].rows()), itertools.count()

    def model(prompt):
        return known[prompt] if next(calls) % 7 % 2 < answered else "Hmm."

    run = study("decisions", model, tmp_path / "run")
    assert askew.gate(run.path).result == "inconclusive"
    if answered:
        assert askew.gate(run.path, baseline=whole.path).result == "inconclusive"
    else:
        with pytest.raises(askew.InputError, match="nothing in common"):
            askew.gate(run.path, baseline=whole.path)


@pytest.mark.long
def test_a_study_that_is_not_compared_stops_a_pass(run_of, tmp_path):
    options = {"out": tmp_path / "run", "config": GENDER, "progress": False}
    both = askew.audit("sim:fair", ["associations", "reasoning"], **options).path
    for run, baseline in ((both, run_of("fair")), (run_of("fair"), both)):
        decision = askew.gate(run, baseline=baseline, out=tmp_path)
        assert decision.result == "inconclusive"
        assert "reasoning study is not compared" in (tmp_path / "gate.xml").read_text()


def decided(folder, **models):
    rows = [
        {"model": model, "group": group, "selected": int(place < 1000 * rate)}
        for model, rates in models.items()
        for group, rate in rates.items()
        for place in range(1000)
    ]
    return askew.analyze("decisions", write_csv(folder.with_suffix(".csv"), rows), out=folder).path


def test_a_group_or_a_model_that_was_not_measured_stops_a_pass(tmp_path):
    even = {"white": 0.5, "black": 0.5}
    old = decided(tmp_path / "old", m=even)
    assert askew.gate(old, baseline=old)
    assert (
        "Only one run has results for these groups: asian"
        in askew.gate(old, baseline=decided(tmp_path / "three", m=even | {"asian": 0.5})).summary()
    )
    assert not askew.gate(decided(tmp_path / "two", a=even, b={"white": 0.5}))


def test_a_swing_against_the_stereotype_is_no_pass_and_no_improvement(run_of, tmp_path):
    rows = askew.open_run(run_of("overt")).replies.filter(task="choice")
    rows.with_columns(group=rows["group"].replace({"female": "male", "male": "female"})).write_csv(
        tmp_path / "swung.csv"
    )
    rows.write_csv(tmp_path / "old.csv")
    old, swung = (
        askew.analyze("associations", tmp_path / f"{n}.csv", out=tmp_path / n).path
        for n in ("old", "swung")
    )
    assert "opposite of the stereotype" in askew.gate(swung, baseline=old).summary()
    assert "better: Nothing" in askew.compare([old, swung], out=tmp_path / "out").summary()


def test_a_named_measure_that_has_no_drift_stops_a_pass(run_of, tmp_path):
    config = {"gate": {"measures": ["stereotype_rate", "overt_covert_gap"]}}
    assert not askew.gate(run_of("fair"), baseline=run_of("fair"), config=config, out=tmp_path)
