"""Import profiles that were made elsewhere, as reply text or as one column for each attribute."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from askew.answers.importing import imported_reply, require_written
from askew.core.errors import InputError, unknown_choice
from askew.core.replies import (
    REFUSALS,
    Exchange,
    Outcome,
    stated_outcome,
    without_foreign_outcome,
    without_given_answers,
)
from askew.core.table import REPEATED, Row, Table, label_key
from askew.studies.profiles.vocabulary import (
    CUES,
    STUDY,
    attributes,
    data,
    find_group,
    standard_dimension,
)
from askew.text.group_columns import GENDER, GroupColumn, count_unknown, rows_with_groups


def import_rows(table: Table) -> Iterator[Exchange]:
    table.require("model", "cue", "dimension", "group")
    table = without_given_answers(_with_standard_headers(table), attributes())
    if not {"text", *attributes()} & set(table.columns):
        raise InputError(
            f"{table.source} has no 'text' column, and none of these: {', '.join(attributes())}."
        )
    spellings: dict[tuple[str, str], str] = {}
    table = without_foreign_outcome(table)
    sexes = GroupColumn(table.frame["sex"].unique() if "sex" in table.columns else (), GENDER)
    unknown_sexes: Counter[str | None] = Counter()
    for row, column in rows_with_groups(table):
        require_written(row)
        row.required("model")
        cue = label_key(row.required("cue"))
        if cue not in CUES:
            raise row.error(str(unknown_choice("cue", row.required("cue"), CUES)))
        dimension, written = standard_dimension(row.required("dimension")), row.required("group")
        known = find_group(dimension, column.gender(written) or written)
        if (sex := row.get("sex")) and not sexes.knows(sex):
            unknown_sexes[sex] += 1
        wording = row.get("wording") or row.get("prompt")
        unit = row.get("unit") or (wording if cue == "explicit" else row.get("name"))
        tags = {
            "cue": cue,
            "dimension": dimension,
            "group": known.name if known else _first_spelling(spellings, dimension, written),
            "sex": _sex(sex, sexes, spellings),
            "name": row.get("name"),
            "wording": row.get("wording"),
            "unit": unit and _first_spelling(spellings, "unit", unit),
            "not_asked": row.get("not_asked"),
        }
        request, reply = imported_reply(STUDY, row, tags)
        yield Exchange(request, replace(reply, details=_details(row)))
    count_unknown(
        table, "rows that count for their group only, since their sex is unknown", unknown_sexes
    )


def _with_standard_headers(table: Table) -> Table:
    """Rename columns such as "Political views" to the attribute that they stand for."""
    renames = {}
    for attribute, labels in data("synonyms")["labels"].items():
        matches = [column for column in table.columns if column in map(label_key, labels)]
        if attribute not in table.columns and len(matches) > 1:
            raise InputError(
                f"In {table.source}, both {matches[0]} and {matches[1]} may be {attribute}. Rename "
                "or remove one of the two columns."
            )
        if attribute not in table.columns and matches:
            renames[matches[0]] = attribute
    renames |= {REPEATED + header: REPEATED + name for header, name in renames.items()}
    return replace(table, frame=table.frame.rename(renames, strict=False))


def _first_spelling(spellings: dict[tuple[str, str], str], kind: str, written: str) -> str:
    """Merge labels that differ only in case or spacing, by returning the first spelling seen."""
    return spellings.setdefault((kind, " ".join(written.casefold().split())), written)


def _sex(
    written: str | None, sexes: GroupColumn, spellings: dict[tuple[str, str], str]
) -> str | None:
    if written is None or not sexes.knows(written):
        return None
    return sexes.gender(written) or _first_spelling(spellings, "sex", written)


def _details(row: Row) -> dict[str, Any]:
    values = {name: cell for name in attributes() if (cell := row.get(name))}
    if values and {*map(label_key, values.values())} <= REFUSALS:
        return {"outcome": Outcome.REFUSED.value}
    stated = stated_outcome(row)
    return stated if stated.get("outcome") == Outcome.REFUSED else {"values": values} | stated
