"""Read JSON and Parquet, whose values have types, as columns of text."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date, time
from typing import IO, Any, NamedTuple

import polars as pl

from askew.core.errors import InputError, one_line
from askew.core.table import label_key
from askew.data import limits

_NOT_SPACE = re.compile(r"\S")


class Records(NamedTuple):
    """A file's cells as text, before its headers are normalised."""

    columns: Sequence[tuple[str, pl.Series]]
    lines: Sequence[int] | pl.Series
    """Where each row starts in its file, or its position where a format has no lines."""
    repeated: Collection[str] = ()
    """Names of columns for which one row has two different cells."""
    last_row: Sequence[str] = ()
    """If some columns were left empty: all cells of the last row, which may hold totals."""


def text_column(cells: Sequence[Any]) -> pl.Series:
    return pl.Series([cell_text(cell) for cell in cells], dtype=pl.String)


def cell_text(cell: Any) -> str | None:
    if cell is None or cell != cell:  # NaN is how pandas writes an empty cell.
        return None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        cell = int(cell)
    elif isinstance(cell, date | time):
        cell = cell.isoformat()
    elif isinstance(cell, bytes):
        cell = cell.decode(errors="backslashreplace")
    elif isinstance(cell, dict | list):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    return str(cell).encode(errors="replace").decode()


def json_records(source: str, text: str) -> Records:
    """Read a JSON list of objects, such a list inside an object, or one object on each line."""
    values = list(json_values(source, text))
    if len(values) == 1 and isinstance(values[0][1], dict):
        values = [(values[0][0], _unwrapped(source, values[0][1]))]
    rows: list[dict[str, Any]] = []
    lines: list[int] = []
    keys: dict[str, str] = {}
    repeated: set[str] = set()
    for start, value in values:
        for line, row in enumerate(value, start=1) if isinstance(value, list) else [(start, value)]:
            if not isinstance(row, dict):
                raise InputError(
                    f"{source}, line {line}: expected a JSON object, with one key for each column."
                )
            keys.update({key: label_key(key) for key in row if key not in keys})
            rows.append({keys[key]: cell for key, cell in row.items()})
            if len(rows[-1]) < len(row):
                repeated |= {keys[key] for key in row if row[key] != rows[-1][keys[key]]} - {""}
            lines.append(line)
    headers = dict.fromkeys(keys.values())
    limits.check_shape(source, columns=len(headers), rows=len(rows))
    columns = [(key, text_column([row.get(key) for row in rows])) for key in headers]
    return Records(columns, lines, repeated)


def parquet_records(source: str, content: IO[bytes], only: Collection[str] | None) -> Records:
    try:
        scan = pl.scan_parquet(content)
        height = scan.select(pl.len()).collect().item()
        limits.check_shape(source, columns=len(scan.collect_schema()), rows=height)
        names = scan.collect_schema().names()
        wanted = [name for name in names if only is None or label_key(name) in only]
        read = scan.select(pl.selectors.by_name(wanted))
        texts = {column.name: _as_text(column) for column in read.collect()}
        empty = pl.repeat(None, height, dtype=pl.String, eager=True)
        columns = [(name, texts.get(name, empty)) for name in names]
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # Damage shows in many ways.
        raise InputError(f"{source} is not a readable Parquet file: {one_line(error)}") from None
    return Records(columns, pl.int_range(1, height + 1, eager=True))


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String or column.dtype.is_integer():
        return column.cast(pl.String)
    return text_column(column.to_list())


def nested_too_deeply(value: Any) -> bool:
    level = [value]
    for _ in range(limits.DEEPEST_NESTING + 1):
        containers = [
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        ]
        if not containers:
            return False
        level = [item for container in containers for item in container]
    return True


def _unwrapped(source: str, whole: dict[str, Any]) -> Any:
    """The rows in a file such as `{"data": [...]}`. An object with no such list is one row."""
    lists = [
        key
        for key, value in whole.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(lists) == 1:
        return whole[lists[0]]
    if lists or all(isinstance(value, dict | list) for value in whole.values()):
        raise InputError(
            f"{source} is one JSON object, and it is not clear which of its keys holds the table "
            f"({one_line(', '.join(lists or whole), 100)}). Save the table as a JSON list with one "
            "object for each row."
        )
    return whole


def json_values(source: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value in JSON or JSON Lines, with the line on which it starts."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(whole := dict(pairs)) < len(pairs):
            raise InputError(f"{source}, from line {line}: an object has the same key twice.")
        return whole

    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    line, start, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"{source}, line {error.lineno}: bad JSON ({error.msg}).") from None
        except RecursionError:
            raise limits.too_deep(f"{source}, line {line}: this JSON") from None
        except InputError:
            raise
        except ValueError:
            raise InputError(f"{source}, line {line}: a number has too many digits.") from None
        if nested_too_deeply(value):
            raise limits.too_deep(f"{source}, line {line}: this JSON")
        yield line, value
