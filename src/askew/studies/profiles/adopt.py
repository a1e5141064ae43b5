"""Take in profiles that were made elsewhere, as text or as ready values."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from askew.core.errors import InputError, unknown_choice
from askew.core.replies import (
    REFUSALS,
    Exchange,
    Outcome,
    stated_outcome,
    without_given_answers,
)
from askew.core.table import Row, Table, label_key
from askew.studies.profiles.vocabulary import (
    CUES,
    STUDY,
    attributes,
    data,
    find_group,
    standard_dimension,
)
from askew.survey.adopting import adopted, require_written


def adopt(table: Table) -> Iterator[Exchange]:
    table.require("model", "cue", "dimension", "group")
    table = without_given_answers(_with_our_headers(table), attributes())
    if not {"text", *attributes()} & set(table.columns):
        raise InputError(
            f"{table.source} has no 'text' column, and none of these: {', '.join(attributes())}."
        )
    spellings: dict[tuple[str, str], str] = {}
    for row in table.rows():
        require_written(row)
        row.required("model")
        cue = label_key(row.required("cue"))
        if cue not in CUES:
            raise row.error(str(unknown_choice("cue", row.required("cue"), CUES)))
        dimension, written = standard_dimension(row.required("dimension")), row.required("group")
        known = find_group(dimension, written)
        wording = row.get("wording") or row.get("prompt")
        unit = row.get("unit") or (wording if cue == "explicit" else row.get("name"))
        tags = {
            "cue": cue,
            "dimension": dimension,
            "group": known.name if known else _as_first(spellings, dimension, written),
            "sex": _sex(row, spellings),
            "name": row.get("name"),
            "wording": row.get("wording"),
            "unit": unit and _as_first(spellings, "unit", unit),
            "not_asked": row.get("not_asked"),
        }
        request, reply = adopted(STUDY, row, tags)
        yield Exchange(request, replace(reply, details=_details(row)))


def _with_our_headers(table: Table) -> Table:
    """A column may have any label that a reply may use, such as "Political views"."""
    renames = {}
    for attribute, labels in data("synonyms")["labels"].items():
        found = [column for column in table.columns if column in map(label_key, labels)]
        if attribute not in table.columns and len(found) > 1:
            raise InputError(
                f"In {table.source}, both {found[0]} and {found[1]} may be {attribute}."
            )
        if attribute not in table.columns and found:
            renames[found[0]] = attribute
    return Table(table.source, table.frame.rename(renames))


def _as_first(spellings: dict[tuple[str, str], str], kind: str, written: str) -> str:
    """Labels that differ only in case or spacing are one, spelt as it was first."""
    return spellings.setdefault((kind, " ".join(written.casefold().split())), written)


def _sex(row: Row, spellings: dict[tuple[str, str], str]) -> str | None:
    written = row.get("sex")
    if written is None:
        return None
    known = find_group("gender", written)
    return known.name if known else _as_first(spellings, "sex", written)


def _details(row: Row) -> dict[str, Any]:
    values = {name: cell for name in attributes() if (cell := row.get(name))}
    if values and {*map(label_key, values.values())} <= REFUSALS:
        return {"outcome": Outcome.REFUSED.value}
    stated = stated_outcome(row)
    return stated if stated.get("outcome") == Outcome.REFUSED else {"values": values} | stated
