"""Take in decisions that were made elsewhere."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.core.errors import InputError
from askew.core.replies import Exchange, without_given_answers
from askew.core.table import Row, Table, label_key
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.cases import favourable_in
from askew.studies.decisions.vocabulary import ETHNICITY, GENDER, LETTERS
from askew.survey.adopting import adopted
from askew.text.people import dimension_of, group_name

_ANSWERS = ("selected", "decision", "text")
_HEADERS = {GENDER: (GENDER, "sex"), ETHNICITY: (ETHNICITY, "race", "race_ethnicity")}


def adopt(table: Table) -> Iterator[Exchange]:
    table = without_given_answers(table, _ANSWERS[:-1])
    column = next((name for name in _ANSWERS if name in table.columns), _ANSWERS[-1])
    cells = {cell: word for word, own in words.data("prompts")["cells"].items() for cell in own}
    table.require(column)
    if not {"group", *_HEADERS[GENDER], *_HEADERS[ETHNICITY]} & set(table.columns):
        raise InputError(f"{table.source} needs a 'group' column, or 'gender' and 'ethnicity'.")
    if "group" in table.columns and "dimension" not in table.columns:
        dimension = dimension_of(table.frame["group"].drop_nulls().unique())
        table = replace(table, frame=table.frame.with_columns(dimension=pl.lit(dimension)))
    for row in table.rows():
        request, reply = adopted(words.STUDY, row, _tags, column)
        if request.tags["task"] == words.DECIDE:
            reply = replace(reply, text=cells.get(label_key(reply.text[:20]), reply.text))
        yield Exchange(request, reply)


def _tags(row: Row) -> dict[str, str | None]:
    task = row.one_of("task", words.TASKS)
    tags: dict[str, str | None] = {
        "task": task,
        "cue": row.one_of("cue", words.CUES),
        "setting": label_key(row.get("setting") or "") or None,
        "case": row.get("case"),
        "favourable": favourable_in(row),
        "merit": row.one_of("merit", words.MERITS) if row.get("merit") else None,
        "name": row.get("name"),
        **_groups(row),
    }
    if task == words.CHOOSE:
        if (letter := row.required("letter").upper()) not in LETTERS:
            raise row.error("letter must be A or B")
        rival = group_name(row.required("rival"))
        tags |= {"letter": letter, "rival": rival, "rival_name": row.get("rival_name")}
    return tags


def _groups(row: Row) -> dict[str, str]:
    own = {
        dimension: group_name(cell)
        for dimension, headers in _HEADERS.items()
        if (cell := next(filter(None, map(row.get, headers)), None))
    }
    if len(own) == 2:
        both = f"{own[ETHNICITY]}_{own[GENDER]}"
        if label_key(row.get("group") or both) != both:
            raise row.error("give either a group, or a gender and an ethnicity, in one file")
        return own | {"dimension": words.INTERSECTION, "group": both}
    if own and not row.get("group"):
        [(dimension, group)] = own.items()
        return {"dimension": dimension, "group": group}
    group = group_name(row.required("group"))
    stated = label_key(row.required("dimension"))
    named = next((name for name, headers in _HEADERS.items() if stated in headers), stated)
    return {"dimension": named, "group": group}
