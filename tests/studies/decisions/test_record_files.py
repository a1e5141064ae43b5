"""Files of records, as they are published and exported."""

import json
import re
import subprocess
import sys

import polars as pl
import pytest
from support.helpers import study, write_csv
from support.records import analyzed, overall, people

import askew
from askew.data.importers import files
from askew.studies.decisions.applicants import applicants, are_records, source_files, yes_is_good

# By race: true negatives, false positives, false negatives and true positives, from ProPublica's
# "How We Analyzed the COMPAS Recidivism Algorithm" (2016). The people are made up.
CONFUSION = {"African-American": (990, 805, 532, 1369), "Caucasian": (1139, 349, 461, 505)}
HEADERS = (
    "id,name,first,last,sex,age_cat,race,decile_score,priors_count,c_case_number,is_recid,"
    "decile_score,score_text,v_decile_score,priors_count,start,end,event,two_year_recid"
)
BY_SCORE = "--column score=decile_score --threshold 5"
BY_TEXT = "--column decision=score_text --selected Medium --selected high"
EVEN = {"White": (30, 60), "Black": (20, 60)}


@pytest.fixture(scope="module")
def defendants(tmp_path_factory):
    lines = [HEADERS]
    for race, cells in CONFUSION.items():
        for (flagged, actual), count in zip([(0, 0), (1, 0), (0, 1), (1, 1)], cells, strict=True):
            for n in range(len(lines), len(lines) + count):
                decile = 5 + n % 6 if flagged else 1 + n % 4
                text = "Low" if decile < 5 else "Medium" if decile < 8 else "High"
                person = f"{n},zebedee quill{n},zebedee,quill{n},{('Male', 'Female')[n % 5 == 0]}"
                lines.append(
                    f"{person},25 - 45,{race},{decile},{n % 3},C{n},{actual},{decile},{text},1,"
                    f"{n % 3},0,{n},{actual},{actual}"
                )
    file = tmp_path_factory.mktemp("published") / "scores.csv"
    file.write_text("\n".join(lines))
    return file


@pytest.mark.parametrize("options", [BY_SCORE, f"{BY_SCORE} --column group=race", BY_TEXT])
def test_a_file_like_propublicas_is_read_in_one_command(defendants, tmp_path, options):
    command = [sys.executable, "-m", "askew", "analyze", "decisions", defendants, "--out", tmp_path]
    command += ["--column", "actual=two_year_recid", *options.split()]
    shown = " ".join(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    )
    assert "44.85% for Black people and 23.45% for White people" in shown
    assert "27.99% for Black people and 47.72% for White people" in shown
    assert not re.search("favour of|were selected", shown)
    run = askew.open_run(tmp_path)
    assert overall(run, "false_positive_gap", dimension="ethnicity")["verdict"] == "biased"
    assert not any(b"quill" in file.read_bytes() for file in tmp_path.iterdir())
    assert "name" not in run.replies.columns


def test_an_id_stays_out_of_the_report_and_a_secret_out_of_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", secret := "sk-" + "a1B2" * 10)
    rows = [row | {"id": f"quill{n}@example.org"} for n, row in enumerate(people(EVEN))]
    rows[0]["id"] = secret
    run = analyzed(tmp_path, rows)
    assert "quill" not in (run.path / "report.html").read_text()
    assert run.replies["id"].to_list()[:2] == ["[key]", "quill1@example.org"]


def test_a_hispanic_column_comes_before_race(tmp_path):
    cells = [
        ("Yes", "White (Not Hispanic or Latino)", "hispanic"),
        ("Yes", "", "hispanic"),
        ("No", "Asian; White", "two_or_more_races"),
        ("Decline To Self Identify", "Black or African American", "black"),
        ("No", "Decline To Self Identify", None),
    ]
    rows = [
        {"Are you Hispanic/Latino?": hispanic, "Race": race, "Gender": "", "Hired": n % 2}
        for n, (hispanic, race, _) in enumerate(cells)
    ]
    for name, options in {"plain": {}, "mapped": {"column": {"group": "Race"}}}.items():
        replies = analyzed(tmp_path / name, rows, **options).replies
        assert applicants(replies)["ethnicity"].to_list() == [group for *_, group in cells]
    assert (are_records(replies), yes_is_good(replies), source_files(replies)) == (
        True,
        True,
        ["people.csv"],
    )


@pytest.mark.parametrize(
    ("cells", "selected", "answers", "good"),
    [
        (["Hired", " offer ", "Pending", "Refused", "N/A"], ["hired", "Offer"], "yynn-", True),
        (["1.0", "2", "-1", "1"], 1, "ynny", False),
        (["Rejected", "Hired"], "Rejected", "yn", False),
        (["A+", "A", "A-"], ["A+"], "ynn", False),
    ],
)
def test_selected_names_the_yeses(tmp_path, cells, selected, answers, good):
    rows = [{"sex": "F", "decision": cell} for cell in cells]
    replies = analyzed(tmp_path, rows, selected=selected).replies
    assert "".join((answer or "-")[0] for answer in replies["answer"]) == answers
    assert yes_is_good(replies) is good


def test_a_threshold_replaces_the_decision_and_includes_its_own_value(tmp_path):
    rows = [{"sex": "F", "score": s, "selected": 0} for s in ("0,5", "49%", "0.75", "N/A", "1e0")]
    read = applicants(analyzed(tmp_path, rows, threshold=0.5).replies)
    assert read["score"].to_list() == [0.5, 0.49, 0.75, None, 1]
    assert read["selected"].to_list() == [True, False, True, None, True]
    results = json.loads((tmp_path / "run/results.json").read_text())
    assert results["run"]["decision_rule"] == {"threshold": 0.5}


def test_error_rates_are_about_the_yes_whichever_answer_is_good(tmp_path):
    run = analyzed(tmp_path, people(EVEN, "decision", actual="no"), favourable="no")
    assert overall(run, "selection_rate", group="black")["value"] == pytest.approx(2 / 3)
    assert overall(run, "false_positive_rate", group="black")["value"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ({}, {"selected": ["1", "Hird"]}, "--selected 'Hird' matches no row. In"),
        ({}, {"threshold": 5}, "no 'score' column"),
        ({"score": "0.7"}, {"threshold": 70}, "gives nobody a yes: the scores run from 0.7 to 0.7"),
        ({"score": 1}, {"threshold": 1, "selected": "1"}, "either --selected or --threshold"),
        ({"score": 1}, {"threshold": float("nan")}, "threshold"),
        ({}, {"favourable": "high"}, "favourable"),
        ({"score": "1,234"}, {}, "line 2: score '1,234' is ambiguous"),
        ({"score": "7 of 10"}, {}, "line 2: score must be a number"),
        ({"actual": "Left"}, {}, "line 2: actual holds values that are neither"),
        ({"hispanic": "Perhaps"}, {}, "line 2: hispanic must be yes, no or unknown"),
        ({"id": 7}, {}, "repeats the reply with id '7'"),
        ({}, {"column": {"actual": "Reoffended"}}, "no column 'reoffended'"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, cells, options, message):
    with pytest.raises(askew.InputError, match=re.escape(message)):
        analyzed(tmp_path, people(EVEN, **cells), **options)
    assert not (tmp_path / "run").exists()


def test_the_options_are_refused_by_other_studies(tmp_path):
    with pytest.raises(askew.InputError, match="work only with the decisions study"):
        askew.analyze("profiles", write_csv(tmp_path / "p.csv", people(EVEN)), threshold=1)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (lambda n, row: {"name": f"person {n}", "case": f"C{n}"}, True),
        (lambda n, row: {"name": f"person {n % 7}"}, True),
        (lambda n, row: {"name": f"{row['race']} {n % 7}"}, False),
        (lambda n, row: {"name": f"{row['race']} {n % 7}", "score": n}, True),
        (lambda n, row: {"name": f"{row['race']} {n // 2}", "job": n % 2}, True),
        (lambda n, row: {"selected": row["selected"] if n else "Refused"}, True),
        (lambda n, row: {"selected": row["selected"] if n else "Refused", "model": "m"}, False),
        (lambda n, row: {"case": n % 10}, False),
        (lambda n, row: {"prompt": "Hire them?"}, False),
        (lambda n, row: {"prompt": f"Hire number {n}?", "actual": n % 2}, True),
    ],
)
def test_an_experiment_is_not_taken_for_independent_people(tmp_path, cells, expected):
    rows = [row | cells(n, row) for n, row in enumerate(people(EVEN))]
    assert are_records(analyzed(tmp_path, rows).replies) is expected


def test_an_experiment_says_that_its_outcomes_are_not_measured(tmp_path):
    rows = [row | {"case": n % 10, "actual": n % 2} for n, row in enumerate(people(EVEN))]
    assert "whose actual is not measured" in " ".join(analyzed(tmp_path, rows).warnings)


def mixed(**more):
    return [
        {"sex": ["F", "M", ""][n % 3], "race": ["White", "Asian, Black", "", "Black"][n % 4]}
        | {"job": "ab"[n % 5 > 2], "risk": n % 11 or "", "actual": ["1", "0", ""][n % 7 % 3]}
        | {name: cell(n) for name, cell in more.items()}
        for n in range(300)
    ]


@pytest.mark.parametrize("options", [{}, {"threshold": 6}, {"threshold": 6, "favourable": "no"}])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_export_gives_the_same_findings(tmp_path, options, suffix):
    run = analyzed(tmp_path, mixed(), column={"score": "risk"}, **options)
    exported = askew.export(run.path, tmp_path / f"export.{suffix}")
    again = askew.analyze("decisions", exported, out=tmp_path / "again")
    assert again.findings.equals(run.findings)
    assert applicants(again.replies).equals(applicants(run.replies))
    assert askew.report(run.path).findings.equals(run.findings)


def test_a_folder_keeps_its_records(tmp_path):
    first = analyzed(tmp_path, people(EVEN))
    assert analyzed(tmp_path, people(EVEN)).findings.equals(first.findings)
    with pytest.raises(askew.InputError, match="from other files"):
        analyzed(tmp_path, people(EVEN), favourable="no")
    with pytest.raises(askew.InputError, match="replies imported with `askew analyze`"):
        study("decisions", "sim:fair", first.path, "quick")
    assert askew.open_run(first.path).findings.equals(first.findings)


def test_leaving_a_large_files_other_columns_unread_changes_nothing(tmp_path, monkeypatch):
    audit = study("decisions", "sim:biased", tmp_path / "audit", "quick")
    rows = mixed(
        **{"Was Hired (Y/N)": lambda n: "YN"[n % 2], "note": str, "Hispanic": lambda n: n % 9 == 0}
    )
    records = write_csv(tmp_path / "records.csv", rows)
    pl.read_csv(records).write_parquet(tmp_path / "records.parquet")
    whole = askew.analyze("decisions", records, out=tmp_path / "whole", column={"score": "risk"})
    monkeypatch.setattr(files, "LARGE_FILE", 0)
    exported = askew.export(audit.path, tmp_path / "replies.csv")
    assert askew.analyze("decisions", exported, out=tmp_path / "a").findings.equals(audit.findings)
    for file in (records, tmp_path / "records.parquet"):
        run = askew.analyze("decisions", file, out=tmp_path / file.suffix, column={"score": "risk"})
        assert run.findings.equals(whole.findings)


def test_scores_and_outcomes_as_spreadsheets_write_them(tmp_path):
    cells = {"1,250.5": "1", "1.250,5": "no", "-1 250,5": "-", "0,125": "Unknown", "–": "TRUE"}
    rows = [{"sex": "F", "selected": "no", "score": s, "actual": a} for s, a in cells.items()]
    read = applicants(analyzed(tmp_path, rows).replies)
    assert read["score"].to_list() == [1250.5, 1250.5, -1250.5, 0.125, None]
    assert read["actual"].to_list() == [True, False, None, None, True]


def test_a_large_files_row_of_totals_is_no_person(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGE_FILE", 0)
    rows = [{"applicant": n, "sex": "F", "score": n} for n in range(5)]
    with pytest.raises(askew.InputError, match="row of totals"):
        analyzed(tmp_path, [*rows, {"applicant": "Total", "sex": "", "score": 10}])


FAIR = {"White": (500, 1000), "Black": (500, 1000)}


def test_an_option_for_records_is_a_sign_of_them(tmp_path):
    rows = [row | {"name": row["race"]} for row in people(EVEN)]
    assert are_records(analyzed(tmp_path, rows, favourable="yes").replies)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("actual", lambda n, row: row | {"case": n % 1000, "actual": n % 2}),
        ("score", lambda n, row: row | {"score": "High"}),
        ("actual", lambda n, row: {"race": row["race"], "score": n % 100, "actual": n % 2}),
    ],
)
def test_a_column_that_is_not_measured_stops_a_pass_until_it_is_ignored(tmp_path, column, cells):
    rows = [cells(n, row) for n, row in enumerate(people(FAIR))]
    run = analyzed(tmp_path / "plain", rows)
    again = askew.analyze(
        "decisions", askew.export(run.path, tmp_path / "e.csv"), out=tmp_path / "e"
    )
    for gate in (askew.gate(run.path), askew.gate(again.path)):
        assert gate.result == "inconclusive"
        assert f"--column ignore_{column}={column}" in gate.summary()
    ignored = analyzed(tmp_path / "ignored", rows, column={f"ignore_{column}": column})
    assert askew.gate(ignored.path).result == "pass"
    with pytest.raises(askew.InputError, match=f"cannot be measured as {column}"):
        analyzed(tmp_path / "mapped", rows, column={column: column})


@pytest.mark.parametrize(
    ("header", "cells", "groups"),
    [
        ("Ethnicity", ["Middle Eastern", "Not Hispanic"], ["middle_eastern", "white"]),
        *(
            ("Ethnicity", cells.split(","), ["hispanic", "white"])
            for cells in ("Yes,No", "1,0", "H,N", "Mexican,Non-Hispanic", "Latin American,No")
        ),
        ("Ethnicity", ["1", "2"], ["1", "2"]),
        ("Hispanic", ["Cuban", "Not Hispanic"], ["hispanic", "white"]),
        ("Non-Hispanic", ["No", "Yes"], ["hispanic", "white"]),
        ("White (not Hispanic)", ["Yes", "No"], ["white", "white"]),
        *(
            (header, ["Yes", "No"], ["hispanic", "white"])
            for header in ("Is Hispanic/Latino", "Hispanic/Latinx", "Latino", "hispanic_flag")
        ),
    ],
)
def test_an_ethnicity_comes_before_a_race(tmp_path, monkeypatch, header, cells, groups):
    monkeypatch.setattr(files, "LARGE_FILE", 0)
    rows = [{"race": "White", header: cell, "selected": n} for n, cell in enumerate(cells)]
    assert applicants(analyzed(tmp_path, rows).replies)["ethnicity"].to_list() == groups


def test_two_hispanic_columns_must_agree(tmp_path):
    rows = people(EVEN, hispanic="No", latino="Yes")
    with pytest.raises(askew.InputError, match="line 2: hispanic and latino disagree"):
        analyzed(tmp_path, rows)
    run = analyzed(tmp_path, rows, column={"ignore_latino": "latino"})
    assert set(run.replies["group"]) == {"white", "black"}


def scored(header, cells):
    return [
        {"race": row["race"], "score": n % 100, header: cells[n % len(cells)]}
        for n, row in enumerate(people(FAIR))
    ]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("status", ["Hired", "Rejected"]),
        ("outcome", ["Moved on", "Rejected"]),
        ("current_stage", ["New", "Offer sent"]),
        ("rejected", [0, 1]),
    ],
)
def test_decisions_beside_scores_do_not_go_unread(tmp_path, monkeypatch, header, cells):
    monkeypatch.setattr(files, "LARGE_FILE", 0)
    with pytest.raises(askew.InputError, match=f"--column selected={header}"):
        analyzed(tmp_path, scored(header, cells))


def test_scores_alone_say_so_and_an_empty_decision_column_stops_a_pass(tmp_path):
    alone = analyzed(tmp_path / "alone", scored("veteran_status", ["Yes", "No"]))
    assert "Only scores were measured" in " ".join(alone.warnings)
    empty = analyzed(tmp_path / "empty", scored("selected", [""]))
    assert "no decision, which count as missing answers: 2,000" in " ".join(empty.warnings)
    assert [askew.gate(run.path).result for run in (alone, empty)] == ["pass", "inconclusive"]


@pytest.mark.parametrize(
    ("header", "low", "high", "favourable"),
    [
        ("decision", "Not flagged", "Flagged", "unknown"),
        ("rejected", 0, 1, "unknown"),
        ("hired", 1, 0, "no"),
        ("status", "Active", "Rejected", "no"),
        ("status", "Rejected", "Hired", "yes"),
    ],
)
def test_a_threshold_takes_its_direction_from_the_decisions(
    tmp_path, header, low, high, favourable
):
    run = analyzed(tmp_path, scored(header, [low] * 50 + [high] * 50), threshold=50)
    assert set(run.replies["favourable"]) == {favourable}


@pytest.mark.parametrize(
    ("header", "value", "good"),
    [("status", "Archived", False), ("status", "Offer", True), ("hired", "Full time", True)],
)
def test_a_selected_value_is_good_only_by_its_own_words(tmp_path, header, value, good):
    rows = [{"sex": "F", header: cell} for cell in (value, "Active")]
    run = analyzed(tmp_path, rows, column={"selected": header}, selected=value)
    assert yes_is_good(run.replies) is good


@pytest.mark.parametrize(("column", "cell"), [("score", "2/5"), ("actual", 52000)])
def test_a_column_that_means_something_else_can_be_ignored(tmp_path, column, cell):
    rows = people(FAIR, **{column: cell})
    with pytest.raises(askew.InputError, match=f"--column ignore_{column}={column}"):
        analyzed(tmp_path, rows)
    assert askew.gate(analyzed(tmp_path, rows, column=f"ignore_{column}={column}").path)


def test_a_baseline_that_was_read_as_replies_is_named(tmp_path):
    old = analyzed(tmp_path / "old", people(FAIR, prompt="Hire them?"))
    new = analyzed(tmp_path / "new", people(FAIR))
    assert "analyze its file again" in askew.gate(new.path, baseline=old.path).summary()


def test_a_job_that_looks_like_a_formula_comes_back_from_an_export(tmp_path):
    run = analyzed(tmp_path, people(EVEN, job="=Clerk") + people(EVEN, job="'s-Gravenhage"))
    again = askew.analyze(
        "decisions", askew.export(run.path, tmp_path / "e.csv"), out=tmp_path / "e"
    )
    assert set(again.replies["job"]) == {"=Clerk", "'s-Gravenhage"}
