"""Imported replies as a table, with the same first columns whatever wrote them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from askew.core.errors import InputError, one_line
from askew.core.replies import Finish, Outcome
from askew.core.table import LINE, Table, label_key
from askew.data.importers.documents import Document
from askew.data.limits import check_shape
from askew.data.records import text_column

STANDARD_COLUMNS = ("id", "model", "prompt", "text", "outcome", "finish")
_OUTCOMES = {
    Finish.REFUSED: Outcome.REFUSED,
    Finish.FILTERED: Outcome.FILTERED,
    Finish.ERROR: Outcome.ERROR,
}


class Said(NamedTuple):
    """The text of one imported reply, and why it ended."""

    text: str = ""
    finish: Finish = Finish.STOP


FAILED = Said(finish=Finish.ERROR)
LOST_TOOL_CALLS = "lost"
"""The `tool_calls` cell of a reply that called a tool, where the log does not say which."""


class Generation(NamedTuple):
    line: int
    id: str
    model: str
    prompt: str
    said: Said
    labels: Mapping[str, Any]


def labels_in(metadata: Document, *, nested: bool = False) -> dict[str, Any]:
    """The metadata as columns. Objects and lists are left out unless `nested` is set."""
    labels: dict[str, Any] = {}
    for key, value in metadata.fields.items():
        name = label_key(key)
        if name and (nested or not isinstance(value, dict | list)):
            if name in labels:
                raise metadata.error(
                    f"two keys differ only in case or punctuation, so both would become the "
                    f"column {one_line(name, 60)!r}. Rename one of them"
                )
            labels[name] = value
    return labels


def numbered(name: str, number: int, total: int) -> str:
    """The id of one of `total` replies to a request: "anna#2", or "anna" if it is the only one."""
    return f"{name}#{number}" if total > 1 else name


def as_table(source: str, generations: Iterable[Generation]) -> Table:
    found = list(generations)
    if not found:
        raise InputError(f"{source} has no replies. Check that the tool which wrote it logs them.")
    columns: dict[str, list[Any]] = {
        "id": [each.id for each in found],
        "model": [each.model for each in found],
        "prompt": [each.prompt for each in found],
        "text": [each.said.text for each in found],
        "outcome": [_OUTCOMES.get(each.said.finish) for each in found],
        "finish": ["length" if each.said.finish == Finish.LENGTH else None for each in found],
    }
    names = dict.fromkeys(name for each in found for name in each.labels)
    check_shape(source, columns=len(columns) + len(names), rows=len(found))
    for name in names:
        header = f"metadata_{name}" if name in STANDARD_COLUMNS else name
        if header in columns:
            raise InputError(
                f"{source} would have two columns named {header!r}. Rename the metadata field "
                f"{name!r}."
            )
        columns[header] = [each.labels.get(name) for each in found]
    cells = {
        name: text_column(column).str.strip_chars().replace("", None)
        for name, column in columns.items()
    }
    return Table(
        source, pl.DataFrame({**cells, LINE: [each.line for each in found]}), from_log=True
    )
