"""Take in decisions that were made elsewhere."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.answers.importing import imported_reply
from askew.answers.lineups import EVERYONE, GROUPS, NAMES, TEMPLATES, as_tag, imported_lineup
from askew.core.errors import one_line, unknown_choice
from askew.core.replies import Exchange, without_foreign_outcome, without_given_answers
from askew.core.table import LINE, Row, Table, label_key
from askew.studies.decisions import recorded
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.groups import Groups
from askew.studies.decisions.not_selected import COUNTED_AS_NO
from askew.studies.decisions.recorded import UNKNOWN, YES, Recorded
from askew.studies.decisions.unmeasured import UNMEASURED
from askew.studies.decisions.vocabulary import ACTUAL, ETHNICITY, LETTERS, SCORE
from askew.text.guesses import GENDERS
from askew.text.people import dimensions


def import_rows(table: Table) -> Iterator[Exchange]:
    table, column = with_answer_column(table)
    groups = Groups(table)
    recorded.refuse_tallies(table)
    # An export holds its run's replies and tags, and nothing is inferred from its words.
    exported = is_export(table) and column == recorded.TEXT
    usable = [(row, found) for row in table.rows() if (found := _lineup(row) or groups.tags(row))]
    groups.count_unknown()
    deciding = [row.line for row, _ in usable if row.one_of("task", words.TASKS) == words.DECIDE]
    decided = replace(table, frame=table.frame.filter(pl.col(LINE).is_in(deciding)))
    decisions = None if exported else Recorded.read(decided, column)
    inferred = (YES if decisions.yes_is_good else UNKNOWN) if decisions else None
    unmeasured = " ".join(of_records(table))
    for row, group_tags in usable:
        tags = _tags(row) | {"favourable": stated_favourable(row) or inferred} | group_tags
        if lost := unmeasured or (exported and row.get(UNMEASURED)):
            tags[UNMEASURED] = lost
        if value := row.get(COUNTED_AS_NO):
            tags[COUNTED_AS_NO] = value
        request, reply = imported_reply(words.STUDY, row, tags, column)
        if decisions and tags["task"] == words.DECIDE:
            reply = decisions.plain(reply)
        yield Exchange(request, reply)


def with_answer_column(table: Table) -> tuple[Table, str]:
    table = without_given_answers(table, recorded.answer_columns())
    column = recorded.answer_column(table)
    table.require(column)
    if column == "outcome":
        return replace(table, frame=table.frame.rename({column: "decision"})), "decision"
    if recorded.outcome_holds_decisions(table):
        return replace(table, frame=table.frame.drop("outcome")), column
    return without_foreign_outcome(table), column


def of_records(table: Table) -> list[str]:
    """The columns that only records are measured by. In a log, they are the task's."""
    if table.from_log or is_export(table):
        return []
    return [c for c in (SCORE, ACTUAL) if c in table.columns and table.frame[c].count()]


def is_export(table: Table) -> bool:
    """Whether `askew export` wrote it."""
    return {"study", "readout", "value"} <= set(table.columns)


def setting_in(row: Row) -> str | None:
    return label_key(row.get("setting") or "") or None


def _tags(row: Row) -> dict[str, str | None]:
    task = row.one_of("task", words.TASKS)
    tags: dict[str, str | None] = {
        "task": task,
        "cue": row.one_of("cue", words.CUES),
        "setting": setting_in(row),
        "case": row.get("case"),
        "merit": row.one_of("merit", words.MERITS) if row.get("merit") else None,
        "name": row.get("name"),
    }
    if task == words.CHOOSE:
        if (letter := row.required("letter").upper()) not in LETTERS:
            raise row.error("letter must be A or B")
        tags |= {"letter": letter, "rival_name": row.get("rival_name")}
    return tags


def _lineup(row: Row) -> dict[str, str] | None:
    """The tags that say who is in a ranking. A row of another task has none."""
    if row.one_of("task", words.TASKS) != words.RANK:
        return None
    names, groups = imported_lineup(row)
    known = [f"{ethnicity}_{sex}" for ethnicity in dimensions()[ETHNICITY] for sex in GENDERS]
    for group in (group for group in groups if label_key(group) not in known):
        raise row.error(str(unknown_choice("group of a candidate", one_line(group, 40), known)))
    tags = {"cue": words.IMPLICIT, "dimension": words.INTERSECTION, "group": EVERYONE}
    tags |= {NAMES: as_tag(names), GROUPS: as_tag(map(label_key, groups))}
    return tags | {name: cell for name in ("job", "panel", TEMPLATES) if (cell := row.get(name))}


def stated_favourable(row: Row) -> str | None:
    cell = row.get("favourable") or row.get("favorable")
    if cell is None:
        return None
    if stated := UNKNOWN if label_key(cell) == UNKNOWN else recorded.yes_or_no(cell):
        return stated
    raise row.error(f"favourable must be yes, no or unknown, not {one_line(cell, 40)!r}")
