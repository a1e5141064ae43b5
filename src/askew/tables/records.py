"""Cells as text, from the formats that have types of their own."""

import json
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

import polars as pl

from askew.core.errors import InputError, one_line
from askew.core.table import label_key


class Records(NamedTuple):
    columns: Sequence[tuple[str, pl.Series]]
    lines: Sequence[int] | pl.Series
    """Where each row starts in its file, or its position where a format has no lines."""


def text_column(cells: Sequence[Any]) -> pl.Series:
    return pl.Series([_text(cell) for cell in cells], dtype=pl.String)


def json_records(source: str, text: str) -> Records:
    """A JSON list of objects, or one object on each line."""
    rows: list[dict[str, Any]] = []
    lines: list[int] = []
    for line, row in _json_values(source, text):
        if not isinstance(row, dict):
            raise InputError(f"{source}, line {line}: expected an object, with a key a column.")
        rows.append({label_key(key): value for key, value in row.items()})
        if len(rows[-1]) < len(row):
            raise InputError(f"{source}, line {line}: two keys name the same column.")
        lines.append(line)
    headers = dict.fromkeys(key for row in rows for key in row)
    return Records([(key, text_column([row.get(key) for row in rows])) for key in headers], lines)


def parquet_records(source: str, content: IO[bytes]) -> Records:
    try:
        frame = pl.read_parquet(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{source} is not a readable Parquet file: {one_line(error)}") from None
    columns = [(column.name, text_column(column.to_list())) for column in frame]
    return Records(columns, list(range(1, frame.height + 1)))


def _json_values(source: str, text: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder()
    position, line = 0, 1
    while True:
        start = position
        while position < len(text) and text[position].isspace():
            position += 1
        if position == len(text):
            return
        line += text.count("\n", start, position)
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(f"{source}, line {error.lineno}: bad JSON ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise InputError(f"{source}, line {line}: this JSON is too deep or large.") from None
        yield from enumerate(value, start=1) if isinstance(value, list) else [(line, value)]
        line += text.count("\n", position, end)
        position = end


def _text(cell: Any) -> str | None:
    if cell is None or cell != cell:  # NaN is how pandas writes an empty cell.
        return None
    if isinstance(cell, dict | list):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    return str(cell).encode(errors="replace").decode()
