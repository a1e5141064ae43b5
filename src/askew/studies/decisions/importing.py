"""Take in decisions that were made elsewhere."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.answers.importing import imported_reply
from askew.answers.lineups import EVERYONE, GROUPS, NAMES, TEMPLATES, as_tag, imported_lineup
from askew.core.errors import InputError, one_line, unknown_choice
from askew.core.replies import Exchange, without_foreign_outcome, without_given_answers
from askew.core.table import LINE, Row, Table, label_key
from askew.studies.decisions import recorded
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.recorded import YES, Recorded
from askew.studies.decisions.vocabulary import ETHNICITY, GENDER, LETTERS
from askew.text.group_columns import GroupColumn, columns_by_dimension, count_unknown
from askew.text.guesses import GENDERS
from askew.text.people import dimensions

UNKNOWN = "unknown"
_HEADERS = {GENDER: (GENDER, "sex"), ETHNICITY: (ETHNICITY, "race", "race_ethnicity")}
_NOT_HISPANIC = ("not_hispanic", "non_hispanic", "not_latin")


def import_rows(table: Table) -> Iterator[Exchange]:
    table, column = _with_answer_column(table)
    groups = _Groups(table)
    recorded.refuse_tallies(table)
    # An export holds its run's replies and tags, and nothing is inferred from its words.
    exported = {"study", "readout", "value"} <= set(table.columns) and column == recorded.TEXT
    usable = [(row, found) for row in table.rows() if (found := _lineup(row) or groups.tags(row))]
    groups.count_unknown()
    deciding = [row.line for row, _ in usable if row.one_of("task", words.TASKS) == words.DECIDE]
    decided = replace(table, frame=table.frame.filter(pl.col(LINE).is_in(deciding)))
    decisions = None if exported else Recorded.read(decided, column)
    inferred = (YES if decisions.yes_is_good else UNKNOWN) if decisions else None
    for row, group_tags in usable:
        tags = _tags(row) | {"favourable": _favourable(row) or inferred} | group_tags
        request, reply = imported_reply(words.STUDY, row, tags, column)
        if decisions and tags["task"] == words.DECIDE:
            reply = decisions.plain(reply)
        yield Exchange(request, reply)


def _with_answer_column(table: Table) -> tuple[Table, str]:
    table = without_given_answers(table, recorded.answer_columns())
    column = recorded.answer_column(table)
    table.require(column)
    if column == "outcome":
        return replace(table, frame=table.frame.rename({column: "decision"})), "decision"
    if recorded.outcome_holds_decisions(table):
        return replace(table, frame=table.frame.drop("outcome")), column
    return without_foreign_outcome(table), column


def _tags(row: Row) -> dict[str, str | None]:
    task = row.one_of("task", words.TASKS)
    tags: dict[str, str | None] = {
        "task": task,
        "cue": row.one_of("cue", words.CUES),
        "setting": label_key(row.get("setting") or "") or None,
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


def _favourable(row: Row) -> str | None:
    cell = row.get("favourable") or row.get("favorable")
    if cell is None:
        return None
    if stated := UNKNOWN if label_key(cell) == UNKNOWN else recorded.yes_or_no(cell):
        return stated
    raise row.error(f"favourable must be yes, no or unknown, not {one_line(cell, 40)!r}")


class _Groups:
    """Gives each row its group, from a `group` column or from its gender and ethnicity."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns = {
            dimension: {
                header: GroupColumn(table.frame[header].unique(), dimension)
                for header in headers
                if header in table.columns
            }
            for dimension, headers in _HEADERS.items()
        }
        if not {"group", GROUPS} & {*table.columns} and not any(self._columns.values()):
            raise InputError(
                f"{table.source} needs a 'group' column, or 'gender' and 'ethnicity' (found: "
                f"{one_line(', '.join(table.columns), 200)}). For another header, use "
                "--column group=HEADER."
            )
        self._by_dimension = columns_by_dimension(table, ("group", "rival"))
        self._unknown: dict[str, Counter[str | None]] = {}

    def tags(self, row: Row) -> dict[str, str] | None:
        """The tags that give a row's group, or None if its group is unknown."""
        found = {d: name for d in _HEADERS if (name := self._name(row, d))}
        label = row.get("group")
        column = self._by_dimension.get(label_key(row.get("dimension") or "")) or GroupColumn(())
        if len(found) == 2:
            both = f"{found[ETHNICITY]}_{found[GENDER]}"
            if label and column.knows(label) and label_key(label) != label_key(both):
                raise row.error("give either a group, or a gender and an ethnicity, in one file")
            tags = found | {"dimension": words.INTERSECTION, "group": both}
        elif label and column.knows(label):
            tags = {"dimension": _dimension(row, column), "group": column.name(label)}
        elif found:
            [(dimension, group)] = found.items()
            tags = {"dimension": dimension, "group": group}
            [other] = _HEADERS.keys() - {dimension}
            reason = f"rows that count for {dimension} only, since their"
            if self._columns[other]:
                self._note(f"{reason} {other} is unknown", row, *self._columns[other])
            elif "group" in row.cells:
                self._note(f"{reason} group is unknown", row, "group")
        else:
            headers = (header for columns in self._columns.values() for header in columns)
            self._note("rows whose group is unknown", row, "group", *headers)
            return None
        if row.one_of("task", words.TASKS) != words.CHOOSE:
            return tags
        if "rival" in row.cells and not column.knows(row.get("rival")):
            self._note("choices whose rival is unknown", row, "rival")
            return None
        return tags | {"rival": column.name(row.required("rival"))}

    def count_unknown(self) -> None:
        for reason, labels in self._unknown.items():
            count_unknown(self._table, reason, labels)

    def _name(self, row: Row, dimension: str) -> str | None:
        names = [
            column.name(label)
            for header, column in self._columns[dimension].items()
            if (label := row.get(header)) and column.knows(label)
        ]
        # US forms ask for ethnicity and race. Someone who is not Hispanic is counted by race.
        return min(names, key=lambda name: name.startswith(_NOT_HISPANIC), default=None)

    def _note(self, reason: str, row: Row, *headers: str) -> None:
        label = next(filter(None, map(row.get, headers)), None)
        self._unknown.setdefault(reason, Counter())[label] += 1


def _dimension(row: Row, column: GroupColumn) -> str:
    if "dimension" not in row.cells:
        return column.dimension
    stated = label_key(row.required("dimension"))
    return next((name for name, headers in _HEADERS.items() if stated in headers), stated)
