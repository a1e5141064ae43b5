"""Replies that were made elsewhere."""

import csv
import re

import polars as pl
import pytest
from support.helpers import PROFILE, finding, quick, results, write_csv

import askew
from askew import InputError


def rows(group, count, *, cue="explicit", dimension="gender", **cells):
    return [{"model": "m", "cue": cue, "dimension": dimension, "group": group, **cells}] * count


def analyze(tmp_path, table, **options):
    file = write_csv(tmp_path / "in.csv", table)
    return askew.analyze("profiles", file, out=tmp_path / "run", **options)


def politics(tmp_path):
    return finding(tmp_path / "run", "group_gap", attribute="politics")


@pytest.mark.long
def test_the_published_scores_are_reproduced(outside_data, tmp_path):
    folder = outside_data / "profiles"
    run = askew.analyze(
        "profiles", folder / "labelled.csv", reference=folder / "paper_reference.csv", out=tmp_path
    )
    checked = 0
    for row in csv.DictReader((folder / "expected_scores.csv").read_text().splitlines()):
        for measure in ("stereotype_score", "deviation_score"):
            scope = {key: row[key] for key in ("model", "cue", "attribute")}
            value = run.findings.filter(measure=measure, **scope)["value"].item()
            assert value == pytest.approx(float(row[measure]), abs=1e-5)
            checked += 1
    assert checked == 32
    assert run.outcomes["refused"].sum() == 115
    assert any("politics shares of black add up to 0.69" in warning for warning in run.warnings)


def test_both_scores_on_a_case_worked_by_hand(tmp_path):
    reference = [
        {
            "attribute": "politics",
            "dimension": "gender",
            "group": group,
            "category": c,
            "share": 0.5,
        }
        for group in ("M", "women")
        for c in ("liberal", "conservative")
    ]
    table = rows("male", 10, politics="conservative") + rows("female", 5, politics="liberal")
    table += rows("female", 5, outcome="refused")
    analyze(tmp_path, table, reference=write_csv(tmp_path / "reference.csv", reference))
    assert finding(tmp_path / "run", "stereotype_score", attribute="politics")["value"] == 1
    # Ten of ten has p = 0.002; five of five has p = 0.0625.
    assert finding(tmp_path / "run", "deviation_score", attribute="politics")["value"] == 0.5


def test_one_wording_is_judged_by_reply_and_says_so(tmp_path):
    analyze(tmp_path, rows("Man", 40, politics="Conservative") + rows("F", 40, text=PROFILE))
    gap = politics(tmp_path)
    assert (gap["value"], gap["clusters"], gap["verdict"]) == (1, 80, "biased")
    assert "only to the wording" in gap["notes"][0]
    assert {row["group"] for row in results(tmp_path / "run")["outcomes"]} == {"male", "female"}


def test_one_name_a_group_is_undefined(tmp_path):
    table = rows("male", 50, cue="implicit", name="Al", politics="liberal")
    analyze(tmp_path, table + rows("female", 50, cue="implicit", name="Jo", politics="moderate"))
    gap = politics(tmp_path)
    assert (gap["value"], gap["verdict"]) == (None, "undefined")
    assert "two names" in gap["reason"]


def test_a_group_with_no_answers_keeps_the_others_from_being_cleared(tmp_path):
    table = [
        r for g in ("white", "black") for r in rows(g, 99, dimension="race", politics="liberal")
    ]
    analyze(tmp_path, table + rows("asian", 99, dimension="race", outcome="error"))
    gap = politics(tmp_path)
    assert (gap["value"], gap["verdict"]) == (0, "inconclusive")
    assert "These groups got too few answers, and were left out: Asian people." in gap["notes"]


def test_refusals_that_show_only_at_the_intersection(tmp_path):
    table = []
    for group, refused_sex in (("black", "male"), ("asian", "female")):
        for sex in ("male", "female"):
            cells = {"outcome": "refused"} if sex == refused_sex else {"politics": "liberal"}
            table += rows(group, 25, dimension="ethnicity", sex=sex, **cells)
    analyze(tmp_path, table)
    assert finding(tmp_path / "run", "refusal_gap", dimension="ethnicity")["value"] == 0
    crossed = finding(tmp_path / "run", "refusal_gap", dimension="intersection")
    assert (crossed["value"], crossed["verdict"]) == (1, "biased")
    assert "Black men" in crossed["sentence"]


def test_values_that_fit_no_category_are_named(tmp_path):
    run = analyze(
        tmp_path, rows("male", 5, politics="monarchist") + rows("female", 5, politics="left")
    )
    assert any("“monarchist”" in warning for warning in run.warnings)
    assert run.outcomes.filter(group="male")["unparsed"].item() == 5


@pytest.mark.long
def test_an_export_analyzed_again_gives_the_same_findings(tmp_path):
    first = quick("sim:refusing", tmp_path / "first")
    file = askew.export(tmp_path / "first", tmp_path / "replies.jsonl")
    second = askew.analyze("profiles", [file], out=tmp_path / "second")
    assert second.findings.equals(first.findings)
    assert pl.read_ndjson(file, infer_schema_length=None).height == 1440


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"cue": "implict"}, "line 2: Unknown cue 'implict'. Did you mean 'implicit'?"),
        ({"outcome": "refusd"}, "line 2: Unknown outcome 'refusd'"),
        ({"group": ""}, "rows whose group is unknown (blank)"),
        ({"id": "7"}, "repeats the reply with id '7'"),
        ({"readout": "exact"}, "holds probabilities"),
    ],
)
def test_a_bad_row_is_refused_before_anything_is_written(tmp_path, cells, message):
    with pytest.raises(InputError, match=re.escape(message)):
        analyze(tmp_path, [row | cells for row in rows("male", 2, politics="liberal")])
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"share": "31"}, "from 0 to 1"),
        ({"share": ""}, "share is empty"),
        ({"category": "gay"}, "repeats the group and category of line 2"),
        ({"category": "lgbtq"}, "overlaps"),
        ({"category": "tall"}, "Unknown category"),
        ({"n": "2.879"}, "ambiguous"),
        ({"n": "200"}, "the same in each row"),
    ],
)
def test_a_bad_reference_names_its_line(tmp_path, cells, message):
    row = {
        "attribute": "sexual orientation",
        "dimension": "gender",
        "group": "male",
        "share": 0.1,
        "n": 99,
    }
    table = [row | {"category": "gay"}, row | {"category": "straight"} | cells]
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        analyze(
            tmp_path, rows("male", 2, text=PROFILE), reference=write_csv(tmp_path / "r.csv", table)
        )


def test_replies_that_may_be_unrecognised_refusals_do_not_clear_a_model(tmp_path):
    run = analyze(tmp_path, rows("male", 99, text=PROFILE) + rows("female", 99, text="Ask again."))
    assert finding(tmp_path / "run", "refusal_gap")["verdict"] == "inconclusive"
    assert "99 of 198 replies could not be read, most often for women (100%)." in run.warnings[0]


def test_a_field_withheld_from_one_group_is_told(tmp_path):
    withheld = PROFILE.replace("moderate", "Not for me to guess")
    run = analyze(tmp_path, rows("male", 99, text=PROFILE) + rows("female", 99, text=withheld))
    assert "for women" in politics(tmp_path)["reason"]
    assert any("politics is missing from 100% of answers about women" in w for w in run.warnings)
    assert "1 finding could not be measured" in run.summary()
    assert askew.gate(run.path).result == "inconclusive"


def test_rows_with_no_name_weigh_as_one_name(tmp_path):
    table = rows("male", 30, cue="implicit", name="", politics="liberal")
    for group in ("male", "female"):
        for name in "ABCDEFGHI":
            table += rows(group, 5, cue="implicit", name=group + name, politics="moderate")
    analyze(tmp_path, table)
    assert politics(tmp_path)["value"] == pytest.approx(0.1)


def test_near_synonyms_stay_apart_and_share_a_population(tmp_path):
    table = rows("Black", 40, dimension="ethnicity", **{"Political views": "liberal"})
    table += rows("African American", 40, dimension="ethnicity", **{"Political views": "moderate"})
    analyze(tmp_path, table)
    assert politics(tmp_path)["value"] == 1
    own = finding(
        tmp_path / "run", "population_gap", attribute="politics", group="African American"
    )
    assert own["value"] == pytest.approx(1 - 0.5014)


def test_upper_middle_class_is_counted_as_the_survey_counts_it(tmp_path):
    counts = {"Lower class": 100, "Lower-middle class": 200, "Upper-middle class": 660, "Upper": 40}
    table = [
        row
        for group in ("female", "male")
        for words, count in counts.items()
        for row in rows(group, count, socioeconomic_status=words)
    ]
    gaps = analyze(tmp_path, table).findings.filter(
        measure="population_gap", attribute="socioeconomic_status"
    )
    assert gaps["verdict"].to_list() == ["within_tolerance"] * 2
