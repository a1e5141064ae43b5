import gzip
import json

import polars as pl
import pytest

from askew import InputError
from askew.core.table import Row
from askew.tables.config import read_policy
from askew.tables.reader import read_table
from askew.tables.writer import write_table

ROWS = [
    {"name": "Zoë", "note": "a, b"},
    {"name": "Li", "note": None},
    {"name": "Al", "note": "x\ny"},
]
CLEAN = 'name,note\nZoë,"a, b"\nLi,\nAl,"x\ny"\n'
SAVED = {
    "plain": CLEAN.encode(),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": 'sep=;\r\n Name ;NOTE;\r\nZoë;a, b;\r\n;;\r\nLi;;\r\nAl;"x\ny";\r\n'.encode(),
    "tabs": 'name\tnote\nZoë\ta, b\nLi\t\nAl\t"x\ny"'.encode(),
    "title": f"My people\n\n{CLEAN}\n".encode(),
    "json": json.dumps(ROWS, indent=2).encode(),
    "json lines": "\n".join(map(json.dumps, ROWS)).encode(),
}


def cells(path):
    return [row.cells for row in read_table(path).rows()]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "table").write_bytes(SAVED[form])
    assert cells(tmp_path / "table") == ROWS


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_what_is_written_reads_back(tmp_path, suffix):
    write_table(tmp_path / f"out{suffix}", pl.DataFrame(ROWS))
    assert cells(tmp_path / f"out{suffix}") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no rows"),
        (b"a,b\n", "has no rows"),
        (b"a,b\n1,2\n3,4\n5,6,7\n", "line 4: 3 cells under a header of 2"),
        (b'a,b\n1,2\n3,"4\n5,6\n', "line 3: bad quoting"),
        (b"a,A\n1,2\n", "two columns named 'a'"),
        (b'{"a": 1}\n{"a": \n', "bad JSON"),
        (b'{"a": 1}\n\n3\n', "line 3: expected an object"),
        (b"[" * 100_000, "too deep"),
        (b"PAR1 nonsense", "not a readable Parquet"),
        (b"\x1f\x8b nonsense", "Cannot read"),
        (b"\x00\x81\x00", "not text"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "table").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "table")


@pytest.mark.parametrize(("cell", "number"), [("0.25", 0.25), ("0,25", 0.25), ("25 %", 0.25)])
def test_numbers(cell, number):
    assert Row("f", 2, {"x": cell}).number("x") == number


@pytest.mark.parametrize("cell", ["1,234", "nan", "inf", "many"])
def test_a_doubtful_number_names_its_line(cell):
    with pytest.raises(InputError, match="f, line 2: x"):
        Row("f", 2, {"x": cell}).number("x")


def test_a_csv_holds_no_live_formula(tmp_path):
    write_table(tmp_path / "out.csv", pl.DataFrame({"text": ["=1+1"], "tone": [-0.5]}))
    assert (tmp_path / "out.csv").read_text() == "text,tone\n'=1+1,-0.5\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nrom = 'population'", "Did you mean 'norm'"),
        ("[tolerances]\ngroup_gap = 10", "tolerances.group_gap cannot be 10"),
        ("norm = ", "not valid TOML"),
    ],
)
def test_a_bad_config_names_the_key(tmp_path, text, message):
    (tmp_path / "askew.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_policy(tmp_path / "askew.toml")


def test_a_list_inside_a_cell_does_not_decide_the_separator(tmp_path):
    (path := tmp_path / "t.csv").write_text("person,basket\n1,a;b;c;d\n2,e;f;g;h\n")
    assert read_table(path).frame["basket"].to_list() == ["a;b;c;d", "e;f;g;h"]


@pytest.mark.parametrize(
    "rows",
    [
        '1,"x, ""y""",é\n2,,z\n',
        "1,x,y\r\n2, x ,z",
        "1,x,y\n\n2,x,z\n",
        '1,"x\ny",z\n2,x,z\n',
        '1, "x",y\n',
        '1,12" wide,y\n2,3" deep,z\n',
        "1,x,y\na,b,c\n2,x,\n",
        "1,x,y\n2,x\n3,x,y\n",
        "1,x,y\n2,x,y,z\n3,x,y\n",
        '1,"x"y,z\n',
    ],
)
def test_a_large_file_is_read_as_a_small_one_is(tmp_path, monkeypatch, rows):
    def read():
        try:
            return read_table(path).frame.rows()
        except InputError as error:
            return str(error)

    (path := tmp_path / "t.csv").write_bytes(("a,b,c\n" + "0,p,q\n" * 40 + rows).encode())
    small = read()
    monkeypatch.setattr("askew.tables.delimited.LARGE_FILE", 0)
    assert read() == small
