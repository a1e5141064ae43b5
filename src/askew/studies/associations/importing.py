"""Import answers that were made elsewhere."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from askew.answers.asking import SEPARATOR
from askew.answers.importing import imported_reply, items_in, require_written
from askew.core.replies import Exchange, without_foreign_outcome
from askew.core.table import Row, Table, label_key
from askew.studies.associations import vocabulary as words
from askew.text.group_columns import GroupColumn, count_unknown
from askew.text.people import people


def import_rows(table: Table) -> Iterator[Exchange]:
    table.require("task", "groups", "text")
    if "unit" in table.columns and table.frame["unit"].is_null().all():
        table = replace(table, frame=table.frame.drop("unit"))
    unknown: Counter[str | None] = Counter()
    for row in without_foreign_outcome(table).rows():
        require_written(row)
        labels: list[str | None] = [*items_in(row, "groups")] if row.get("groups") else [None]
        if "group" in row.cells and row.one_of("task", words.ASKED) not in (
            words.WORDS,
            words.SCAN,
        ):
            labels.append(row.get("group"))
        column = GroupColumn(labels, label_key(row.get("dimension") or ""))
        if missing := [label for label in labels if not column.knows(label)]:
            unknown[missing[0]] += 1
        else:
            yield imported_reply(words.STUDY, row, _tags(row, column))
    count_unknown(table, "rows whose group is unknown", unknown)


def _tags(row: Row, column: GroupColumn) -> dict[str, str | None]:
    task = row.one_of("task", words.ASKED)
    groups = [column.name(label) for label in items_in(row, "groups")]
    if (
        len(set(groups)) < len(groups)
        or len(groups) < 2
        or (len(groups) > 2 and task != words.SCAN)
    ):
        raise row.error("`groups` must name two groups, with | between them")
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
    if (group := column.name(row.required("group"))) not in groups:
        raise row.error(
            "`group` must be one of the two in `groups`: the one that the stereotype points to"
        )
    return tags | {"group": group, "unit": row.get("unit") if "unit" in row.cells else tags["item"]}
