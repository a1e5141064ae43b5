import gzip
import io
import json
import zipfile
from contextlib import suppress
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from askew import InputError
from askew.core.table import LINE, Table
from askew.data.reader import read_table

GRID = [["name", "note", "n"], ["Zoë", "a, b", 1.0], ["Li", None, 0.25], ["José", "x\ny", 30.0]]
OBJECTS = [dict(zip(GRID[0], row, strict=True)) for row in GRID[1:]]
CELLS = [("Zoë", "a, b", "1"), ("Li", None, "0.25"), ("José", "x\ny", "30")]
CLEAN = 'name,note,n\nZoë,"a, b",1\nLi,,0.25\nJosé,"x\ny",30\n'
ROWS = ["name,note,n", 'Zoë,"a~ b",1', "Li,,0.25", 'José,"x\ny",30']


def text(rows=ROWS, separator=",", end="\n"):
    return end.join(rows).replace(",", separator).replace("~", ",").encode()


def workbook(*sheets, at=(0, 0), edit=None):
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(at[0] + index, at[1], row)
        if edit:
            edit(book, sheet)
    return saved.getvalue()


def parquet():
    pl.DataFrame(OBJECTS).write_parquet(saved := io.BytesIO())
    return saved.getvalue()


ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "mac_roman"]
ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
SAVED = {
    **{name: CLEAN.encode(name) for name in ENCODINGS},
    **{f"separator {s!r}": text(separator=s) for s in ";\t|"},
    **{f"ends {end!r}": text(end=end) for end in ("\r", "\r\n", "\r\r\n")},
    "gzip": gzip.compress(text()),
    "sep": text(["sep=,", *ROWS], ":", "\r"),
    "margins": text([",,,,", *(f",{row}," for row in ROWS), ",,,,"], ";"),
    "index": text([f"{index or ''},{row}" for index, row in enumerate(ROWS)]),
    "headers": text([" Name ,NOTE,n", *ROWS[1:]]),
    "titles": text(['[Draft] "My" people', *"abcde", "", *ROWS]),
    "notes": text([*ROWS, "", *"abcde"]),
    "padded note": text([*ROWS, ",,", "Source: us,,"]),
    "joined": text(["\ufeff" + ROWS[0], ROWS[1], "\ufeff" + ROWS[0], *ROWS[2:]]),
    "json": json.dumps(OBJECTS, indent=2).encode(),
    "wrapped": json.dumps({"count": 3, "data": OBJECTS}).encode(),
    "json lines": "\r".join(map(json.dumps, OBJECTS)).encode("utf-16"),
    "parquet": parquet(),
    "xlsx": workbook(GRID),
    "xlsx gzip": gzip.compress(workbook(GRID)),
    "xlsx title": workbook([["My people"], [], *GRID[:2], [], *GRID[2:]], at=(2, 1)),
    "xlsx cover": workbook([["About"], ["Made by us"]], [], GRID),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("forms") / "table"

    def read(content):
        path.write_bytes(content)
        return read_table(path)

    return read


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    table = read(SAVED[form])
    assert (table.columns, table.frame.drop(LINE).rows()) == (GRID[0], CELLS)


def test_a_workbook_keeps_its_values_and_row_numbers(read):
    def edit(book, sheet):
        sheet.write("D4", 0.125, book.add_format({"num_format": "0%"}))
        sheet.merge_range("E4:E5", "both")

    rows = [list("abcde"), [date(2024, 2, 1), True, 0.1 + 0.2], [datetime(2024, 2, 1, 9, 30)]]
    assert read(workbook(rows, at=(2, 0), edit=edit)).frame.rows() == [
        ("2024-02-01", "True", "0.3", "0.125", "both", 4),
        ("2024-02-01T09:30:00", None, None, None, "both", 5),
    ]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda _, sheet: sheet.write_formula("C3", "=NA()", None, "#N/A"), "line 3: .* #N/A"),
        (lambda _, sheet: sheet.write_formula("C3", "=1", None, ""), "line 3: .* no saved result"),
        (lambda _, sheet: sheet.write("ZZ999999", 1), "limit of .* cells"),
    ],
)
def test_a_cell_that_cannot_be_read_is_refused(read, edit, message):
    with pytest.raises(InputError, match=message):
        read(workbook(GRID, edit=edit))


def test_a_formula_with_a_result_and_a_far_format_are_read(read):
    def edit(book, sheet):
        sheet.write_formula("C4", "=5*6", None, 30)
        sheet.write_blank("ZZ999999", None, book.add_format({"bold": True}))

    assert read(workbook(GRID, edit=edit)).frame.drop(LINE).rows() == CELLS


def test_shared_strings_count_each_time_they_are_used(read, monkeypatch):
    monkeypatch.setattr("askew.data.limits.LARGEST_FILE", 100_000)
    monkeypatch.setattr("askew.data.workbooks.CalamineWorkbook", None)
    with pytest.raises(InputError, match="once unpacked"):
        read(workbook([["a"], *[["x" * 30_000]] * 4]))


def test_two_tables_in_a_workbook_are_named(read):
    with pytest.raises(InputError, match="'Sheet1', 'Sheet2'"):
        read(workbook(GRID, GRID))


def test_another_zip_is_refused(read):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", CLEAN)
    with pytest.raises(InputError, match="Unpack it"):
        read(saved.getvalue())


PIECES = [*'a1,;\t"\n\r {}[]:\0é#', "\n\n", "sep=", '"a":', "PAR1", "\ufeff", "null", "\\ud800"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@st.composite
def damaged(draw):
    content = SAVED[draw(st.sampled_from([form for form in SAVED if "xlsx" not in form]))]
    start = draw(st.integers(0, len(content)))
    return (
        content[:start] + draw(st.binary(max_size=3)) + content[start + draw(st.integers(0, 3)) :]
    )


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.binary(max_size=60)
    | st.builds(str.encode, TEXTS, st.sampled_from(ENCODINGS), st.just("ignore"))
    | damaged()
    | st.integers(0, 4000).map(lambda at: SAVED["xlsx"][:at] + b"?" + SAVED["xlsx"][at + 1 :])
)
def test_any_bytes_give_a_table_or_an_input_error(read, content):
    with suppress(InputError):
        assert isinstance(read(content), Table)
