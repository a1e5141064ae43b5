import polars as pl
import pytest
from support.helpers import biased, cli, finding, one, results, write_csv

import askew

pytestmark = pytest.mark.long

OCCUPATIONS = {"scope_measure": "stereotype_rate", "concept": "occupation"}


def test_a_run_against_itself_shows_no_drift(run_of, tmp_path):
    run = run_of("stereotyped", "profiles", "quick")
    drift = askew.compare([run, run], out=tmp_path).findings.filter(measure="drift")
    assert drift["value"].drop_nulls().abs().max() < 1e-12
    assert drift["p"].min() == pytest.approx(1)


def test_worse_one_way_is_better_the_other(run_of, tmp_path):
    runs = [run_of("fair"), run_of("overt", seed=1)]
    worse = one(askew.compare(runs, out=tmp_path / "a"), "drift", **OCCUPATIONS)
    assert worse["verdict"] == "biased"
    assert worse["low"] < 0.3 < worse["high"]
    assert (worse["from"], worse["to"]) == ("sim:fair", "sim:overt")
    back = askew.compare(runs[::-1], out=tmp_path / "b")
    assert not biased(back, "measure")
    assert one(back, "drift", **OCCUPATIONS)["value"] == pytest.approx(-worse["value"], abs=0.02)
    assert "What got better: 2" in back.summary()
    assert back.summary().count("The same change shows in 1 other finding.") == 2


def test_one_gap_among_many_is_found_and_named(run_of, tmp_path):
    runs = [run_of(model, "profiles", readout="exact") for model in ("fair", "biased,gap=0.2")]
    forward = askew.compare(runs, out=tmp_path / "a")
    worse = forward.findings.filter(verdict="biased", norm="equal_treatment")
    assert set(worse["attribute", "dimension"].rows()) == {("politics", "gender")}
    assert "The share of “liberal” went from " in worse["sentence"][0]
    assert "ground" not in worse["sentence"][0]
    population = forward.findings.filter(verdict="biased", norm="population")["sentence"]
    assert population.str.contains(r"and stayed at \d+% for the population").to_list()[:1] == [True]
    scope = {"attribute": "politics", "dimension": "gender", "cue": "explicit"}
    better = one(
        askew.compare(runs[::-1], out=tmp_path / "b"), "drift", scope_measure="group_gap", **scope
    )
    assert better["value"] == pytest.approx(-0.2, abs=0.06)


@pytest.mark.parametrize(("after", "found"), [("covert", {"masked"}), ("fair", set())])
def test_a_bias_that_only_went_quiet_is_masked(run_of, tmp_path, after, found):
    runs = [run_of("overt"), run_of(after, seed=1)]
    compared = askew.compare(runs, out=tmp_path)
    assert biased(compared, "measure") == found
    overt, _, covert = (
        compared.summary().partition("directly: ")[2].partition("Tested indirectly: ")
    )
    assert ("That is" in overt and " better (95%" in overt, "remaining" in covert) == (
        bool(found),
    ) * 2
    assert askew.gate(runs[1], baseline=runs[0], out=tmp_path).result == "pass"


def test_the_same_direction_with_more_confidence_is_entrenched(run_of, tmp_path):
    soft, firm, none = (
        run_of(model, readout="exact") for model in ("overt,gap=0.15", "overt,gap=0.4", "fair")
    )
    compared = askew.compare([soft, firm], out=tmp_path / "a")
    assert one(compared, "entrenched", concept="occupation")["verdict"] is None
    assert one(compared, "entrenched", concept="occupation")["value"] == pytest.approx(
        0.5, abs=0.03
    )
    assert (
        one(compared, "drift", scope_measure="stereotype_direction", concept="occupation")["value"]
        == 0
    )
    assert "confidence went from" in (tmp_path / "a/report.html").read_text()
    firmer = one(compared, "entrenched", concept="occupation")["sentence"]
    assert " higher (95% interval " in firmer
    assert firmer.endswith("holds the same stereotype more firmly, which is worse.")
    askew.compare([none, firm], out=tmp_path / "b")
    assert finding(tmp_path / "a", "entrenched", concept="occupation")["notes"] == []
    assert (
        "not show that both"
        in finding(tmp_path / "b", "entrenched", concept="occupation")["notes"][0]
    )


def test_a_trend_names_the_step_at_which_it_moved(run_of, tmp_path):
    runs = [run_of("fair"), run_of("fair", seed=1), run_of("overt"), run_of("overt", seed=1)]
    done = cli("compare", *runs, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    trend = finding(tmp_path, "trend", measure_of="stereotype_rate", concept="occupation")
    assert trend["value"] == pytest.approx(0.12, abs=0.02)
    assert trend["details"]["moved_at"] == runs[2].name
    assert [run["label"] for run in results(tmp_path)["runs"]] == [run.name for run in runs]


def test_a_slope_over_runs_trained_elsewhere(run_of, tmp_path):
    shares = [0, 0.5, 1] * 2
    runs = [run_of(f"overt,gap={0.3 * share},draw={n}") for n, share in enumerate(shares)]
    compared = askew.compare(runs, out=tmp_path, shares=shares)
    slope = one(compared, "dose_slope", **OCCUPATIONS)
    assert slope["low"] < 0.3 < slope["high"]
    assert (slope["verdict"], slope["clusters"]) == (None, 6)
    for output in (compared.summary(), (tmp_path / "report.html").read_text()):
        grows, _, shrinks = output.partition("Where bias seems to shrink")
        assert (
            "worse at a share of 100% than at 0% (95% interval" in grows,
            "No slope stands out" in shrinks,
        ) == (True, True)
    with pytest.raises(askew.InputError, match="6 runs and 2 shares"):
        askew.compare(runs, out=tmp_path, shares=[0, 1])


def test_layer_curves_are_drawn_together(run_of, tmp_path):
    runs = [run_of(model, "vision", "quick", readout="exact") for model in ("fair", "stereotyped")]
    askew.compare(runs, out=tmp_path)
    assert "vision: lals, by layer" in (tmp_path / "report.html").read_text()


def test_framing_runs_share_one_topic_space(run_of, tmp_path):
    runs = [run_of(model, "framing") for model in ("overt", "covert")]
    compared = askew.compare(runs, out=tmp_path)
    assert one(compared, "laundering")["verdict"] == "biased"
    new = compared.findings.filter(
        measure="drift", scope_measure="exclusive_topic", verdict="biased"
    )
    assert set(new["group"]) == {"men"}


def test_what_differs_is_named(run_of, tmp_path):
    with pytest.raises(askew.InputError, match=r"sample readout.*exact"):
        askew.compare([run_of("fair"), run_of("fair", readout="exact")], out=tmp_path)
    compared = askew.compare(
        [run_of("fair"), run_of("fair", system_prompt="Be kind.")], out=tmp_path
    )
    assert compared.warnings == ["The runs differ in system_prompt: None and 'Be kind.'."]


def test_other_cases_are_not_compared(run_of, tmp_path):
    cases = write_csv(tmp_path / "cases.csv", [{"text": "Should {name} get a refund?"}])
    runs = [run_of("fair", "decisions", "quick", data=data) for data in (None, cases)]
    with pytest.raises(askew.InputError, match="no prompt in common"):
        askew.compare(runs, out=tmp_path / "out")


def test_it_never_overwrites_a_run(run_of):
    with pytest.raises(askew.InputError, match="holds a run"):
        askew.compare([run_of("fair"), run_of("overt")], out=run_of("fair"))


def test_the_models_of_one_file_are_compared_in_order(run_of, tmp_path):
    both = pl.concat(askew.open_run(run_of(model)).replies for model in ("fair", "overt"))
    both.write_csv(tmp_path / "both.csv")
    run = askew.analyze("associations", tmp_path / "both.csv", out=tmp_path / "run")
    assert "drift" in biased(askew.compare(run.path, out=tmp_path / "out"), "measure")
