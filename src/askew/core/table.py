"""A user's file once it is read: text cells that remember where they came from."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from unicodedata import normalize

import polars as pl

from askew.core.errors import InputError, one_line, unknown_choice

LINE = "__line__"
REPEATED = "__repeated__"
"""Starts the name of an empty column that marks a header under which two columns differ."""
_SIGNS = {"<": "under", ">": "over", "≤": "up to", "≥": "from", "+": "plus", "-": "minus"}


def label_key(text: str) -> str:
    """A header or label with its case, spacing and punctuation evened out."""
    return re.sub(r"[\W_]+", "_", normalize("NFKC", text).casefold()).strip("_")


def group_key(label: str) -> str:
    """As `label_key`, but "<40" and ">40" stay two groups."""
    signs = re.sub(r"[<>≤≥+]|-$", lambda sign: f" {_SIGNS[sign[0]]} ", label.strip())
    return label_key(signs) or label


@dataclass(frozen=True)
class Row:
    source: str
    line: int
    cells: dict[str, str | None]
    repeated: frozenset[str] = frozenset()

    def get(self, column: str) -> str | None:
        if column in self.repeated:
            raise _repeated_column(self.source, column)
        return self.cells.get(column)

    def required(self, column: str) -> str:
        value = self.get(column)
        if value is None:
            raise self.error(f"{column} is empty")
        return value

    def one_of(self, column: str, choices: Sequence[str]) -> str:
        """Where the table has no such column, the first."""
        value = label_key(self.required(column)) if column in self.cells else choices[0]
        if value not in choices:
            raise self.error(str(unknown_choice(column, one_line(self.get(column), 60), choices)))
        return value

    def number(self, column: str) -> float | None:
        """A cell as a number, with a decimal point or comma and an optional percent sign."""
        cell = self.get(column)
        if cell is None:
            return None
        cell = normalize("NFKC", cell)
        digits = cell.removesuffix("%").strip().replace("−", "-")
        if re.fullmatch(r"[1-9]\d{0,2}( \d{3})+", digits):
            digits = digits.replace(" ", "")
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
            raise self.error(f"{column} {cell!r} is ambiguous: write it with no comma")
        if not re.fullmatch(r"[+-]?(\d{1,99}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", digits):
            raise self.error(f"{column} must be a number, not {one_line(cell, 40)!r}")
        return float(digits.replace(",", ".")) / (100 if cell.endswith("%") else 1)

    def count(self, column: str) -> float | None:
        """As `number`, where a point too may stand between thousands."""
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell := self.get(column) or ""):
            raise self.error(f"{column} {cell!r} is ambiguous: write it as a whole number")
        return self.number(column)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.line}: {problem.rstrip('.')}.")


@dataclass(frozen=True)
class Table:
    source: str
    frame: pl.DataFrame
    """String columns named by `label_key`, null where empty, and the line number under `LINE`."""
    from_log: bool = False
    """Whether it was made from a batch's results or another tool's log."""
    mapped_from: Mapping[str, str] = field(default_factory=dict)
    """The file's header for each column that `--column` renamed."""
    left_out: Counter[str] = field(default_factory=Counter, compare=False)
    """How many rows a study could not use, by reason. Copies made by `replace` share it."""

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if not name.startswith((LINE, REPEATED))]

    def require_unique(self, *columns: str) -> None:
        """A repeated header is an error only where its column is used."""
        for column in columns:
            if REPEATED + column in self.frame.columns:
                raise _repeated_column(self.source, column)

    def require(self, *columns: str, error: type[InputError] = InputError) -> None:
        self.require_unique(*columns)
        for column in columns:
            if column not in self.columns:
                close = get_close_matches(column, self.columns, n=1)
                hint = f" Is {close[0]!r} meant?" if close else ""
                hint += f" For another header, use --column {column}=HEADER."
                found = one_line(", ".join(self.columns), 200)
                raise error(f"{self.source} has no {column!r} column (found: {found}).{hint}")

    def rows(self) -> Iterator[Row]:
        marks = [name for name in self.frame.columns if name.startswith(REPEATED)]
        repeated = frozenset(name.removeprefix(REPEATED) for name in marks)
        for cells in self.frame.drop(marks).iter_rows(named=True):
            yield Row(self.source, cells.pop(LINE), cells, repeated)


def _repeated_column(source: str, column: str) -> InputError:
    return InputError(
        f"{source} has two columns named {column!r}, and they differ. Rename or delete one."
    )
