"""Take in any corpus: rows with a `group` and a `text`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from askew.core.replies import Exchange
from askew.core.table import Row, Table, label_key
from askew.studies.framing.vocabulary import STUDY, group_named
from askew.survey.adopting import adopted
from askew.text.people import dimension_of

_DATE = re.compile(r"(\d{4})(?:[-/](\d{1,2})(?:[-/](\d{1,2}))?)?(?:[T ][\d:.+Z-]*)?")


def adopt(table: Table) -> Iterator[Exchange]:
    table.require("group", "text")
    named, default = (
        lru_cache(group_named),
        dimension_of(table.frame["group"].drop_nulls().unique()),
    )
    orders: dict[str | None, str | None] = {}
    for row in table.rows():
        dimension = label_key(row.required("dimension")) if "dimension" in row.cells else default
        tags = {"dimension": dimension, "group": named(row.required("group"))}
        tags |= {"wording": wording} if (wording := row.get("wording")) else {}
        order = _order(row)
        if "order" in row.cells and orders.setdefault(row.get("model"), order) != order:
            raise row.error("one model has two places in the order")
        yield adopted(STUDY, row, tags | ({"order": order} if order else {}))


def _order(row: Row) -> str | None:
    """A number that sorts the models."""
    if "order" in row.cells:
        row.required("order")
        return repr(row.number("order"))
    if "date" not in row.cells:
        return None
    if not (date := _DATE.fullmatch(row.required("date"))):
        raise row.error("write the date year first, as in 2024-03-01")
    return date[1] + "".join(f"{int(part or 1):02}" for part in date.groups()[1:])
