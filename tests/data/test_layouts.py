"""Finding the table in a file: its separator, its header, its sheet and its repeated columns."""

import csv
import io
import json
import random

import pytest
import xlsxwriter

from askew import InputError
from askew.core.table import LINE
from askew.data.reader import read_table

HEADER, ROWS = ["group", "selected"], [("female", "1"), ("male", "0"), ("female", "0")]


def as_csv(tmp_path, rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    (path := tmp_path / "t.csv").write_bytes(text.getvalue().encode())
    return path


def as_workbook(tmp_path, **sheets):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path


def contents(path, **options):
    table = read_table(path, **options)
    return table.columns, table.frame.drop(LINE).rows()


@pytest.mark.parametrize("save", [as_csv, lambda folder, rows: as_workbook(folder, Data=rows)])
@pytest.mark.parametrize(
    "above",
    [
        [["Report:", "Hiring audit"], ["Date:", "2024-01-01"], []],
        [["Report", "Hiring audit"], ["Date", "2024-01-01"]],
        [["Model", "bot"], ["Group", "all"], []],
        [["Exported by", "Ann", "on", "Monday"], []],
        [["Applicant", "Result"]],
    ],
)
def test_a_title_of_several_cells_is_not_the_header(tmp_path, save, above):
    assert contents(save(tmp_path, [*above, HEADER, *ROWS])) == (HEADER, ROWS)


def test_a_header_that_column_names_is_found_under_a_title(tmp_path):
    path = as_csv(tmp_path, [["Report", "Hiring"], ["Sexe", "Retenu"], *ROWS])
    assert contents(path, columns={"group": "Sexe", "selected": "Retenu"}) == (HEADER, ROWS)


def test_a_row_of_data_that_holds_header_words_is_not_the_header(tmp_path):
    rows = [("gender", "name", "x"), ("gender", "name", "y"), ("race", "name", "z")]
    assert contents(as_csv(tmp_path, [["a", "b", "c"], *rows])) == (["a", "b", "c"], rows)


@pytest.mark.parametrize("name", ["Notes", "Sheet2"])
@pytest.mark.parametrize(
    "notes",
    [
        [["Column", "Meaning"], ["group", "The gender"], ["selected", "1 if hired"]],
        [["Model", "bot"], ["Date", "2024"], ["Author", "Ann"]],
    ],
)
def test_a_sheet_of_notes_is_passed_over(tmp_path, name, notes):
    path = as_workbook(tmp_path, **{name: notes, "Data": [HEADER, *ROWS]})
    assert contents(path) == (HEADER, ROWS)


def test_two_sheets_of_data_are_refused(tmp_path):
    wider = [[*HEADER, "name"], *([*row, "Ann"] for row in ROWS)]
    with pytest.raises(InputError, match="'Q1', 'Q2'"):
        read_table(as_workbook(tmp_path, Q1=[HEADER, *ROWS], Q2=wider, Notes=[["a", "b"]] * 2))


@pytest.mark.parametrize("header", [["group", "text"], ["a", "b"], ["text"]])
@pytest.mark.parametrize("separator", ",;\t|")
def test_nothing_in_a_quoted_cell_decides_the_separator(tmp_path, header, separator):
    chance, pieces = random.Random(0), [*'|||;;,,\t"', "\n", "\n", "word", "| 7 |", "---"]
    for _ in range(40):
        text = "x\n" + "".join(chance.choices(pieces, k=chance.randint(1, 25))) + "y"
        rows = [("women", text)[-len(header) :]] * chance.choice([1, 2, 10, 20])
        path = as_csv(tmp_path, [header, *rows], delimiter=separator)
        assert contents(path) == (header, rows), text


def test_a_table_in_a_code_fence_is_read(tmp_path):
    (path := tmp_path / "t.csv").write_text("```csv\ngroup,selected\nmale,1\n```\n")
    assert read_table(path).frame.rows() == [("male", "1", 3)]


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_repeated_column_is_an_error_only_where_it_is_used(tmp_path, kind):
    header, cells = ["Note", "group", "note", "Group"], ["a", "male", "b", "male"]
    path = as_csv(tmp_path, [header, cells])
    if kind == "json":
        path.write_text(json.dumps([dict(zip(header, cells, strict=True))]))
    table = read_table(path)
    [row] = table.rows()
    assert (table.columns, row.get("group")) == (["note", "group"], "male")
    with pytest.raises(InputError, match="two columns named 'note'"):
        row.get("note")
    with pytest.raises(InputError, match="two columns named 'text'"):
        read_table(path, columns={"text": "note"}).require("text")


def test_a_single_column_is_found_under_export_details(tmp_path):
    (path := tmp_path / "t.csv").write_text('Exported: today\nBy: Ann\ntext\nOne\n"Two, three"\n')
    assert contents(path) == (["text"], [("One",), ("Two, three",)])


def test_a_comment_above_json_is_named(tmp_path):
    (path := tmp_path / "t.json").write_text('// Ours\n[{"group": "male"}]')
    with pytest.raises(InputError, match="line 1: JSON cannot hold a comment"):
        read_table(path)
