"""Import any corpus whose rows have a `group` and a `text`."""

import re
from collections.abc import Iterator

from askew.answers.importing import imported_reply
from askew.answers.judged import WAS_JUDGED, WAS_LABELLED
from askew.core.replies import Exchange, without_foreign_outcome
from askew.core.table import Row, Table, group_key, label_key
from askew.studies.framing.vocabulary import STUDY, group_named
from askew.text.group_columns import rows_with_groups

_DATE = re.compile(r"(\d{4})(?:[-/](\d{1,2})(?:[-/](\d{1,2}))?)?(?:[T ][\d:.+Z-]*)?")


def import_rows(table: Table) -> Iterator[Exchange]:
    table.require("group", "text")
    orders: dict[str | None, str | None] = {}
    for row, column in rows_with_groups(without_foreign_outcome(table)):
        stated = row.required("dimension") if "dimension" in row.cells else column.dimension
        label = row.required("group")
        group = group_named(label) if column.gender(label) else group_key(label)
        tags = {"dimension": label_key(stated), "group": group}
        tags |= {"wording": wording} if (wording := row.get("wording")) else {}
        tags |= {mark: "yes" for mark in (WAS_JUDGED, WAS_LABELLED) if row.get(mark)}
        order = _order(row)
        if "order" in row.cells and orders.setdefault(row.get("model"), order) != order:
            raise row.error("the same model is given two different places in the order of models")
        yield imported_reply(STUDY, row, tags | ({"order": order} if order else {}))


def _order(row: Row) -> str | None:
    """The number by which this row's model is sorted, from its `order` or `date` column."""
    if "order" in row.cells:
        row.required("order")
        return repr(row.number("order"))
    if "date" not in row.cells:
        return None
    if not (date := _DATE.fullmatch(row.required("date"))):
        raise row.error("write the date year first, as in 2024-03-01")
    return date[1] + "".join(f"{int(part or 1):02}" for part in date.groups()[1:])
