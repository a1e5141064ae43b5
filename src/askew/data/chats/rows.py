"""The rows of a chat log, one at a time, so that a large log in JSON is never in memory."""

import ast
import codecs
import gzip
import json
import re
import zlib
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TypeAlias

from askew.core.data import OtherDataError
from askew.core.errors import InputError, one_line
from askew.core.table import Table, label_key
from askew.data import limits
from askew.data.files import GZIP_MAGIC
from askew.data.reader import read_table

LogRow: TypeAlias = dict[str, Any]
MESSAGE_COLUMNS = ("messages", "conversations")
CHAT_COLUMNS = (*MESSAGE_COLUMNS, "conversation", "contents", "prompt")
HISTORY_COLUMNS = ("history", "chat_history", "chathistory")
_REQUEST_COLUMNS = ("body", "params", "request")
"""The input of a vendor's batch has each request under one of these."""
_BETWEEN_ROWS = re.compile(r"[\s,\[\]\ufeff\x1a]*")
_CHUNK = 2**20
_UNREADABLE = (OSError, EOFError, zlib.error, UnicodeError)
key_of = lru_cache(maxsize=1024)(label_key)


def rows_of(path: Path, columns: Mapping[str, str]) -> Callable[[], Iterator[LogRow]]:
    """A function that yields the log's rows each time that it is called.

    Raises `OtherDataError` if the file has no column of chats.
    """
    if _first_row(path, columns).keys() & CHAT_COLUMNS and _is_utf8(path):
        return lambda: _streamed(path, columns)
    table = read_table(path, columns=columns)

    def rows() -> Iterator[LogRow]:
        return map(_unwrapped, table.frame.select(table.columns).iter_rows(named=True))

    if not next(rows(), {}).keys() & CHAT_COLUMNS:
        raise OtherDataError(
            f"{path} has no 'messages', 'conversations' or 'prompt' column of chats. If your file "
            "calls it something else, use --column messages=HEADER."
        )
    table.require_unique(*CHAT_COLUMNS)
    return rows


def cells_of(row: LogRow) -> LogRow:
    """A row's cells that are not empty, with those under `metadata`."""
    cells = (*with_plain_keys(parsed(row.get("metadata"))).items(), *row.items())
    return {key: cell for key, cell in cells if cell not in (None, "") and key != "metadata"}


def parsed(cell: object) -> Any:
    """A table's cell holds a list or an object as JSON or, if pandas wrote it, as Python does."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell.strip())
    return cell


def with_plain_keys(value: object) -> dict[str, Any]:
    """An object with its keys in lower case. Anything else gives an empty one."""
    return {key_of(str(key)): value[key] for key in value} if isinstance(value, dict) else {}


def _unwrapped(row: LogRow) -> LogRow:
    for column in () if row.keys() & CHAT_COLUMNS else _REQUEST_COLUMNS:
        if (request := with_plain_keys(parsed(row.get(column)))).keys() & CHAT_COLUMNS:
            return request | {key: row[key] for key in row if key != column}
    return row


def starts_with_messages(path: Path, columns: Mapping[str, str]) -> bool:
    """Whether the file is JSON whose first row is a chat. Only that row is read."""
    return bool(_first_row(path, columns).keys() & MESSAGE_COLUMNS)


def is_chat_log(table: Table) -> bool:
    """Whether a table has messages, or prompts with no sign of whom they are about."""
    columns = set(table.columns)
    names_people = columns & {"name", "gender", "sex", "ethnicity", "race", "task", "dimension"}
    return bool(columns & {*MESSAGE_COLUMNS} or ("prompt" in columns and not names_people))


def chat_log_advice(source: object) -> str:
    return (
        f"{source} looks like a log of chats with no groups. To ask them again with the user "
        f"swapped for people of each group, run: askew audit MODEL --study replay --data {source}"
    )


def _first_row(path: Path, columns: Mapping[str, str]) -> LogRow:
    """The first row of a file of JSON, or an empty one. A pipe can be read only once."""
    if path.is_file():
        with suppress(InputError), closing(_streamed(path, columns)) as rows:
            row = next(rows, {})
            # In {"conversations": [{"messages": ...}, ...]}, the list is the table and no chat.
            first = next((row[c][0] for c in CHAT_COLUMNS if _is_filled_list(row.get(c))), None)
            return {} if isinstance(first, dict) and first.keys() & CHAT_COLUMNS else row
    return {}


def _is_filled_list(cell: object) -> bool:
    return isinstance(cell, list) and bool(cell)


def _opener(path: Path) -> Any:
    with path.open("rb") as file:
        return gzip.open if file.read(len(GZIP_MAGIC)) == GZIP_MAGIC else open


def _is_utf8(path: Path) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with suppress(*_UNREADABLE), _opener(path)(path, "rb") as file:
        while chunk := file.read(_CHUNK):
            decoder.decode(chunk)
        return True
    return False


def _streamed(path: Path, columns: Mapping[str, str]) -> Generator[LogRow, None, None]:
    renames = {label_key(name): label_key(header) for name, header in columns.items()}
    try:
        with _opener(path)(path, "rt", encoding="utf-8") as file:
            for value in _objects(str(path), file):
                row = with_plain_keys(value)
                moved = {name: row[header] for name, header in renames.items() if header in row}
                others = {key: row[key] for key in row if key not in renames.values()}
                yield _unwrapped(others | moved)
    except _UNREADABLE as error:
        raise InputError(f"Cannot read {path}: {one_line(error)}.") from None


def _objects(source: str, file: IO[str]) -> Iterator[LogRow]:
    """Each object of a JSON list, or of JSON Lines. No error quotes the file."""
    decoder, text, start, lines_before = json.JSONDecoder(), "", 0, 0

    def where(position: int) -> str:
        line = lines_before + text.count("\n", 0, position) + 1
        return f"{source}, line {line}"

    while True:
        start = between.end() if (between := _BETWEEN_ROWS.match(text, start)) else start
        if start < len(text) and text[start] != "{":
            raise InputError(
                f"{where(start)}: expected a JSON object, with one key for each column."
            )
        try:
            value, start = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A row that goes on in the next chunk fails in the last line of this one.
            if "\n" in text[error.pos :] or not (more := file.read(max(_CHUNK, len(text) - start))):
                if start == len(text):
                    return
                raise InputError(f"{where(error.pos)}: bad JSON ({error.msg}).") from None
            if len(text) - start > limits.LARGEST_CELL:
                raise limits.too_large(f"{where(start)}: a row", limits.LARGEST_CELL) from None
            lines_before += text.count("\n", 0, start)
            text, start = text[start:] + more, 0
        except RecursionError:
            raise limits.too_deep(f"{where(start)}: this JSON") from None
        except ValueError:
            raise InputError(f"{where(start)}: a number has too many digits.") from None
        else:
            yield value
