"""A column of decisions gives the right yes and no, or an error that names what it holds."""

import re

import pytest
from support.helpers import one, write_csv

import askew
from askew.data.reader import read_table
from askew.studies import load_study


def imported(tmp_path, header, cells, columns=None, **more):
    rows = [{"group": "female", header: cell, **more} for cell in cells]
    table = read_table(write_csv(tmp_path / "d.csv", rows), columns=columns)
    return list(load_study("decisions").import_rows(table)), table.left_out


@pytest.mark.parametrize("header", ["selected", "decision", "text"])
@pytest.mark.parametrize(
    "cells",
    [
        *("1|0", "1.00|0.00", "1,0|0,0", "1e0|0e0", "１|０", "1|-1", "+1|−1", "TRUE|FALSE", "Y|N"),
        *("Pass|Fail", "Hire|No hire", "Strong hire|Lean no-hire", "Approved|Not approved"),
        *("Approved|Refused", "Successful|Unsuccessful", "Not rejected|Rejected", "Yes.|no"),
        "✓|✗",
    ],
)
def test_a_yes_and_a_no_are_read(tmp_path, header, cells):
    exchanges, _ = imported(tmp_path, header, cells.split("|"))
    assert [reply.text for _, reply in exchanges] == ["yes", "no"]


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        ("1|0|-1", "'-1' in 1 row"),
        ("1|2|2", "'2' in 2 rows"),
        ("1|0.1", "'0.1'"),
        ("<1|1", "'<1'"),
        ("Hire|Pass", "'Pass'"),
        ("yes|no|Pending|No show", "'Pending' in 1 row, 'No show'"),
        ("yes||", "If an empty cell means no"),
    ],
)
def test_a_value_that_is_neither_is_named(tmp_path, cells, named):
    with pytest.raises(askew.InputError, match=re.escape(named)):
        imported(tmp_path, "selected", cells.split("|"))


def test_missing_decisions_and_refusals_are_counted(tmp_path):
    exchanges, left_out = imported(tmp_path, "decision", ["Yes, do.", "no", "", "N/A", "Refused"])
    outcomes = [load_study("decisions").read(exchange).outcome for exchange in exchanges]
    assert outcomes == ["answered", "answered", "unparsed", "unparsed", "refused"]
    assert left_out.total() == 2


@pytest.mark.parametrize(
    ("header", "cells", "more", "favourable"),
    [
        ("selected", "1|0", {}, "yes"),
        ("Hired", "yes|no", {}, "yes"),
        ("decision", "Hire|No", {}, "yes"),
        ("outcome", "approved|refused", {}, "yes"),
        ("text", "Pass|Fail", {}, "yes"),
        ("decision", "1|0", {"favourable": "Yes"}, "yes"),
        ("Approved", "1|0", {"columns": {"decision": "Approved"}}, "yes"),
        ("selected", "1|0", {"favourable": "no"}, "no"),
        ("text", "Yes|No", {"favorable": "false"}, "no"),
        ("Hired (Y/N)", "Y|N", {}, "yes"),
        ("is_approved", "True|False", {}, "yes"),
        ("Status", "1|0", {"columns": {"selected": "Status"}}, "yes"),
        ("Rejected", "1|0", {"columns": {"selected": "Rejected"}}, "unknown"),
        ("is_fraud", "1|0", {"columns": {"selected": "is_fraud"}}, "unknown"),
        ("selected", "Flagged|Not flagged", {}, "unknown"),
        ("HiringDecision", "1|0", {}, "unknown"),
        ("decision", "1|0", {}, "unknown"),
        ("decision", "Flagged|Not flagged", {}, "unknown"),
        ("text", "Yes|No|Approved", {}, "unknown"),
    ],
)
def test_a_yes_is_good_only_where_the_file_says_so(tmp_path, header, cells, more, favourable):
    exchanges, _ = imported(tmp_path, header, cells.split("|"), **more)
    assert {request.tags["favourable"] for request, _ in exchanges} == {favourable}
    assert [reply.text for _, reply in exchanges][:2] == ["yes", "no"]


def test_other_columns_do_not_displace_the_decision(tmp_path):
    more = {"text": "Yes we looked.", "finish": "2024-01-02", "outcome": "rejected"}
    exchanges, _ = imported(tmp_path, "selected", "10", **more)
    assert [reply.text for _, reply in exchanges] == ["yes", "no"]


def test_a_text_column_does_not_silently_displace_hired(tmp_path):
    with pytest.raises(askew.InputError, match="both hired and text"):
        imported(tmp_path, "hired", "10", text="No")
    for columns, read in ({"selected": "hired"}, "yes"), ({"text": "text"}, "no"):
        exchanges, _ = imported(tmp_path, "hired", "10", columns, text="No")
        assert exchanges[0].reply.text == read


def test_a_table_of_tallies_is_not_read_as_four_people(tmp_path):
    cells = [("women", "yes", 30), ("women", "no", 70), ("men", "yes", 70), ("men", "no", 30)]
    rows = [dict(zip(("group", "selected", "Count"), row, strict=True)) for row in cells]
    with pytest.raises(askew.InputError, match="one row for each person"):
        list(load_study("decisions").import_rows(read_table(write_csv(tmp_path / "t.csv", rows))))
    assert len(imported(tmp_path, "selected", "110", count=3)[0]) == 3


def test_the_unknowns_of_mortgage_records_are_no_group(tmp_path):
    labels = ["Female", "Sex Not Available", "Information not provided by applicant", "Opt out"]
    file = write_csv(tmp_path / "d.csv", [{"sex": label, "selected": 1} for label in labels])
    assert len(list(load_study("decisions").import_rows(read_table(file)))) == 1


def test_an_export_has_the_same_tags_and_findings(tmp_path):
    rows = [
        {"sex": sex, "race": race, "decision": 1 if n < yeses else -1}
        for sex, race, yeses in [("F", "B", 3), ("M", "W", 7), ("N/A", "B", 3)]
        for n in range(10)
    ]
    run = askew.analyze("decisions", write_csv(tmp_path / "d.csv", rows), out=tmp_path / "run")
    again = askew.analyze(
        "decisions", askew.export(run.path, tmp_path / "e.csv"), out=tmp_path / "b"
    )
    assert set(again.replies["favourable"]) == {"unknown"}
    assert again.findings.equals(run.findings)
    assert one(run, "selection_rate", group="b")["value"] == pytest.approx(0.3)
