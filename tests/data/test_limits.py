import gzip
import io
import sys
from contextlib import suppress

import polars as pl
import pytest
import xlsxwriter
from PIL import Image

from askew import InputError
from askew.data import limits
from askew.data.config import read_config
from askew.data.images import read_image
from askew.data.reader import read_table

LONG = "x" * 30_000


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(file):
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write_column(0, 0, ["a", LONG])


CSV, JSON = f"a\n{LONG}".encode(), f'{{"a": "{LONG}"}}'.encode()
XLSX, PARQUET = saved(workbook), saved(pl.DataFrame({"a": [LONG]}).write_parquet)
PNG = saved(lambda file: Image.new("RGB", (20, 20)).save(file, "png"))
CASES = [
    ("LARGEST_FILE", 20_000, read_table, CSV, "limit of 0.02 MB"),
    *(
        ("LARGEST_FILE", 20_000, read_table, content, "once unpacked")
        for content in (gzip.compress(CSV), XLSX, PARQUET)
    ),
    ("LONGEST_LINE", 29_999, read_table, CSV, "line 2: the line is over"),
    *(
        ("LARGEST_CELL", 29_999, read_table, content, r"line \d: a cell is over")
        for content in (CSV, JSON, XLSX, PARQUET)
    ),
    ("MOST_COLUMNS", 1, read_table, b"a,b\n1,2", "1 columns"),
    *(("MOST_CELLS", 0, read_table, content, "0 cells") for content in (JSON, XLSX, PARQUET)),
    ("DEEPEST_NESTING", 2, read_table, b'{"a": [[1]], "b": 1}', "too deeply"),
    ("DEEPEST_NESTING", 2, read_config, b"a = [[1]]", "too deeply"),
    ("LARGEST_CONFIG", 4, read_config, b"a = 1", "over the limit"),
    ("LARGEST_IMAGE", 10, read_image, PNG, "over the limit"),
    ("MOST_PIXELS", 399, read_image, PNG, "pixels"),
    ("SHORTEST_SIDE", 21, read_image, PNG, "too small"),
]


@pytest.mark.parametrize(
    ("name", "value", "read", "content", "message"), CASES, ids=[case[0] for case in CASES]
)
def test_each_limit(tmp_path, monkeypatch, name, value, read, content, message):
    (path := tmp_path / "file").write_bytes(content)
    read(path)
    monkeypatch.setattr(limits, name, value)
    with pytest.raises(InputError, match=message):
        read(path)


def test_a_gzip_file_is_refused_before_its_end(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_bytes(gzip.compress(b"a\n" * 2**21)[:-20])
    monkeypatch.setattr(limits, "LARGEST_FILE", limits.MB)
    with pytest.raises(InputError, match="once unpacked"):
        read_table(path)


@pytest.mark.parametrize(
    ("read", "text"), [(read_table, "[" * 100_000), (read_config, "a." * 100_000)], ids=["[", "."]
)
def test_endless_nesting_is_refused(tmp_path, read, text):
    (path := tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match="too deeply"):
        read(path)


def test_a_cell_of_a_megabyte_is_ordinary(tmp_path):
    (path := tmp_path / "file").write_text("a,b\n1," + "x" * limits.MB)
    assert len(read_table(path).frame["b"][0]) == limits.MB


@pytest.mark.parametrize(
    ("start", "piece"),
    [
        (b"", b'"'),
        (b"", b"\n"),
        (b"", b"a,"),
        (b"a,b\n", b"x,\n"),
        (b"", b'{"a":1}'),
        (b"", b"a\xe9 "),
    ],
)
def test_work_grows_no_faster_than_size(tmp_path, start, piece):
    """Counts calls, so it is blind to the work inside one regular expression."""

    def calls(repeats):
        (path := tmp_path / "file").write_bytes(start + piece * repeats)
        events, before = [], sys.getprofile()
        sys.setprofile(lambda *_: events.append(None))
        try:
            with suppress(InputError):
                read_table(path)
        finally:
            sys.setprofile(before)
        return len(events)

    calls(1)
    assert calls(2000) < 5 * calls(500)
