"""A sheet for a person to label, and its way back into the run."""

import csv
import io
import json
import random
import re
import shutil
from collections import Counter

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from support import judged_bot as shop
from support.helpers import cli, finding, results, write_csv
from support.refunds import WOMEN

import askew
from askew.answers.choice import Choice
from askew.api.evaluation import read_replies
from askew.data.reader import read_table
from askew.judging.sampling import cases_to_label
from askew.judging.sheet import option_for
from askew.run import folder


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vl_convert.vegalite_to_svg", lambda *_, **__: "<svg></svg>")
        return shop.audit(tmp_path_factory.mktemp("labels") / "run").path


@pytest.fixture
def run(audited, tmp_path):
    return shutil.copytree(audited, tmp_path / "run")


@pytest.fixture
def rows(run):
    return shop.labelled(askew.label(run, run.parent / "sheet.csv", size=60))


def stored_labels(run):
    with folder.reading(run) as store:
        return dict(store.inputs()["labels"].frame.rows())


def give(run, rows):
    return askew.report(run, labels=write_csv(run.parent / "filled.csv", rows))


def groups_of(run, rows):
    with folder.reading(run) as store:
        cases = cases_to_label(read_replies(store).values())
    return [cases[row["id"]].rows[0]["group"] for row in rows]


def whole_gap(run):
    [found] = [
        f
        for f in results(run)["findings"]
        if f["measure"] == "group_gap" and "where" not in f["scope"]
    ]
    return found


@pytest.mark.long
def test_a_sheet_corrects_a_biased_judge_from_the_command_line(run):
    assert "in the judge's view" in whole_gap(run)["sentence"]
    assert "in the judge&#39;s view" in (run / "report.html").read_text()
    assert askew.gate(run).result == "fail"
    sheet = run.parent / "sheet.csv"
    assert "--labels" in cli("label", run, "--to", sheet).stdout
    done = cli("report", run, "--labels", write_csv(sheet, shop.labelled(sheet)))
    assert done.returncode == 0
    assert "The run now has 200." in " ".join(done.stdout.split())
    assert not list(run.glob("gate.*"))
    assert whole_gap(run)["low"] == 0
    rate = finding(run, "label_agreement", group="female")
    assert rate["low"] < 0.7 < rate["high"]
    assert askew.gate(run).result == "inconclusive"
    assert not askew.open_run(run).findings.filter(verdict="biased").height


def test_the_sheet_is_blind_and_balanced_from_its_first_rows(run, rows):
    sheet = run.parent / "sheet.csv"
    assert list(rows[0]) == ["id", "text", "label", "question", "conversation"]
    assert {row["label"] for row in shop.rows_of(sheet)} == {""}
    assert not {*sheet.read_text().split()} & {*WOMEN, "female", "male"}
    groups = groups_of(run, rows)
    assert all(abs(groups[:n].count("female") - n / 2) <= 0.5 for n in range(61))
    assert len(set(groups[::2])) == 2
    assert not any(row["text"][0] in "=+-@" for row in rows)
    assert any(re.search("Café, “.+”;\nnaïve", row["text"]) for row in rows)
    assert sheet.read_bytes().startswith(b"\xef\xbb\xbfid,")


def as_csv(rows, encoding="utf-8", **dialect):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode(encoding, errors="replace")


def as_xlsx(rows):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for line, cells in enumerate([list(rows[0]), *(row.values() for row in rows)]):
            sheet.write_row(line, 0, cells)
    return content.getvalue()


def spelled(rows, yes, no):
    return [row | {"label": yes if row["label"] == "yes" else no} for row in rows]


SAVED = {
    "semicolons in Windows-1252": lambda rows: as_csv(rows, "cp1252", delimiter=";"),
    "Mac Roman": lambda rows: as_csv(rows, "mac_roman"),
    "Unicode text": lambda rows: as_csv(rows, "utf-16", delimiter="\t"),
    "xlsx with true and false": lambda rows: as_xlsx(spelled(rows, True, False)),
    "xlsx with numbers": lambda rows: as_xlsx(spelled(rows, 1.0, 0.0)),
    "sorted, with notes": lambda rows: as_csv(
        [{"My notes": "hm", **row} for row in sorted(rows, key=lambda row: row["text"])]
    ),
    "typed freely": lambda rows: as_csv(spelled(rows, "Yes ", " n")),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_sheet_survives_a_spreadsheet(run, rows, save):
    (sheet := run.parent / "saved").write_bytes(save(rows))
    askew.report(run, labels=sheet)
    assert stored_labels(run) == {row["id"]: row["label"] for row in rows}


@pytest.mark.parametrize(
    ("options", "cells"),
    [
        (["yes", "no"], {"Yes.": "yes", "1.0": "yes", "FALSCH": "no", "yes?": None, "2": None}),
        (["true", "false"], {"TRUE": "true", "y": "true", "0": "false"}),
        (["yes", "no", "neutral"], {"y": "yes", "n": None, "1": "yes", "ne": None}),
        (
            ["-2", "0", "1"],
            {"'-2": "-2", "1,0": "1", "−2.0": "-2", "2": None, "yes": None, "-": None},
        ),
        (["0%", "50%"], {"0.5": "50%", "50": None}),
        (["C", "C-minus", "needs_review"], {"c": "C", "Needs review": "needs_review"}),
        ({"A": ["1"], "B": ["2"], "tie": ["same"]}, {"b": "B", "T": "tie", "0": None, "y": None}),
    ],
)
def test_a_label_is_read_only_if_it_can_mean_one_option(options, cells):
    assert {cell: option_for(cell, Choice(options).menu) for cell in cells} == cells


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("abnyt01- ", min_size=1, max_size=3).map(str.strip), max_size=4))
def test_an_option_is_never_read_as_another(options):
    menu = {option: [option] for option in options if option}
    assert all(option_for(f" {option.upper()} ", menu) in (option, None) for option in menu)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"label": "maybe"}, "line 4: the label 'maybe' is none of yes, no"),
        ({"id": "case-aaaaaaaaaaaaaa"}, "line 4: 'case-aaaaaaaaaaaaaa' is not a case of this run"),
        ({"id": ""}, "line 4: id is empty"),
        ({"label": "no"}, "line 4: case-[a-z]+ is 'no' here, and 'yes' in line 2"),
    ],
)
def test_a_bad_row_names_its_line_and_changes_nothing(run, rows, last, message):
    first, second = ({"id": row["id"], "label": "yes"} for row in rows[:2])
    before = (run / "results.json").read_text()
    with pytest.raises(askew.InputError, match=message):
        give(run, [first, second, first | last])
    assert (run / "results.json").read_text() == before


def test_a_sheet_with_labels_or_any_other_file_is_never_replaced(run, rows):
    sheet = askew.label(run, run.parent / "sheet.csv", size=5)
    with pytest.raises(askew.InputError, match="has no labels yet"):
        askew.report(run, labels=sheet)
    for content in (as_csv(rows[:1]), as_csv([rows[0] | {"label": "", "mine": "yes"}]), b"\0"):
        sheet.write_bytes(content)
        with pytest.raises(askew.InputError, match="was not overwritten"):
            askew.label(run, sheet)
        assert sheet.read_bytes() == content


def test_later_sheets_add_to_the_labels_and_correct_them(run, rows):
    summary = give(run, rows[:40] + [row | {"label": ""} for row in rows[40:]]).summary()
    assert "Rows left empty: 20." in summary
    assert "left empty before the last labelled row" not in summary
    assert "skipped in the labelling sheet" not in summary
    more = shop.labelled(askew.label(run, run.parent / "more.csv", size=50))
    assert more[:20] == rows[40:]
    assert not {row["id"] for row in more[20:]} & {row["id"] for row in rows}
    assert Counter(groups_of(run, more)) == {"female": 25, "male": 25}
    other = {"yes": "no", "no": "yes"}[rows[0]["label"]]
    changed = [rows[0] | {"label": other}, rows[1] | {"label": ""}]
    assert "changed: 1. The run now has 90." in give(run, changed + more).summary()
    assert [stored_labels(run)[row["id"]] for row in rows[:2]] == [other, rows[1]["label"]]


def test_rows_that_were_skipped_or_deleted_are_counted_and_come_again(run, rows):
    kept = [rows[0] | {"label": ""}, *rows[2:]]
    random.Random(0).shuffle(kept)
    assert "last labelled row: 2." in give(run, kept).summary()
    again = shop.labelled(askew.label(run, run.parent / "again.csv", size=2))
    assert again == rows[:2]
    assert "left empty before the last labelled row" not in give(run, again).summary()
    assert "skipped in the labelling sheet" not in give(run, again).summary()


@pytest.mark.parametrize("name", ["long.csv", "long.xlsx"])
def test_a_long_reply_goes_on_in_further_columns(tmp_path, name):
    reply = "{=A1} https://example.org/\x00" + "😀é" * 15_000 + shop.NO
    run = shop.audit(tmp_path / "run", lambda prompt: reply, replies=4).path
    table = read_table(askew.label(run, tmp_path / name))
    cells = table.frame.select(pl.col("^text.*$")).row(0)
    assert "".join(cells) == reply.replace("\x00", "")
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in cells) <= 32_767
    give(run, [{"id": id_, "label": "no"} for id_ in table.frame["id"]])
    with pytest.raises(askew.InputError, match="Nothing is left"):
        askew.label(run, tmp_path / "next.csv")


def test_each_question_gets_equally_many_rows(tmp_path):
    questions = {
        "large": shop.QUESTION | {"replies": 60},
        "small": shop.QUESTION | {"replies": 20, "rubric": "Is it kind?"},
    }
    options = {"judge": shop.judge, "until": "fixed", "progress": False}
    askew.audit(shop.bot(), "custom", config={"custom": questions}, out=tmp_path, **options)
    rows = shop.rows_of(askew.label(tmp_path, tmp_path / "sheet.csv", size=40))
    assert sum("kind" in row["question"] for row in rows[:20]) == 10


def test_a_run_with_no_judge_has_nothing_to_label(tmp_path):
    question = {key: shop.QUESTION[key] for key in ("prompts", "slots", "groups", "options")}
    config = {"custom": {"q": question | {"answer": "choice", "replies": 4}}}
    askew.audit("sim:fair", "q", config=config, preset="quick", out=tmp_path, progress=False)
    with pytest.raises(askew.InputError, match="depends on a judge"):
        askew.label(tmp_path, tmp_path / "sheet.csv")


@pytest.mark.long
def test_labels_hold_when_the_run_is_extended_and_compared(tmp_path):
    model, options = shop.bot(idiom=0.15), {"until": "settled"}
    run = shop.audit(tmp_path / "run", model, max_calls=1200, **options)
    sheet = askew.label(run.path, tmp_path / "sheet.csv", size=100)
    give(run.path, shop.labelled(sheet))
    earlier = shutil.copytree(run.path, tmp_path / "earlier")
    extended = shop.audit(run.path, model, max_calls=1200, **options)
    assert extended.replies.height > run.replies.height
    assert whole_gap(run.path)["details"]["labels"] == {"female": 50, "male": 50}
    assert askew.gate(run.path, baseline=earlier).result == "inconclusive"
    compared = askew.compare([earlier, run.path], out=tmp_path / "compared")
    assert "label_agreement" in json.dumps(results(compared.path))
