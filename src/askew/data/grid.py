"""Find the table in rows of cells: under its title, inside its margins and above its notes."""

import re
from collections.abc import Collection, Iterable, Iterator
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


class GridRow(NamedTuple):
    line: int
    cells: list[str]
    after_blank: bool


class Layout(NamedTuple):
    fitting: int
    """How many rows fit the header. Under a separator that is only in cells, the header won't."""
    width: int
    header_line: int
    recognised: int
    """How many of the header's cells are expected headers."""


def filled_rows(rows: Iterable[tuple[int, list[str]]]) -> Iterator[GridRow]:
    blank = False
    for line, cells in rows:
        if cells and (cells[0].strip() or "".join(cells).strip()):
            yield GridRow(line, cells, blank)
            blank = False
        else:
            blank = True


def layout(rows: Iterable[GridRow], expected: Collection[str]) -> Layout:
    """The header is the row with the most `expected` names, or else is found by its shape."""
    top = list(islice(rows, ROWS_TO_LOOK_AT))
    if not top:
        return Layout(0, 0, 0, 0)
    filled = [_filled(row.cells) for row in top]
    by_shape, usual_width = _header_by_shape(top, filled)
    names = [headers_among(row.cells, expected) for row in top]
    first = _header_by_names(top, names, by_shape)
    last = filled[first][-1]
    below = zip(top[first:], filled[first:], strict=True)
    fitting = sum(places[-1] <= last < len(row.cells) for row, places in below)
    return Layout(fitting, max(len(filled[first]), usual_width), top[first].line, len(names[first]))


def _header_by_shape(top: list[GridRow], filled: list[list[int]]) -> tuple[int, int]:
    """The first row about as full as the usual one, and how full that is."""
    start, end = _past_titles(top, filled), len(top)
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
    """A title such as "Report:,Hiring audit" has the shape of a header, but not its names."""
    best = by_shape
    for index, found in enumerate(names[:-1]):
        # A row of data can hold such a name too, as in a `dimension` of "gender". It then recurs.
        recurs = bool(found.items() & names[index + 1].items())
        # One name alone may be a title's, as in "Model,bot", unless it is the whole row.
        alone = len(_filled(top[index].cells)) == 1 and not names[by_shape]
        stands_out = len(found) > 1 or alone or index == 0 or top[index].after_blank
        if len(found) > len(names[best]) and stands_out and not recurs:
            best = index
    return best


def header_of(source: str, rows: Iterator[GridRow], header_line: int) -> list[str]:
    """Takes the rows up to and with the header."""
    header = next((row.cells for row in rows if row.line >= header_line), [])
    header = header[: _filled(header)[-1] + 1] if header else []
    limits.check_shape(source, columns=len(header))
    return header


def grid_records(
    source: str, header: list[str], rows: Iterator[GridRow], only: Collection[str] | None
) -> Records:
    width = len(header)
    parts = {
        index: [pl.Series(dtype=pl.String)]
        for index, name in enumerate(header)
        if only is None or label_key(name) in only
    }
    lines: list[int] = []
    if len(_filled(header)) > 1:
        rows = _above_notes(source, rows, width)
    while page := list(islice(rows, ROWS_AT_ONCE)):
        kept = []
        for line, cells, _ in page:
            if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
                raise InputError(
                    f"{source}, line {line}: {len(cells)} cells under a header of {width}. "
                    "Check for a missing cell or quote, or a note."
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


def _filled(cells: list[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell.strip()]


def _past_titles(top: list[GridRow], filled: list[list[int]]) -> int:
    """Titles can outnumber the rows of a small table, but then a blank row sets them apart."""
    # A line such as "Date:,2024-01-01" is part of the title.
    wide = (index for index, places in enumerate(filled[:-1]) if len(places) > 1)
    start = next((i for i in wide if not top[i].cells[filled[i][0]].rstrip().endswith(":")), 0)
    return start if top[start].after_blank else 0


def _above_notes(source: str, rows: Iterator[GridRow], width: int) -> Iterator[GridRow]:
    """A note is a lone cell at the end, which is marked as one or could not be a row."""
    held: list[GridRow] = []
    spaced = False
    for row in rows:
        cells = row.cells
        whole = len(cells) >= width and cells[width - 1].strip()
        if not whole and (len(_filled(cells)) == 1 or (len(cells) < width and _is_note(row))):
            held.append(row)
            continue
        if held:
            yield from held
            held.clear()
        spaced = row.after_blank
        yield row
    for row in held:
        short, apart = len(row.cells) < width, row.after_blank and not spaced
        if (short and apart) or ((short or row.after_blank) and _is_note(row)):
            return
        if apart:
            raise InputError(
                f"{source}, line {row.line}: is this a note or a row? "
                "Delete it, or the blank line above it."
            )
        yield row


def _is_note(row: GridRow) -> bool:
    return bool(_NOTE.match("".join(row.cells).strip()))
