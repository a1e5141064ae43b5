"""Cells from CSV and its relatives, with the separator and the header row found by looking."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import dropwhile, islice
from typing import NamedTuple, TextIO

import polars as pl

from askew.core.errors import InputError
from askew.core.table import label_key
from askew.tables.records import Records

SEPARATORS = ",;\t|"
ROWS_TO_LOOK_AT = 30
ROWS_AT_ONCE = 2000
LARGE_FILE = 2**22
_LONE_RETURN = re.compile(rb"\r(?!\n)")
LARGEST_CELL = 2**26


def delimited_records(
    source: str, content: bytes, encoding: str, only: Collection[str] | None = None
) -> Records:
    # As one string, a large file with one emoji would take four times its size.
    def open_text() -> TextIO:
        return io.TextIOWrapper(io.BytesIO(content), encoding, newline="")

    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_CELL))
    declared = re.match(r"sep=(.)\r?\n", open_text().read(8))
    layouts = {s: _layout(open_text(), s) for s in (declared[1] if declared else SEPARATORS)}
    separator = max(layouts, key=lambda s: (layouts[s].width > 1, *layouts[s][:2]))
    header_line = layouts[separator].header_line
    rows = dropwhile(lambda row: row[0] < header_line, _rows(open_text(), separator, source=source))
    _, header = next(rows, (0, []))
    while header and not header[-1].strip():
        header.pop()

    large = len(content) > LARGE_FILE and header_line == 1 and encoding.startswith("utf-8")
    if large and (records := _if_regular(content, separator, header, only)):
        return records

    width = len(header)
    parts = {
        index: [pl.Series(dtype=pl.String)]
        for index, name in enumerate(header)
        if only is None or label_key(name) in only
    }
    lines: list[int] = []
    while page := list(islice(rows, ROWS_AT_ONCE)):
        kept = []
        for line, cells in page:
            if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
                raise InputError(
                    f"{source}, line {line}: {len(cells)} cells under a header of {width}. "
                    "Check for a missing cell or quote."
                )
            if cells[0] != header[0] or cells[:width] != header:
                kept.append(cells)
                lines.append(line)
        for index, part in parts.items():
            part.append(pl.Series([cells[index] for cells in kept], dtype=pl.String))
    empty = pl.repeat(None, len(lines), dtype=pl.String, eager=True)
    columns = [
        (name, pl.concat(parts[index], rechunk=True) if index in parts else empty)
        for index, name in enumerate(header)
    ]
    return Records(columns, lines)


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
        padded.str.contains('^ +"').any(),
    )
    if any(frame.select(doubts).row(0)) or _LONE_RETURN.search(content):
        return None
    columns = [
        (name, cells if only is None or label_key(name) in only else cells.clear(frame.height))
        for name, cells in zip(header, frame, strict=True)
    ]
    return Records(columns, pl.int_range(2, lines + 1, eager=True))


class _Layout(NamedTuple):
    fitting: int
    """How many rows fit the header. Under a separator that is only in cells, the header won't."""
    width: int
    header_line: int


def _layout(text: TextIO, separator: str) -> _Layout:
    """The header is the first row about as full as the usual one, which passes over titles."""
    rows = list(islice(_rows(text, separator), ROWS_TO_LOOK_AT))
    if not rows:
        return _Layout(0, 0, 0)
    filled = [[index for index, cell in enumerate(cells) if cell.strip()] for _, cells in rows]
    usual = sorted(map(len, filled))[len(rows) // 2]
    first = next(index for index, own in enumerate(filled) if len(own) > usual * 2 / 3)
    last = filled[first][-1]
    below = zip(rows[first:], filled[first:], strict=True)
    fitting = sum(own[-1] <= last < len(cells) for (_, cells), own in below)
    return _Layout(fitting, len(filled[first]), rows[first][0])


def _rows(
    text: TextIO, separator: str, *, source: str | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Rows that are not blank. With a `source` to name, bad quoting is an error."""
    reader = csv.reader(
        text,
        delimiter=separator,
        skipinitialspace=True,
        strict=source is not None,
    )
    line = 1
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if source is not None:
            raise InputError(f"{source}, line {line}: bad quoting ({error}).") from None
