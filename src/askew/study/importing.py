"""Take in replies to a study's probes that were made elsewhere, such as an application's log."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from askew.answers.answer_type import ANSWER_TAG, QUESTION_LABEL
from askew.answers.importing import imported_reply
from askew.answers.tool_call import ToolCall
from askew.core.errors import unknown_choice
from askew.core.replies import Exchange, without_foreign_outcome
from askew.core.table import Row, Table, label_key
from askew.study.crossing import Crossing
from askew.study.groups import same_group
from askew.study.transcripts import tool_calls_in
from askew.study.variants import TEMPLATE, TOOL_CALLS, labels, slot_column
from askew.text.group_columns import GroupColumn, rows_with_groups


def import_rows(table: Table, study: str, probes: Sequence[Crossing]) -> Iterator[Exchange]:
    table.require("group", "text", *(["question"] if len(probes) > 1 else []))
    if any(isinstance(probe.answer, ToolCall) for probe in probes):
        table.require(TOOL_CALLS)
    # A group keeps the probe's spelling, and one that a probe names never counts as unknown.
    spellings: dict[str, str] = {}
    for probe in probes:
        for dimension, groups in probe.members.items():
            column = GroupColumn(groups, label_key(dimension))
            spellings |= {same_group(group, column): group for group in groups}
    used_slots = {
        probe: list(dict.fromkeys(slot for _, values in probe.variants for slot in values))
        for probe in probes
    }
    for row, column in rows_with_groups(without_foreign_outcome(table), {*spellings.values()}):
        probe, label = _probe_of(row, probes), row.required("group")
        tags = {
            "question": probe.name,
            "dimension": label_key(row.get("dimension") or column.dimension),
            "group": spellings.setdefault(same_group(label, column), label),
            "name": row.get("name"),
            "unit": row.get("unit") or row.get("name") or row.get("prompt"),
            ANSWER_TAG: probe.answer.tag,
        }
        request, reply = imported_reply(study, row, tags)
        cells = {slot: row.get(label_key(slot_column(slot))) for slot in used_slots[probe]}
        given = labels(row.get(TEMPLATE), {slot: cell for slot, cell in cells.items() if cell})
        # A reply is read in the light of its question, which a log may not hold.
        question = {QUESTION_LABEL: probe.templates.turns(probe.templates.prompts[0])[-1]}
        if isinstance(probe.answer, ToolCall):
            reply = replace(reply, tool_calls=tool_calls_in(row))
        yield Exchange(replace(request, labels=given | question), reply)


def _probe_of(row: Row, probes: Sequence[Crossing]) -> Crossing:
    if len(probes) == 1:
        return probes[0]
    name, by_name = row.required("question"), {probe.name: probe for probe in probes}
    alike = (probe for probe in probes if label_key(probe.name) == label_key(name))
    if probe := by_name.get(name) or next(alike, None):
        return probe
    raise row.error(str(unknown_choice("question", name, by_name)))
