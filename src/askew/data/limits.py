"""How large an input may be. Each limit is far above real use, and is there to fail early."""

from askew.core.errors import InputError

MB = 10**6

LARGEST_FILE = 2000 * MB
"""This also limits the unpacked size of a gzip, xlsx or Parquet file."""
LONGEST_LINE = 100 * MB
"""This does not apply to JSON, which is often saved as one line."""
LARGEST_CELL = 20 * MB
MOST_COLUMNS = 10_000
MOST_CELLS = 50_000_000
"""Rows times columns, in the formats where a small file can stand for a vast table."""
DEEPEST_NESTING = 100
LARGEST_CONFIG = 2 * MB
LARGEST_IMAGE = 500 * MB
MOST_PIXELS = 120_000_000
SHORTEST_SIDE = 16


def too_large(what: str, limit: int) -> InputError:
    return InputError(f"{what} is over the limit of {limit / MB:g} MB.")


def too_deep(what: str) -> InputError:
    return InputError(f"{what} is nested too deeply: the limit is {DEEPEST_NESTING} levels.")


def check_shape(source: str, *, columns: int, rows: int = 0) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{source} is over the limit of {MOST_COLUMNS:,} columns.")
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{source} spans {rows:,} rows by {columns:,} columns, over the limit of "
            f"{MOST_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )


def check_lines(source: str, content: bytes) -> None:
    start = 0
    while (end := start + LONGEST_LINE + 1) <= len(content):
        last = max(content.rfind(b"\n", start, end), content.rfind(b"\r", start, end))
        if last < 0:
            raise too_large(f"{source}, line {line_at(content, start)}: the line", LONGEST_LINE)
        start = last + 1


def line_at(content: bytes, position: int) -> int:
    feeds, returns, both = (content.count(end, 0, position) for end in (b"\n", b"\r", b"\r\n"))
    return feeds + returns - both + 1
