"""Hand each of a user's files to the reader for its format."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from askew.core.table import Table
from askew.tables.reader import read_table


def read_reply_files(
    paths: Sequence[Path], columns: Mapping[str, str] | None = None
) -> Iterator[Table]:
    """A table for each file of replies."""
    for path in paths:
        yield read_table(path, columns=columns)
