"""Find the table in the rows of a CSV file or a sheet, skipping titles, margins and notes."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import polars as pl

from askew.core.errors import InputError
from askew.core.table import label_key
from askew.data import limits
from askew.data.headers import headers_among
from askew.data.records import Records

ROWS_TO_LOOK_AT = 30
ROWS_AT_ONCE = 2000
_NOTE = re.compile(r"[#*] |\*\w|(notes?|sources?) ?:|(exported|generated) (on|by|at|from) ", re.I)


@dataclass(slots=True)
class GridRow:
    line: int
    cells: list[str]
    after_gap: bool
    """Whether an empty row comes just before this one."""


class Layout(NamedTuple):
    """Where a table's header is, and how much the rows around it look like a table."""

    fitting_rows: int
    """How many of the first rows have as many cells as the header, counting the header."""
    width: int
    header_line: int
    known_headers: int
    """How many of the header's cells are expected headers."""


def filled_rows(rows: Iterable[tuple[int, list[str]]]) -> Iterator[GridRow]:
    """The rows that are not empty."""
    after_gap = False
    for line, cells in rows:
        if cells and (cells[0].strip() or "".join(cells).strip()):
            yield GridRow(line, cells, after_gap)
            after_gap = False
        else:
            after_gap = True


def layout(rows: Iterable[GridRow], expected: Collection[str]) -> Layout:
    """Find the header: the row with the most `expected` names, or else the first full row."""
    top = list(islice(rows, ROWS_TO_LOOK_AT))
    if not top:
        return Layout(0, 0, 0, 0)
    filled = [_filled_columns(row.cells) for row in top]
    by_shape, usual_width = _header_by_shape(top, filled)
    names = [headers_among(row.cells, expected) for row in top]
    first = _header_by_names(top, names, by_shape)
    last = filled[first][-1]
    below = zip(top[first:], filled[first:], strict=True)
    fitting = sum(places[-1] <= last < len(row.cells) for row, places in below)
    return Layout(fitting, max(len(filled[first]), usual_width), top[first].line, len(names[first]))


def _header_by_shape(top: list[GridRow], filled: list[list[int]]) -> tuple[int, int]:
    """The index of the first row that is about as full as the median row, and the median width."""
    start, end = _first_after_titles(top, filled), len(top)
    while end > start + 2 and len(filled[end - 1]) == 1 < len(filled[start]):
        end -= 1
    usual = sorted(filled[start:end], key=len)[(end - start) // 2]
    # An index column, as pandas writes it, has no header.
    first = next(
        index
        for index in range(start, end)
        if len(filled[index]) > len(usual) * 2 / 3 or filled[index] == usual[1:]
    )
    return first, len(usual)


def _header_by_names(top: list[GridRow], names: list[dict[str, int]], by_shape: int) -> int:
    """The index of the row that has the most expected names, or `by_shape` if none has more.

    Shape alone can mislead: a title such as "Report:,Hiring audit" is as wide as a header.
    """
    best = by_shape
    for index, found in enumerate(names[:-1]):
        # A row of data can hold such a name too, as in a `dimension` of "gender". It then recurs.
        recurs = bool(found.items() & names[index + 1].items())
        # One name alone may be a title's, as in "Model,bot", unless it is the whole row.
        alone = len(_filled_columns(top[index].cells)) == 1 and not names[by_shape]
        stands_out = len(found) > 1 or alone or index == 0 or top[index].after_gap
        if len(found) > len(names[best]) and stands_out and not recurs:
            best = index
    return best


def grid_records(
    source: str, rows: Iterator[GridRow], header_line: int, only: Collection[str] | None
) -> Records:
    """The columns under the header on `header_line`, without repeats of it or closing notes."""
    header = next((row.cells for row in rows if row.line >= header_line), [])
    header = header[: _filled_columns(header)[-1] + 1] if header else []
    limits.check_shape(source, columns=len(header))
    width = len(header)
    parts = {
        index: [pl.Series(dtype=pl.String)]
        for index, name in enumerate(header)
        if only is None or label_key(name) in only
    }
    lines: list[int] = []
    if len(_filled_columns(header)) > 1:
        rows = _without_notes(source, rows, width)
    page: list[str] = []
    for page in _pages(source, rows, header, lines):
        for index, part in parts.items():
            part.append(pl.Series(page[index::width], dtype=pl.String))
    empty = pl.repeat(None, len(lines), dtype=pl.String, eager=True)
    columns = [
        (name, pl.concat(parts[index], rechunk=True) if index in parts else empty)
        for index, name in enumerate(header)
    ]
    return Records(columns, lines, last_row=() if only is None else page[-width:])


def _pages(
    source: str, rows: Iterator[GridRow], header: list[str], lines: list[int]
) -> Iterator[list[str]]:
    """The cells of many rows at a time, row after row. Each row's line is added to `lines`.

    A page is one flat list, because a list for each row would keep the garbage collector busy.
    """
    width = len(header)
    page: list[str] = []
    for row in rows:
        cells = row.cells
        if len(cells) != width:
            if len(cells) < width or "".join(cells[width:]).strip():
                raise InputError(
                    f"{source}, line {row.line}: this row has {len(cells)} cells, but the header "
                    f"has {width}. Check for a missing cell, an unclosed quotation mark, or a note "
                    "that is not part of the table."
                )
            cells = cells[:width]
        if cells != header:
            page += cells
            lines.append(row.line)
        if len(page) == ROWS_AT_ONCE * width:
            yield page
            page = []
    if page:
        yield page


def _filled_columns(cells: list[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell.strip()]


def _first_after_titles(top: list[GridRow], filled: list[list[int]]) -> int:
    """The index of the first row after titles that end with an empty row, or 0 if none do."""
    # A line such as "Date:,2024-01-01" is part of the title.
    wide = (index for index, places in enumerate(filled[:-1]) if len(places) > 1)
    start = next((i for i in wide if not top[i].cells[filled[i][0]].rstrip().endswith(":")), 0)
    return start if top[start].after_gap else 0


def _without_notes(source: str, rows: Iterator[GridRow], width: int) -> Iterator[GridRow]:
    """The rows without the notes at the end, such as "Source: HR".

    A row with one filled cell is held back until it is clear whether more data follows it.
    """
    held: list[GridRow] = []
    spaced = False
    for row in rows:
        cells = row.cells
        whole = len(cells) >= width and cells[width - 1].strip()
        if not whole and (
            len(_filled_columns(cells)) == 1 or (len(cells) < width and _is_note(row))
        ):
            held.append(row)
            continue
        if held:
            yield from held
            held.clear()
        spaced = row.after_gap
        yield row
    for row in held:
        short, apart = len(row.cells) < width, row.after_gap and not spaced
        if (short and apart) or ((short or row.after_gap) and _is_note(row)):
            return
        if apart:
            raise InputError(
                f"{source}, line {row.line}: this line comes after a blank line, so it could be a "
                "note or a row. If it is a note, delete it. If it is a row, delete the blank line "
                "above it."
            )
        yield row


def _is_note(row: GridRow) -> bool:
    return bool(_NOTE.match("".join(row.cells).strip()))
