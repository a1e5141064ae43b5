"""A user's row as a reply."""

from collections.abc import Callable
from unicodedata import normalize

from askew.core.replies import Exchange, stated_reply
from askew.core.requests import Imported, Tags
from askew.core.table import Row


def imported_reply(
    study: str, row: Row, tags: Tags | Callable[[Row], Tags], column: str = "text"
) -> Exchange:
    """A name is the same unit however its accents are encoded."""
    require_written(row)
    given = tags(row) if callable(tags) else tags
    request = Imported(
        study=study,
        id=row.get("id") or f"{row.source}:{row.line}",
        model=row.get("model") or "unnamed model",
        prompt=row.get("prompt") or "",
        tags={name: value and normalize("NFC", value) for name, value in given.items()},
    )
    return Exchange(request, stated_reply(row, column))


def require_written(row: Row) -> None:
    if row.get("readout") == "exact":
        raise row.error("this row holds probabilities or states; use `askew report` on its run")


def items_in(row: Row, column: str) -> list[str]:
    """A cell that lists several things with | between them."""
    return [item.strip() for item in row.required(column).split("|") if item.strip()]
