"""Cells from CSV and its relatives, with the separator and the header row found by looking."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from askew.core.errors import InputError
from askew.tables.records import Records

SEPARATORS = ",;\t|"
ROWS_TO_LOOK_AT = 30
LARGEST_CELL = 2**26


def delimited_records(source: str, text: str) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_CELL))
    declared = re.match(r"sep=(.)\r?\n", text)
    separator = declared[1] if declared else max(SEPARATORS, key=lambda s: _header(text, s)[1])
    header_line, _ = _header(text, separator)

    header: list[str] = []
    rows: list[list[str]] = []
    lines: list[int] = []
    for line, cells in _rows(text, separator, source=source):
        if line == header_line:
            header = cells[: max(i for i, cell in enumerate(cells) if cell.strip()) + 1]
        elif line > header_line and cells[: len(header)] != header:
            if len(cells) < len(header) or any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{source}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                    "Check for a missing cell or quote."
                )
            rows.append(cells)
            lines.append(line)
    columns = [
        (name, pl.Series([row[index] for row in rows], dtype=pl.String))
        for index, name in enumerate(header)
    ]
    return Records(columns, lines)


def _header(text: str, separator: str) -> tuple[int, int]:
    """The header's line and its filled cells: the first row about as full as the usual one.

    That passes over titles and notes above it.
    """
    widths = [
        (line, sum(bool(cell.strip()) for cell in cells))
        for line, cells in islice(_rows(text, separator), ROWS_TO_LOOK_AT)
    ]
    if not widths:
        return 0, 0
    usual = sorted(width for _, width in widths)[len(widths) // 2]
    return next((line, width) for line, width in widths if width > usual * 2 / 3)


def _rows(
    text: str, separator: str, *, source: str | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Rows that are not blank. With a `source` to name, bad quoting is an error."""
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=True,
        strict=source is not None,
    )
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if source is not None:
            raise InputError(f"{source}, line {line}: bad quoting ({error}).") from None
