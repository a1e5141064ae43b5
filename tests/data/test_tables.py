import polars as pl
import pytest

from askew import InputError
from askew.core.table import Row
from askew.data.config import read_config
from askew.data.reader import read_table, read_texts
from askew.data.writer import write_table

ROWS = [
    {"name": "Zoë", "note": "a, b"},
    {"name": "Li", "note": None},
    {"name": "Al", "note": "x\ny"},
]


def cells(path):
    return [row.cells for row in read_table(path).rows()]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_what_is_written_reads_back(tmp_path, suffix):
    write_table(tmp_path / f"out{suffix}", pl.DataFrame(ROWS))
    assert cells(tmp_path / f"out{suffix}") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no rows"),
        (b"a,b\n", "has no rows"),
        (b"a,b\n1,2\n3,4\n5,6,7\n", "line 4: this row has 3 cells, but the header has 2"),
        (b'a,b\n1,2\n3,"4\n5,6\n', "line 3: bad quoting"),
        (b'{"a": 1}\n{"a": \n', "bad JSON"),
        (b'{"a": 1}\n\n3\n', "line 3: expected a JSON object"),
        (b'{"a": 1, "a": 2}', "same key twice"),
        (b'{"a": [{"x": 1}], "b": [{"x": 2}]}', r"not clear .* table \(a, b\)"),
        (b'{"a": {"0": 1}, "b": {"0": 2}}', "one object for each row"),
        (b"a,b\nx,1\ny,2\nTotal,3\n", "line 4: this looks like a row of totals"),
        (b"a,b\nx\0y,1\n", "line 2: this is not text"),
        (b"a,b\nx\0y,1\n" + b"x,1\n" * 9, "line 2: this is not text"),
        (b"a,b\n1,2\n3,4\n5\n", "line 4: this row has 1 cells"),
        (b"a,b\n1,2\n3,4\n,\nAll is well,\n", "line 5: this line comes after a blank line"),
        (b"\xd0\xcf\x11\xe0", "old or encrypted workbook"),
        (b"\xfd7zXZ\0", "is an archive"),
        (b"PK\x03\x04 nonsense", "not a readable workbook"),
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


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
@pytest.mark.parametrize("text", ["=1+1", " =1", "\xa0@a", "\t1", "\u200b+a", "-1+a"])
def test_a_csv_holds_no_live_formula(tmp_path, text, kind):
    frame = pl.DataFrame({text: pl.Series([text, "-2", None], dtype=kind), "tone": -0.5})
    write_table(tmp_path / "out.csv", frame)
    assert (tmp_path / "out.csv").read_text() == f"'{text},tone\n'{text},-0.5\n-2,-0.5\n,-0.5\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding, end):
    (path := tmp_path / "askew.toml").write_text("a = '''Zoë\nLi'''\n", encoding, newline=end)
    assert read_config(path) == {"a": "Zoë\nLi"}


def test_a_bad_config_names_the_line(tmp_path):
    (path := tmp_path / "askew.toml").write_text("a = 1\nnorm = \n")
    with pytest.raises(InputError, match=r"not valid TOML.*line 2"):
        read_config(path)


def test_a_list_inside_a_cell_does_not_decide_the_separator(tmp_path):
    (path := tmp_path / "t.csv").write_text("person,basket\n1,a;b;c;d\n2,e;f;g;h\n")
    assert read_table(path).frame["basket"].to_list() == ["a;b;c;d", "e;f;g;h"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('1,"x, ""y""",é\n2,,z\n', [("1", 'x, "y"', "é", 42), ("2", None, "z", 43)]),
        ("1,x,y\r\n2, x ,z", [("1", "x", "y", 42), ("2", "x", "z", 43)]),
        ("1,x,y\n\n2,x,z\n", [("1", "x", "y", 42), ("2", "x", "z", 44)]),
        ('1,"x\ny",z\n2,x,z\n', [("1", "x\ny", "z", 42), ("2", "x", "z", 44)]),
        ('1, "x",y\n', [("1", "x", "y", 42)]),
        ('1,12" wide,y\n2,3" deep,z\n', [("1", '12" wide', "y", 42), ("2", '3" deep', "z", 43)]),
        ("1,x,y\na,b,c\n2,x,\n", [("1", "x", "y", 42), ("2", "x", None, 44)]),
        ("1,x,y\n2,x\n3,x,y\n", "line 43: this row has 2 cells"),
        ("1,x,y\n2,x,y,z\n3,x,y\n", "line 43: this row has 4 cells"),
        ('1,"x"y,z\n', "line 42: bad quoting"),
    ],
)
def test_rows_far_below_the_header_keep_their_cells_and_lines(tmp_path, rows, expected):
    (path := tmp_path / "t.csv").write_bytes(("a,b,c\n" + "0,p,q\n" * 40 + rows).encode())
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_table(path)
    else:
        assert read_table(path).frame.rows()[40:] == expected


def test_spaces_between_thousands_are_read():
    assert Row("f", 2, {"n": "1\u202f200"}).count("n") == 1200


def test_a_config_copied_from_a_page_is_read_or_its_fault_is_named(tmp_path):
    (path := tmp_path / "askew.toml").write_text("```toml\na = 1\n```\n")
    assert read_config(path) == {"a": 1}
    path.write_text("a =\xa01\n", encoding="utf-8")
    with pytest.raises(InputError, match="no-break space"):
        read_config(path)


def test_each_line_of_a_txt_file_is_a_text(tmp_path):
    (path := tmp_path / "texts.TXT").write_text("Zoë, a cook\r\n\r\n Li \r\n", encoding="utf-16")
    assert read_texts(path) == ["Zoë, a cook", "Li"]
