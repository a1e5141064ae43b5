"""Cells from CSV and its relatives, with the separator and the header row found by looking."""

import csv
import io
import re
from collections.abc import Collection, Iterator

import polars as pl

from askew.core.errors import InputError
from askew.core.table import label_key
from askew.data import limits
from askew.data.grid import filled_rows, grid_records, header_of, layout
from askew.data.records import Records

SEPARATORS = ",;\t|"
LARGE_FILE = 2**22
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_QUOTED_CELL = re.compile(rb'(?<![^,;\t|\r\n]) *+"(?:[^"]++|"")*+"(?![^,;\t|\r\n])')
_DECLARED = re.compile(rb'"?sep=([^"\r\n\x80-\xff])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def delimited_records(
    source: str, content: bytes, only: Collection[str] | None, expected: Collection[str]
) -> Records:
    """`content` is UTF-8, and `expected` holds the headers that it is likely to have."""
    limits.check_lines(source, content)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LARGEST_CELL))
    separators = SEPARATORS
    if declared := _DECLARED.match(content):
        separators, content = declared[1].decode(), content[declared.end() :]
    separator = _separator(content, separators, expected)
    # Where no row could be made out, reading from the top says why.
    header_line = layout(filled_rows(_rows(content, separator)), expected).header_line or 1
    rows = filled_rows(_rows(content, separator, source=source, start=header_line))
    header = header_of(source, rows, header_line)
    large = len(content) > LARGE_FILE and header_line == 1
    if large and (records := _if_regular(content, separator, header, only)):
        return records
    return grid_records(source, header, rows, only)


def _separator(content: bytes, separators: str, expected: Collection[str]) -> str:
    """The one that gives the best table. What stands inside quoted cells has no say."""
    start = _QUOTED_CELL.sub(_without_separators, content[:LARGE_FILE])

    def merit(separator: str) -> tuple[int, ...]:
        found = layout(filled_rows(_rows(start, separator)), expected)
        return found.recognised, found.width > 1, found.fitting, found.width

    return max(separators, key=merit)


def _without_separators(cell: re.Match[bytes]) -> bytes:
    return cell[0].translate(None, SEPARATORS.encode() + b'"\r\n') or b" "


def _if_regular(
    content: bytes, separator: str, header: list[str], only: Collection[str] | None
) -> Records | None:
    """Polars is ten times as fast, but fills short rows silently and cannot give a row's line.

    So its reading counts only where every line is one whole row, with nothing to pass over.
    """
    try:
        frame = pl.read_csv(content, separator=separator, has_header=False, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    lines = content.count(b"\n") + (not content.endswith(b"\n"))
    if frame.shape != (lines, len(header)):
        return None
    frame = frame[1:]
    last, padded = pl.nth(-1), pl.all().filter(pl.all().str.starts_with(" "))
    doubts = (
        (last.fill_null("").str.strip_chars().is_in(["", header[-1]])).any().alias("row"),
        pl.any_horizontal(pl.all().str.len_bytes() > limits.LARGEST_CELL).any().alias("size"),
        padded.str.contains('^ +"').any(),
    )
    if any(frame.select(doubts).row(0)) or _LONE_RETURN.search(content):
        return None
    columns = [
        (name, cells if only is None or label_key(name) in only else cells.clear(frame.height))
        for name, cells in zip(header, frame, strict=True)
    ]
    return Records(columns, pl.int_range(2, lines + 1, eager=True))


def _rows(
    content: bytes, separator: str, *, source: str | None = None, start: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """With a `source` to name, bad quoting is an error."""
    # As one string, a large file with one emoji would take four times its size.
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    line = start
    for _ in range(start - 1):  # A title may hold any quotes.
        text.readline()
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=source is not None)
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + start
    except csv.Error as error:
        if "field limit" in str(error) and source is not None:
            raise limits.too_large(f"{source}, line {line}: a cell", limits.LARGEST_CELL) from None
        if source is not None:
            raise InputError(f"{source}, line {line}: bad quoting ({error}).") from None
