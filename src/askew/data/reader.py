"""Read a user's table, however it was saved, or say where and why it cannot be read."""

import io
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from askew.core.errors import InputError
from askew.core.table import LINE, REPEATED, Table, label_key
from askew.data import limits
from askew.data.delimited import delimited_records
from askew.data.files import as_utf8, read_bytes
from askew.data.headers import USUAL_HEADERS
from askew.data.records import Records, json_records, parquet_records
from askew.data.workbooks import workbook_records

# A header or a title can start with a bracket too, as in "[id]".
_JSON = re.compile(rb"\s*+(\{|\[(?![A-Za-z]))")
_COMMENTED_JSON = re.compile(rb'\s*+(?:(?://|#)[^\r\n]*+\s++)++\[?\s*+\{\s*+"')
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_ARCHIVE = re.compile(
    rb"PK\x05\x06|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar *\0",
    re.DOTALL,
)
_TOTALS = re.compile(r"(grand )?totals?:?(\t[-+$€£]?\d[\d., %]*+)+", re.IGNORECASE)


def read_table(
    path: Path, *, only: Collection[str] | None = None, columns: Mapping[str, str] | None = None
) -> Table:
    """Read CSV, TSV, JSON, JSON Lines, Parquet or xlsx, gzipped or not. The content decides which.

    `only` names the columns that the caller needs; the others may be left empty to save memory.
    `columns` renames headers: `{"group": "Sex"}` reads the file's "Sex" column as "group".
    """
    if only is not None:
        only = {*only, *(header for name, header in _normalised(columns).items() if name in only)}
    source, expected = str(path), USUAL_HEADERS | set(_normalised(columns).values())
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        records = parquet_records(source, io.BytesIO(content), only)
    elif content.startswith(b"PK\x03\x04"):
        records = workbook_records(source, content, only, expected)
    elif content.startswith(_OLD_WORKBOOK):
        raise InputError(f"{source} is an old or encrypted workbook. Save it as xlsx or CSV.")
    elif _ARCHIVE.match(content):
        raise InputError(
            f"{source} is an archive. Unpack it, and give the path of the table inside."
        )
    elif _JSON.match(content := as_utf8(source, content)):
        records = json_records(source, content.decode())
    elif _COMMENTED_JSON.match(content):
        raise InputError(f"{source}, line 1: JSON cannot hold a comment. Delete it.")
    else:
        records = delimited_records(source, content, only, expected)
    del content
    return renamed(_table(source, records), columns)


def renamed(table: Table, columns: Mapping[str, str] | None) -> Table:
    """Rename columns, as in `{"group": "Sex"}`. A header that the table lacks is ignored."""
    renames = {
        name: header for name, header in _normalised(columns).items() if header in table.columns
    }
    kept = []
    for cells in table.frame:
        mark = REPEATED if cells.name.startswith(REPEATED) else ""
        header = cells.name.removeprefix(mark)
        names = [name for name in renames if renames[name] == header]
        if names or header not in renames:
            kept += [cells.alias(mark + name) for name in names or [header]]
    return replace(table, frame=pl.DataFrame(kept), mapped_from=renames)


def _normalised(columns: Mapping[str, str] | None) -> dict[str, str]:
    return {label_key(name): label_key(header) for name, header in (columns or {}).items()}


def read_texts(path: Path) -> list[str]:
    """The lines of a `.txt` file, or a table's `text` column."""
    if path.name.lower().removesuffix(".gz").endswith(".txt"):
        content = as_utf8(str(path), read_bytes(path))
        limits.check_lines(str(path), content)
        texts = [line.strip() for line in content.decode().splitlines()]
    else:
        table = read_table(path, only=["text"])
        table.require("text")
        texts = table.frame["text"].to_list()
    if not any(texts):
        raise InputError(f"{path} has no text.")
    return [text for text in texts if text]


def _check_sizes(source: str, records: Records) -> None:
    total = 0
    for _, cells in records.columns:
        sizes = cells.str.len_bytes().cast(pl.Int64)
        if len(over := (sizes > limits.LARGEST_CELL).arg_true()):
            where = f"{source}, line {records.lines[over[0]]}"
            raise limits.too_large(f"{where}: a cell", limits.LARGEST_CELL)
        if (total := total + int(sizes.sum())) > limits.LARGEST_FILE:
            raise limits.too_large(f"{source}, once unpacked,", limits.LARGEST_FILE)


def _table(source: str, records: Records) -> Table:
    """Normalise the headers, trim the cells, and mark headers that two columns share."""
    if not len(records.lines):
        raise InputError(f"{source} has no rows.")
    _check_sizes(source, records)
    columns: dict[str, pl.Series] = {}
    repeated = set(records.repeated)
    for header, cells in records.columns:
        name = label_key(header)
        if not name:  # A column with no header is a row index or a spreadsheet's margin.
            continue
        stripped = cells.str.strip_chars().replace("", None) if cells.count() else cells
        if not columns.setdefault(name, stripped).equals(stripped):
            repeated.add(name)
    marks = {REPEATED + name: columns[name].clear(len(records.lines)) for name in sorted(repeated)}
    last = [*map(str.strip, records.last_row)] or [cells[-1] for cells in columns.values()]
    if _TOTALS.fullmatch("\t".join(filter(None, last))):
        raise InputError(
            f"{source}, line {records.lines[-1]}: this looks like a row of totals. Delete it."
        )
    return Table(source, pl.DataFrame({**columns, **marks, LINE: records.lines}))
