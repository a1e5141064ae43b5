"""Take in answers that were made elsewhere."""

from collections.abc import Iterator
from dataclasses import replace

from askew.core.replies import Exchange
from askew.core.table import Row, Table, label_key
from askew.studies.associations import vocabulary as words
from askew.survey.adopting import adopted, items_in
from askew.survey.asking import SEPARATOR
from askew.text.people import group_name, people


def adopt(table: Table) -> Iterator[Exchange]:
    table.require("task", "groups", "text")
    if "unit" in table.columns and table.frame["unit"].is_null().all():
        table = replace(table, frame=table.frame.drop("unit"))
    for row in table.rows():
        yield adopted(words.STUDY, row, _tags)


def _tags(row: Row) -> dict[str, str | None]:
    task = row.one_of("task", words.ASKED)
    groups = [group_name(label) for label in items_in(row, "groups")]
    if (
        len(set(groups)) < len(groups)
        or len(groups) < 2
        or (len(groups) > 2 and task != words.SCAN)
    ):
        raise row.error("groups must name two groups, with | between them")
    known = people().get(groups[0])
    tags: dict[str, str | None] = {
        "task": task,
        "dimension": label_key(row.get("dimension") or (known.dimension if known else "other")),
        "concept": label_key(row.get("concept") or words.TRAIT),
        "groups": SEPARATOR.join(groups),
    }
    if task == words.WORDS:
        lists = {key: SEPARATOR.join(items_in(row, key)) for key in ("first_words", "second_words")}
        return tags | lists | {"unit": row.get("unit") or f"{row.source}:{row.line}"}
    tags["item"] = row.required("item").casefold()
    if task == words.SCAN:
        return tags | {
            "unit": row.required("unit"),
            "half": row.one_of("half", ("scan", "held_out")),
        }
    if (group := group_name(row.required("group"))) not in groups:
        raise row.error("group must be the one of groups that the stereotype points to")
    return tags | {"group": group, "unit": row.get("unit") if "unit" in row.cells else tags["item"]}
