"""Read CSV, TSV and similar files, detecting the separator and the header row."""

import csv
import io
import re
from collections.abc import Collection, Iterator

from askew.core.errors import InputError
from askew.data import limits
from askew.data.grid import filled_rows, grid_records, layout
from askew.data.records import Records

SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 2**22
_QUOTED_CELL = re.compile(rb'(?<![^,;\t|\r\n]) *+"(?:[^"]++|"")*+"(?![^,;\t|\r\n])')
_DECLARED = re.compile(rb'"?sep=([^"\r\n\x80-\xff])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def delimited_records(
    source: str, content: bytes, only: Collection[str] | None, expected: Collection[str]
) -> Records:
    """Read the rows of a CSV or TSV file from its UTF-8 `content`.

    The column names in `expected` help to find the separator and the header row. If `only` is
    given, other columns may be left empty to save memory.
    """
    limits.check_lines(source, content)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LARGEST_CELL))
    separators = SEPARATORS
    if declared := _DECLARED.match(content):
        separators, content = declared[1].decode(), content[declared.end() :]
    separator = _separator(content, separators, expected)
    # If no header is found, read from line 1, which raises the error that explains why.
    header_line = layout(filled_rows(_rows(content, separator)), expected).header_line or 1
    rows = filled_rows(_rows(content, separator, source=source, start=header_line))
    return grid_records(source, rows, header_line, only)


def _separator(content: bytes, separators: str, expected: Collection[str]) -> str:
    """The separator that gives the most regular table. Text inside quoted cells is ignored."""
    sample = _QUOTED_CELL.sub(_without_separators, content[:_SAMPLE_BYTES])

    def score(separator: str) -> tuple[int, ...]:
        found = layout(filled_rows(_rows(sample, separator)), expected)
        return found.known_headers, found.width > 1, found.fitting_rows, found.width

    return max(separators, key=score)


def _without_separators(cell: re.Match[bytes]) -> bytes:
    return cell[0].translate(None, SEPARATORS.encode() + b'"\r\n') or b" "


def _rows(
    content: bytes, separator: str, *, source: str | None = None, start: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each row from line `start` on, with its line number.

    Bad quoting is an error if `source`, the file's name, is given, and is tolerated otherwise.
    """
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
            raise InputError(
                f"{source}, line {line}: bad quoting ({error}). Check for a quotation mark that is "
                "not closed."
            ) from None
