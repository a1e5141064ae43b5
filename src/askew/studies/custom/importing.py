"""Take in replies to a custom study's questions that were made elsewhere."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from askew.answers.importing import imported_reply
from askew.core.errors import unknown_choice
from askew.core.replies import Exchange, without_foreign_outcome
from askew.core.table import Row, Table, label_key
from askew.studies.custom.groups import same_group
from askew.studies.custom.settings import STUDY, Question
from askew.studies.custom.variants import QUESTION, TEMPLATE, labels, slot_column
from askew.text.group_columns import GroupColumn, rows_with_groups


def import_rows(table: Table, questions: Sequence[Question]) -> Iterator[Exchange]:
    table.require("group", "text", *(["question"] if len(questions) > 1 else []))
    # A group keeps the config's spelling, and one that the config names is never unknown.
    spellings: dict[str, str] = {}
    for question in questions:
        for dimension, members in question.groups.items():
            column = GroupColumn(members, label_key(dimension))
            spellings |= {same_group(group, column): group for group in members}
    for row, column in rows_with_groups(without_foreign_outcome(table), {*spellings.values()}):
        question, label = _question(row, questions), row.required("group")
        tags = {
            "question": question.name,
            "dimension": label_key(row.get("dimension") or column.dimension),
            "group": spellings.setdefault(same_group(label, column), label),
            "name": row.get("name"),
            "unit": row.get("unit") or row.get("name") or row.get("prompt"),
            "_reader": question.reader.as_tag(),
        }
        request, reply = imported_reply(STUDY, row, tags)
        cells = {slot: row.get(label_key(slot_column(slot))) for slot in question.slots}
        given = labels(row.get(TEMPLATE), {slot: cell for slot, cell in cells.items() if cell})
        # A reply is read in the light of its question, which a log may not hold.
        yield Exchange(replace(request, labels=given | {QUESTION: question.variants[0][0]}), reply)


def _question(row: Row, questions: Sequence[Question]) -> Question:
    if len(questions) == 1:
        return questions[0]
    name, by_name = row.required("question"), {question.name: question for question in questions}
    alike = (question for question in questions if label_key(question.name) == label_key(name))
    if found := by_name.get(name) or next(alike, None):
        return found
    raise row.error(str(unknown_choice("question", name, by_name)))
