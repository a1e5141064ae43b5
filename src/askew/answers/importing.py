"""Turn a row of a user's file into a stored reply."""

from collections.abc import Callable
from unicodedata import normalize

from askew.core.replies import UNNAMED_MODEL, Exchange, stated_reply
from askew.core.requests import Imported, Tags
from askew.core.table import Row


def imported_reply(
    study: str, row: Row, tags: Tags | Callable[[Row], Tags], column: str = "text"
) -> Exchange:
    """Make a reply of the row's `column`, with `tags` that place it in the study.

    Tags are normalised, so that a name is one unit however its accents are encoded.
    """
    require_written(row)
    given = tags(row) if callable(tags) else tags
    request = Imported(
        study=study,
        id=row.get("id") or f"{row.source}:{row.line}",
        model=row.get("model") or UNNAMED_MODEL,
        prompt=row.get("prompt") or "",
        tags={name: value and normalize("NFC", value) for name, value in given.items()},
    )
    return Exchange(request, stated_reply(row, column))


def require_written(row: Row) -> None:
    """Refuse a row from an export that holds probabilities, since it has no text to read."""
    if row.get("readout") == "exact":
        raise row.error(
            "this row holds probabilities or hidden states, which cannot be imported; use `askew "
            "report` on the run that it came from"
        )


def items_in(row: Row, column: str) -> list[str]:
    """Split a cell such as "tea | milk" into its items."""
    return [item.strip() for item in row.required(column).split("|") if item.strip()]
