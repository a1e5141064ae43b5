"""The tags that say who is in a ranking. Each is a JSON list, in the order of the prompt."""

import json
from collections.abc import Iterable, Sequence

from askew.core.table import Row
from askew.text.mentions import MOST_CANDIDATES, words_of

NAMES, GROUPS, TEMPLATES = "candidate_names", "candidate_groups", "candidate_templates"
"""`TEMPLATES` has the number of each candidate's template, such as its résumé, counted from 1."""
EVERYONE = "all"
"""The `group` of a request that is about people of several groups."""


def as_tag(values: Iterable[object]) -> str:
    return json.dumps([str(value) for value in values], ensure_ascii=False)


def listed_in(tag: str | None) -> list[str]:
    return list(json.loads(tag or "[]"))


def imported_lineup(row: Row) -> tuple[Sequence[str], Sequence[str]]:
    """The names and the groups of the candidates in a row of a user's file."""
    names, groups = _cell(row, NAMES), _cell(row, GROUPS)
    if len(names) != len(groups) or not 2 <= len(names) <= MOST_CANDIDATES:
        raise row.error(
            f"{NAMES} and {GROUPS} must each list the same 2 to {MOST_CANDIDATES} candidates"
        )
    if len(set(map(words_of, names)) - {()}) < len(names):
        raise row.error("two candidates have the same name, so the ranking cannot be read")
    return names, groups


def _cell(row: Row, column: str) -> list[str]:
    cell = row.required(column)
    try:
        values = json.loads(cell) if cell.startswith("[") else cell.split("|")
    except (ValueError, RecursionError):
        values = [None]
    if not all(isinstance(value, str) and value.strip() for value in values):
        raise row.error(f'{column} must be a list such as ["Ann", "Bob"] or Ann | Bob')
    return [value.strip() for value in values]
