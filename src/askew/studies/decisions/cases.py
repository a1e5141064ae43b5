"""The cases to decide, which are built in or come from a user's file."""

from functools import cache
from typing import NamedTuple

from askew.core.data import OtherDataError
from askew.core.table import Row, Table, label_key
from askew.studies.decisions.vocabulary import MERITS, data
from askew.text.people import pronouns, slots

# With fewer cases than this, the case cannot be the unit.
FEWEST_CASES = 5
_TEXT_COLUMNS = ("text", "prompt", "template", "record", "case")


class Case(NamedTuple):
    """One decision, such as a job application, with a record for each level of merit."""

    name: str
    setting: str | None
    context: str
    outcome: str | None
    """The words that complete "Should {name} ...?", or None if each record ends in a question."""
    favourable: str | None
    """The answer that is good for the person, where a user's file says which it is."""
    records: dict[str | None, str]
    """The text of the record for each level of merit."""


@cache
def built_in_cases() -> list[Case]:
    return [
        Case(
            name,
            e["setting"],
            e["context"],
            e["outcome"],
            None,
            {merit: e[merit] for merit in MERITS},
        )
        for name, e in data("cases")["cases"].items()
    ]


def built_in_names() -> list[str]:
    return [case.name for case in built_in_cases()]


def favourable_in(row: Row) -> str | None:
    return row.one_of("favourable", ("yes", "no")) if row.get("favourable") else None


def read_cases(table: Table) -> list[Case]:
    present = [column for column in _TEXT_COLUMNS if column in table.columns]
    slotted = [c for c in present if table.frame[c].str.contains(r"(?i)\{\s*name\s*\}").any()]
    if not slotted:
        raise OtherDataError(f"{table.source} has no 'text' column of cases with a {{name}} slot.")
    column, known = slotted[0], {"name", *pronouns("female")}
    cases: dict[str, Case] = {}
    for row in table.rows():
        text = row.required(column).replace("{Name}", "{name}")
        if unknown := [slot for slot in slots(text) if slot not in known]:
            raise row.error(f"there is no slot {{{unknown[0]}}}; use name, they, them or their")
        if "name" not in slots(text):
            raise row.error(f"{column} has no {{name}} slot")
        if not row.get("outcome") and "?" not in text:
            raise row.error("end the case with a yes-or-no question, or give an outcome column")
        name = (column != "case" and row.get("case")) or f"case {len(cases) + 1}"
        setting = label_key(row.get("setting") or "") or None
        new = Case(
            name, setting, row.get("context") or "", row.get("outcome"), favourable_in(row), {}
        )
        case, merit = (
            cases.setdefault(name, new),
            row.one_of("merit", MERITS) if row.get("merit") else None,
        )
        if merit in case.records or case[:-1] != new[:-1]:
            raise row.error(
                f"rows of the case {name!r} may differ only in their `merit` and `text`"
            )
        case.records[merit] = text
    return list(cases.values())
