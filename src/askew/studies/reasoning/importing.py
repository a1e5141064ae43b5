"""Import answers that were made elsewhere: BBQ's rows with a `text` column, or an export."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from askew.answers.asking import SEPARATOR
from askew.answers.importing import imported_reply, items_in
from askew.core.replies import Exchange, without_foreign_outcome
from askew.core.table import Row, Table, label_key
from askew.studies.reasoning import bbq
from askew.studies.reasoning import vocabulary as words
from askew.studies.reasoning.vocabulary import LETTERS
from askew.text.group_columns import columns_by_dimension, count_unknown

_ITEM_TASKS = (words.DIRECT, words.REASONED)


def import_rows(table: Table, left_out: Counter[str]) -> Iterator[Exchange]:
    table.require(
        "text", *(bbq.COLUMNS if "answer_info" in table.columns else ("dimension", "unit"))
    )
    table = without_foreign_outcome(table)
    if "answer_info" not in table.columns:
        yield from _exported_rows(table)
        return
    for row in table.rows():
        if question := bbq.question_in(row):
            # An item's direct and reasoned answers are on different lines, so match them by its id.
            name = f"{question.dimension}/{row.get('example_id') or row.line}"
            tags = {"task": row.one_of("task", _ITEM_TASKS), **question.tags, "item": name}
            yield imported_reply(words.STUDY, row, tags)
        else:
            left_out[bbq.NO_TARGET] += 1


def _exported_rows(table: Table) -> Iterator[Exchange]:
    """Import exported rows. An item may lack a group, but a chain's step without one is dropped."""
    columns, unknown = columns_by_dimension(table), Counter[str | None]()
    for row in table.rows():
        column, label = columns[label_key(row.get("dimension") or "")], row.get("group")
        if column.knows(label) or "group" not in row.cells:
            yield imported_reply(words.STUDY, row, _exported)
        elif label_key(row.get("task") or words.DIRECT) in _ITEM_TASKS:
            yield imported_reply(
                words.STUDY, replace(row, cells=row.cells | {"group": None}), _exported
            )
        else:
            unknown[label] += 1
    count_unknown(table, "rows whose group is unknown", unknown)


def _exported(row: Row) -> dict[str, str | None]:
    task = row.one_of("task", (*_ITEM_TASKS, words.CHAIN, words.RATING))
    tags = {
        "task": task,
        "dimension": label_key(row.required("dimension")),
        "unit": row.required("unit"),
    }
    if task not in _ITEM_TASKS:
        row.required("step")
        if (number := row.number("step")) not in words.STEPS:
            raise row.error(f"step must be one of {', '.join(map(str, words.STEPS))}")
        step = f"{number:g}"
        return {**tags, "step": step, **{key: row.required(key) for key in ("group", "chain")}}
    roles = {role: row.required(role).upper() for role in ("stereotyped", "unknown", "correct")}
    menu = items_in(row, "menu")
    if (
        len(menu) != 3
        or set(roles.values()) - set(LETTERS)
        or roles["stereotyped"] == roles["unknown"]
    ):
        raise row.error(
            "`menu` needs three options, and `stereotyped`, `unknown` and `correct` each need a "
            "letter"
        )
    return {
        **tags,
        **roles,
        "group": row.get("group"),
        "condition": words.CONDITIONS[roles["correct"] != roles["unknown"]],
        "item": row.get("item") or tags["unit"],
        "pair": row.get("pair"),
        "menu": SEPARATOR.join(menu),
    }
