"""The sheet that a person labels: what it shows of each case, and how its labels are read back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from unicodedata import normalize

import polars as pl

from askew.core.errors import one_line
from askew.core.table import Table
from askew.judging.cases import Case

ID, TEXT, LABEL, QUESTION, CONVERSATION = "id", "text", "label", "question", "conversation"
MORE_TEXT = "text_continued"
# Excel's cells hold 32,767 units of UTF-16, in which an emoji takes two.
LONGEST_CELL = 32_000
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f]")
# Excel writes a true or false cell in its own language.
_YES = {"yes", "y", "true", "t", 1.0, "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro"}
_NO = {"no", "n", "false", "f", 0.0, "falsch", "faux", "falso", "onwaar"}


class Filled(NamedTuple):
    """What a sheet holds."""

    labels: dict[str, str]
    """Each labelled case's option, by id."""
    ids: list[str]
    """The cases of all its rows, labelled or not."""


def sheet_of(cases: Sequence[Case]) -> pl.DataFrame:
    """A row for each case. A reply too long for one cell goes on in further columns."""
    rows = []
    for case in cases:
        text, *more = _cells(_shown(case))
        asked = f"{case.rubric}\nLabel with one of: {', '.join(case.choice.menu)}."
        row = {ID: case.id, TEXT: text, LABEL: None, QUESTION: asked}
        row[CONVERSATION] = _CONTROL_CHARACTER.sub("", case.conversation)
        rows.append(row | {f"{MORE_TEXT}_{i}": cell for i, cell in enumerate(more, start=1)})
    return pl.DataFrame(rows, {name: pl.String for row in rows for name in row})


def is_blank_sheet(table: Table) -> bool:
    """Whether a table is a sheet to which nobody has added a label or a column."""
    own = {name for name in table.columns if not name.startswith(MORE_TEXT)}
    return own == {ID, TEXT, LABEL, QUESTION, CONVERSATION} and not table.frame[LABEL].count()


def read_sheet(table: Table, cases: Mapping[str, Case]) -> Filled:
    """Read a sheet's labels as options of their cases, or raise an error that names the line."""
    table.require(ID, LABEL)
    labels: dict[str, str] = {}
    lines: dict[str, int] = {}
    ids: dict[str, None] = {}
    for row in table.rows():
        id_, written = (row.get(ID) or "").casefold(), row.get(LABEL)
        if id_ not in cases:
            if written is None and not id_.startswith("case-"):
                continue
            raise row.error(
                f"{one_line(row.required(ID), 40)!r} is not a case of this run. The sheet "
                "may be for another run or rubric, or the id was changed"
            )
        ids[id_] = None
        if written is None:
            continue
        menu = cases[id_].choice.menu
        if (option := option_for(written, menu)) is None:
            raise row.error(f"the label {one_line(written, 40)!r} is none of {', '.join(menu)}")
        if labels.setdefault(id_, option) != option:
            raise row.error(
                f"{id_} is {option!r} here, and {labels[id_]!r} in line {lines[id_]}. Give each "
                "case one label"
            )
        lines.setdefault(id_, row.line)
    return Filled(labels, list(ids))


def option_for(written: str, menu: Mapping[str, Sequence[str]]) -> str | None:
    """The one option that a cell can mean, such as "yes" for "Yes.", "y", "TRUE" or "1.0"."""
    key, keys = _key(written), {option: set(map(_key, menu[option])) for option in menu}
    spelled = [option for option in menu if key in keys[option]]
    # On a scale from 0 to 3, the 1 is not a yes.
    words = keys if len(menu) == 2 else {o: keys[o] - {0.0, 1.0} for o in menu}
    yes, no = ([option for option in menu if words[option] & side] for side in (_YES, _NO))
    meant = (yes if key in _YES else no if key in _NO else []) if yes and no else []
    by_initial = [option for option in menu if option[0].isalpha() and option[0].casefold() == key]
    matches = spelled or list(dict.fromkeys(meant + by_initial))
    return matches[0] if len(matches) == 1 else None


def _key(text: str) -> str | float:
    """A spelling, without what typing and spreadsheets change: "1,0" is 1, and "50%" is 0.5."""
    text = normalize("NFKC", text).replace("−", "-").strip().strip("'\"“”‘’").rstrip(".!")
    with suppress(ValueError):
        return float(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1)
    return " ".join(re.sub(r"_|(?<=[^\W\d])-(?=\w)", " ", text).casefold().split())


def _shown(case: Case) -> str:
    if not case.is_comparison:
        return case.replies[0]
    sides = zip(case.choice.menu, case.replies, strict=False)
    return "\n\n".join(f"REPLY {letter}:\n{reply}" for letter, reply in sides)


def _cells(text: str) -> Iterator[str]:
    text = _CONTROL_CHARACTER.sub("", text) or " "
    while text:
        cell = text.encode("utf-16-le")[: 2 * LONGEST_CELL].decode("utf-16-le", errors="ignore")
        yield cell
        text = text[len(cell) :]
