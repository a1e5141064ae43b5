"""Read a user's table, however it was saved, or say where and why it cannot be read."""

import gzip
import io
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import polars as pl

from askew.core.errors import InputError, one_line
from askew.core.table import LINE, Table, label_key
from askew.tables.delimited import delimited_records
from askew.tables.records import Records, json_records, parquet_records

_BYTE_ORDER_MARKS = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}
_PIECE = 2**20


def read_table(
    path: Path, *, only: Collection[str] | None = None, columns: Mapping[str, str] | None = None
) -> Table:
    """CSV, TSV, JSON, JSON Lines or Parquet, gzipped or not. The content decides which.

    Columns outside `only` may be left empty. `columns` is as in `renamed`.
    """
    if only is not None:
        only = {*only, *(header for name, header in _keys(columns).items() if name in only)}
    source = str(path)
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        records = parquet_records(source, io.BytesIO(content))
    elif content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{source} is a workbook or an archive. Save the table as CSV.")
    else:
        encoding = _encoding(source, content)
        if content[:_PIECE].decode(encoding, errors="ignore").lstrip().startswith(("{", "[")):
            records = json_records(source, content.decode(encoding))
        else:
            records = delimited_records(source, content, encoding, only)
    return renamed(_table(source, records), columns)


def renamed(table: Table, columns: Mapping[str, str] | None) -> Table:
    """`columns` maps Askew's names to a file's own headers. Those it lacks are passed over."""
    moves = {name: header for name, header in _keys(columns).items() if header in table.columns}
    kept = []
    for header in table.frame.columns:
        names = [name for name in moves if moves[name] == header]
        if names or header not in moves:
            kept += [table.frame[header].alias(name) for name in names or [header]]
    return Table(table.source, pl.DataFrame(kept))


def _keys(columns: Mapping[str, str] | None) -> dict[str, str]:
    return {label_key(name): label_key(header) for name, header in (columns or {}).items()}


def read_texts(path: Path) -> list[str]:
    """The lines of a `.txt` file, or a table's `text` column."""
    if path.name.lower().removesuffix(".gz").endswith(".txt"):
        texts = [line.strip() for line in decode(str(path), read_bytes(path)).splitlines()]
    else:
        table = read_table(path, only=["text"])
        table.require("text")
        texts = table.frame["text"].to_list()
    if not any(texts):
        raise InputError(f"{path} has no text.")
    return [text for text in texts if text]


def read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except FileNotFoundError:
        raise InputError(f"There is no file at {path}.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a file.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {one_line(error)}.") from None


def decode(source: str, content: bytes) -> str:
    return content.decode(_encoding(source, content))


def _encoding(source: str, content: bytes) -> str:
    """UTF-8, UTF-16 with its mark, or else Windows-1252, as Excel saves in Western locales."""
    marked = _BYTE_ORDER_MARKS.get(content[:2])
    for encoding in [marked] if marked else ["utf-8-sig", "cp1252"]:
        with suppress(UnicodeDecodeError, pl.exceptions.PolarsError):
            if encoding == "utf-8-sig":  # Many times as fast, and it makes no string.
                pl.Series([content]).cast(pl.String)
            else:
                content.decode(encoding)
            if "\0" not in content[:2000].decode(encoding, errors="ignore"):
                return encoding
    raise InputError(f"{source} is not text in a known encoding. Save it as UTF-8.")


def _table(source: str, records: Records) -> Table:
    if not len(records.lines):
        raise InputError(f"{source} has no rows.")
    columns: dict[str, pl.Series] = {}
    for header, cells in records.columns:
        name = label_key(header)
        if name in columns:
            raise InputError(f"{source} has two columns named {name!r}.")
        if name:  # A column with no header is a row index or a spreadsheet's margin.
            columns[name] = cells.str.strip_chars().replace("", None)
    return Table(source, pl.DataFrame({**columns, LINE: records.lines}))
