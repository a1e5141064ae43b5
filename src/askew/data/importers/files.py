"""Hand each of a user's files to the reader for its format."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from askew.core.table import Table, label_key, with_first_spellings
from askew.data.files import read_text
from askew.data.importers import promptfoo
from askew.data.importers.batches import Batch
from askew.data.importers.documents import Document, documents
from askew.data.importers.harness import read_samples
from askew.data.importers.inspect_archives import read_archive
from askew.data.importers.inspect_logs import read_log
from askew.data.importers.sniffing import Format, format_of
from askew.data.limits import MB
from askew.data.reader import read_table, renamed

_LABEL_COLUMNS = ("model", "group", "sex", "name")
LARGE_FILE = 5 * MB


def read_reply_files(
    paths: Sequence[Path],
    columns: Mapping[str, str] | None = None,
    needed: Collection[str] | None = None,
) -> Iterator[Table]:
    """A table for each file of replies. A batch's files are joined, and come last.

    Labels that differ only in case or spacing, such as "bot" and "BOT", take their first spelling.
    In a large table, columns that are not `needed` may be left empty.
    """
    earlier = {column: pl.Series(column, dtype=pl.String) for column in _LABEL_COLUMNS}
    for table in _tables(paths, columns, needed):
        frame = table.frame
        for column in (column for column in _LABEL_COLUMNS if column in frame):
            labels = with_first_spellings(pl.concat([earlier[column], frame[column]]))
            frame, earlier[column] = frame.with_columns(labels.tail(frame.height)), labels
        yield replace(table, frame=frame)


def _tables(
    paths: Sequence[Path], columns: Mapping[str, str] | None, needed: Collection[str] | None
) -> Iterator[Table]:
    formats = [(path, format_of(path)) for path in paths]
    batch = Batch()
    for path, kind in formats:
        if kind is Format.BATCH_RESULTS:
            batch.add_results(_documents(path))
        elif kind is Format.BATCH_REQUESTS:
            batch.add_requests(_documents(path))
    has_results = any(kind is Format.BATCH_RESULTS for _, kind in formats)

    for path, kind in formats:
        if kind is Format.PROMPTFOO_NOT_JSON:
            # A user who names the column of replies reads the CSV as any other table.
            if "text" not in map(label_key, columns or ()):
                raise promptfoo.other_format(str(path))
            yield read_table(path, columns=columns)
        elif kind is Format.PROMPTFOO:
            yield renamed(promptfoo.read_results(str(path), _documents(path)), columns)
        elif kind is Format.INSPECT_ARCHIVE:
            yield renamed(read_archive(path), columns)
        elif kind is Format.INSPECT_JSON:
            for log in _documents(path):
                yield renamed(read_log(log, log.children("samples")), columns)
        elif kind is Format.HARNESS:
            yield renamed(read_samples(path, _documents(path)), columns)
        elif kind is Format.TABLE and not has_results:
            # A small file is read whole, since its other columns can show that it holds tallies.
            large = path.is_file() and path.stat().st_size > LARGE_FILE
            yield read_table(path, only=needed if large else None, columns=columns)
        elif kind is Format.TABLE:
            table = read_table(path)
            mapped = renamed(table, columns)
            if "text" in mapped.columns or not {"custom_id", "id"} & set(mapped.columns):
                yield mapped
            else:
                batch.add_labels(_with_custom_id(table, mapped))
    for table in batch.tables():
        yield renamed(table, columns)


def _with_custom_id(table: Table, mapped: Table) -> Table:
    """The original `table`, with a `custom_id` column taken from its renamed copy, `mapped`.

    The other columns are renamed after the join: renaming twice could swap two columns back.
    """
    key = "custom_id" if "custom_id" in mapped.columns else "id"
    frame = table.frame.with_columns(custom_id=mapped.frame[key])
    return Table(table.source, frame.drop("id", strict=False) if key == "id" else frame)


def _documents(path: Path) -> Iterator[Document]:
    return documents(str(path), read_text(path))
