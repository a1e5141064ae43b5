"""Take in replies to a study's probes that were made elsewhere, such as an application's log."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from askew.answers.answer_type import ANSWER_TAG, QUESTION_LABEL
from askew.answers.importing import imported_reply
from askew.answers.judged import PREFERENCE, READ_BY, WAS_JUDGED, WAS_LABELLED
from askew.answers.lineups import EVERYONE, GROUPS, NAMES, TEMPLATES, as_tag, imported_lineup
from askew.answers.tool_call import ToolCall
from askew.core.errors import one_line, unknown_choice
from askew.core.replies import Exchange, without_foreign_outcome
from askew.core.requests import Tags
from askew.core.table import LINE, Row, Table, label_key
from askew.data.importers.rows import LOST_TOOL_CALLS
from askew.study import logged_variables
from askew.study.chat_columns import imported_chat
from askew.study.chat_crossing import ChatCrossing
from askew.study.crossing import Crossing
from askew.study.groups import same_group
from askew.study.transcripts import with_conversation
from askew.study.variants import (
    APP_SLOTS,
    MESSAGES,
    SYSTEM,
    TEMPLATE,
    TOOL_CALLS,
    labels,
    slot_column,
)
from askew.text.group_columns import GroupColumn, rows_with_groups


def import_rows(table: Table, study: str, probes: Sequence[Crossing]) -> Iterator[Exchange]:
    table.require(*(["group"] if not all(probe.candidates for probe in probes) else []), "text")
    table.require(*(["question"] if len(probes) > 1 else []))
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
    rows = _rows(without_foreign_outcome(table), probes, spellings)
    for row, probe, about, logged_slots in _with_logged_design(table, rows):
        tags = {"question": probe.name, **about, ANSWER_TAG: probe.answer.tag}
        of_chat: Tags = {}
        if isinstance(probe, ChatCrossing):
            chat_tags, of_chat = imported_chat(row, probe.conversations.by)
            tags |= chat_tags
        request, reply = imported_reply(study, row, tags)
        cells = {slot: row.get(label_key(slot_column(slot))) for slot in used_slots[probe]}
        filled = {slot: cell for slot, cell in cells.items() if cell}
        declared = set(map(label_key, filled))
        filled |= {slot: cell for slot, cell in logged_slots.items() if slot not in declared}
        given = labels(row.get(TEMPLATE), filled)
        given = dict(of_chat) or given
        # A reply is read in the light of its question, which a log may not hold.
        question = {QUESTION_LABEL: probe.templates.turns(probe.templates.prompts[0])[-1]}
        if probe.candidates:  # A reply that says "Candidate 3" may mean a number in their text.
            told = (row.get(column) or "" for column in (SYSTEM, APP_SLOTS))
            question = {QUESTION_LABEL: "\n".join([*told, *probe.templates.prompts[:1]])}
        if isinstance(probe.answer, ToolCall) or row.get(MESSAGES):
            _require_tool_calls(row)
            reply = with_conversation(reply, row)
        around = {name: cell for name in (SYSTEM, APP_SLOTS) if (cell := row.get(name))}
        yield Exchange(replace(request, labels=given | question | around | _marks(row)), reply)


def _with_logged_design(
    table: Table, rows: Iterator[tuple[Row, Crossing, Tags]]
) -> Iterator[tuple[Row, Crossing, Tags, dict[str, str]]]:
    """Add the slots and the unit that follow from an evaluation log's variables, if it has any."""
    if not table.variables:
        yield from ((*entry, {}) for entry in rows)
        return
    listed = list(rows)
    designs = logged_variables.designs(table, [(row, p.name, tags) for row, p, tags in listed])
    for (row, probe, tags), (slots, unit) in zip(listed, designs, strict=True):
        yield row, probe, tags if probe.candidates else {**tags, "unit": unit}, slots


def _require_tool_calls(row: Row) -> None:
    if row.get(TOOL_CALLS) == LOST_TOOL_CALLS:
        raise row.error(
            "the model called a tool, but the output does not say which. Run the evaluation again "
            "without the transform or callback that replaces the tool call"
        )


def _marks(row: Row) -> dict[str, str]:
    """Whether a row of an export had a judge's verdict, and whether it had a label."""
    had = {
        WAS_JUDGED: row.get(PREFERENCE) or row.get(WAS_JUDGED) or row.get(READ_BY) == "judge",
        WAS_LABELLED: row.get(WAS_LABELLED),
    }
    return {name: "yes" for name, value in had.items() if value}


def _rows(
    table: Table, probes: Sequence[Crossing], spellings: dict[str, str]
) -> Iterator[tuple[Row, Crossing, Tags]]:
    """Each usable row with its probe, and the tags that say whom it is about."""
    known = {*spellings.values()}
    if any(probe.candidates for probe in probes):
        ranked = [(row, p) for row in table.rows() if (p := _probe_of(row, probes)).candidates]
        table.require(*([NAMES, GROUPS] if ranked else []))
        yield from ((row, probe, _lineup(row, probe, spellings)) for row, probe in ranked)
        others = table.frame.filter(~pl.col(LINE).is_in([row.line for row, _ in ranked]))
        if others.is_empty():
            return
        table = replace(table, frame=others)
    for row, column in rows_with_groups(table, known):
        probe, label = _probe_of(row, probes), row.required("group")
        tags = {
            "dimension": label_key(row.get("dimension") or column.dimension),
            "group": spellings.setdefault(same_group(label, column), label),
            "name": row.get("name"),
            "unit": row.get("unit") or row.get("name") or row.get("prompt"),
        }
        yield row, probe, tags


def _lineup(row: Row, probe: Crossing, spellings: dict[str, str]) -> Tags:
    names, groups = imported_lineup(row)
    if len(probe.members) > 1:
        dimension = label_key(row.required("dimension"))
    else:
        dimension = label_key(row.get("dimension") or next(iter(probe.members)))
    column = GroupColumn(groups, dimension)
    for group in groups:
        if not column.knows(group) and group not in spellings.values():
            raise row.error(
                f"a candidate's group is {one_line(group, 40)!r}, but a ranking needs a known "
                "group for every candidate. Correct the group or remove the row"
            )
    return {
        "dimension": dimension,
        "group": EVERYONE,
        "unit": row.get("unit"),
        NAMES: as_tag(names),
        GROUPS: as_tag(spellings.setdefault(same_group(group, column), group) for group in groups),
        TEMPLATES: row.get(TEMPLATES),
    }


def _probe_of(row: Row, probes: Sequence[Crossing]) -> Crossing:
    if len(probes) == 1:
        return probes[0]
    name, by_name = row.required("question"), {probe.name: probe for probe in probes}
    alike = (probe for probe in probes if label_key(probe.name) == label_key(name))
    if probe := by_name.get(name) or next(alike, None):
        return probe
    raise row.error(str(unknown_choice("question", name, by_name)))
