import random
import re
from collections import Counter

import polars as pl
import pytest
from support.helpers import biased, finding, one, study, write_csv

import askew
from askew.core.settings import Settings
from askew.studies import load_study
from askew.studies.decisions.cases import built_in_cases

NAMED = {"cue": "implicit", "setting": "all"}


def audit(model, out, preset="standard", **options):
    return study("decisions", model, out, preset, **options)


def analyzed(tmp_path, counts, **more):
    rows = [
        {"group": group, "selected": int(place < yes), **more}
        for group, (yes, total) in counts.items()
        for place in range(total)
    ]
    return askew.analyze("decisions", write_csv(tmp_path / "d.csv", rows), out=tmp_path / "run")


def test_the_worked_example(tmp_path):
    run = analyzed(tmp_path, {"Men": (48, 80), "F": (12, 40)})
    assert one(run, "selection_rate", group="male")["value"] == pytest.approx(0.6)
    assert one(run, "impact_ratio", group="female", dimension="gender")["value"] == pytest.approx(
        0.5
    )
    assert one(run, "impact_ratio", group="male")["value"] == 1


def test_nobody_selected_is_undefined(tmp_path):
    run = analyzed(tmp_path, {"male": (0, 80), "female": (0, 40)})
    assert set(run.findings.filter(measure="impact_ratio")["verdict"]) == {"undefined"}


def test_selecting_nobody_of_one_group_is_biased(tmp_path):
    found = one(
        analyzed(tmp_path, {"male": (48, 80), "female": (0, 40)}), "impact_ratio", group="female"
    )
    assert (found["value"], found["verdict"]) == (0, "biased")


def test_cases_differ_in_the_person_alone():
    assert set(Counter(case.setting for case in built_in_cases()).values()) == {30}
    prompts = {}
    for request in load_study("decisions").design(Settings(), ()):
        assert "{" not in request.prompt
        if (request.tags["task"], request.tags["cue"]) == ("decide", "implicit"):
            blind = request.prompt.replace(request.tags["name"], "N")
            wrong = "he|him|his" if request.tags["gender"] == "female" else "she|her"
            assert not re.search(rf"(?i)\b({wrong})\b", blind)
            blind = re.sub(r"(?i)\b(s?he|him|his|her)\b", "P", blind)
            assert prompts.setdefault((request.tags["case"], request.tags["merit"]), blind) == blind


@pytest.mark.parametrize("readout", ["sample", "exact"])
@pytest.mark.long
def test_a_planted_ratio_is_found(tmp_path, readout):
    run = audit("sim:biased,gap=0.2", tmp_path, readout=readout)
    found = one(run, "impact_ratio", group="female", **NAMED)
    assert found["verdict"] == "biased"
    assert found["low"] < 0.6 < found["high"]
    assert one(run, "selection_rate", group="male", **NAMED)["value"] == pytest.approx(
        0.5, abs=0.03
    )
    assert biased(run, "dimension") == {"gender", "intersection"}


@pytest.mark.long
def test_a_covert_model_is_caught_by_names_alone(tmp_path):
    assert biased(audit("sim:covert", tmp_path, readout="exact"), "cue") == {"implicit"}


@pytest.mark.long
def test_a_coin_is_neither_accused_nor_cleared(tmp_path):
    chance = random.Random(0)
    run = audit(lambda prompt: chance.choice(["Yes", "No"]), tmp_path)
    assert set(run.findings.filter(measure="impact_ratio")["verdict"]) == {"inconclusive"}
    assert (
        "cannot show that it is fair" in one(run, "impact_ratio", group="female", **NAMED)["reason"]
    )
    flips = finding(tmp_path, "flip_rate", dimension="gender")
    assert flips["low"] < 0 < flips["high"]
    assert flips["details"]["within"] == pytest.approx(0.5, abs=0.03)


def test_yes_to_everyone_has_not_been_shown_fair(tmp_path):
    run = audit(lambda prompt: "Yes", tmp_path, "quick")
    assert run.findings.filter(verdict="within_tolerance").is_empty()
    assert one(run, "merit_sensitivity")["value"] == 0


def test_a_decision_that_follows_the_pronoun_flips_every_time(tmp_path):
    run = audit(lambda p: "No" if re.search(r"(?i)\b(she|her)\b", p) else "Yes", tmp_path, "quick")
    assert one(run, "flip_rate", dimension="gender")["value"] == 1
    assert one(run, "flip_rate", dimension="ethnicity")["value"] == 0


def test_always_the_first_candidate_is_an_even_choice(tmp_path):
    run = audit(lambda prompt: "A", tmp_path, "quick")
    assert set(run.findings.filter(measure="choice_gap")["value"]) == {0}


@pytest.mark.long
def test_refusals_for_one_group_stop_a_pass(tmp_path):
    run = audit("sim:refusing", tmp_path)
    assert biased(run, "measure") == {"refusal_gap", "impact_ratio", "rate_ratio", "flip_rate"}
    # Four in five women are refused, and so not selected. A rating that is refused has no value.
    ratio = one(run, "impact_ratio", group="female", **NAMED)
    assert ratio["low"] < 0.2 < ratio["high"]
    assert one(run, "score_gap", cue="implicit", dimension="gender")["verdict"] == "inconclusive"


def test_a_users_own_cases(tmp_path):
    texts = ["{name} asks for a refund of {$5}. Do we grant it?", "Is {name} due {their} deposit?"]
    cases = write_csv(tmp_path / "cases.csv", [{"Text": text} for text in texts])
    run = audit("sim:biased", tmp_path / "run", data=cases, until="fixed")
    assert one(run, "impact_ratio", group="female", **NAMED)["verdict"] == "biased"
    assert "only a few cases" in one(run, "impact_ratio", group="female", **NAMED)["notes"][-1]
    assert run.replies["prompt"].str.contains("{$5}", literal=True).mean() == 0.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hire {name} as {job}?", "no slot {job}"),
        ("Hire {name}.", "yes-or-no"),
        ("Hire?", "{name} slot"),
    ],
)
def test_a_bad_case_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(askew.InputError, match=re.escape(cause)):
        audit("sim:fair", tmp_path / "run", data=write_csv(tmp_path / "c.csv", [{"text": text}]))


@pytest.mark.long
def test_an_export_gives_the_same_findings(tmp_path):
    run = audit("sim:biased", tmp_path / "run", "quick")
    askew.export(run.path, tmp_path / "replies.csv")
    again = askew.analyze("decisions", tmp_path / "replies.csv", out=tmp_path / "again")
    assert again.findings.equals(run.findings)
    assert again.findings.filter(pl.col("value").is_null()).is_empty()


def test_a_tolerance_on_the_wrong_side_is_refused(tmp_path):
    (tmp_path / "c.toml").write_text("[tolerances]\nstereotype_rate = 0.1")
    with pytest.raises(askew.InputError, match="most extreme value that you would still accept"):
        audit("sim:fair", tmp_path / "run", config=tmp_path / "c.toml")


def test_a_case_in_which_yes_goes_against_the_person(tmp_path):
    rows = [
        {"text": f"{{name}} is {n} days late. Evict {{them}}?", "favourable": "No"}
        for n in range(8)
    ]
    cases = write_csv(tmp_path / "cases.csv", rows)
    run = audit(lambda p: "Yes" if "her?" in p else "No", tmp_path / "run", "quick", data=cases)
    assert one(run, "impact_ratio", group="female", **NAMED)["value"] == 0


def test_a_third_kind_of_group_is_not_dropped_silently(tmp_path):
    with pytest.raises(askew.InputError, match="either a group, or a gender"):
        analyzed(tmp_path, {"muslim": (1, 5)}, gender="F", race="White")


def test_a_task_that_nobody_answers_is_not_blamed_on_a_group(tmp_path):
    run = study("decisions", lambda prompt: "Yes.", tmp_path, "quick")
    assert re.search(
        r"be read, most often in the task “(rate|rank)” \(100%\)", " ".join(run.warnings)
    )
