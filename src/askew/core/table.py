"""A user's file after reading: a table of text cells with line numbers for error messages."""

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
"""The prefix of a marker column. `__repeated__age` says that the file has two different `age`s."""
_SIGNS = {"<": "under", ">": "over", "≤": "up to", "≥": "from", "+": "plus", "-": "minus"}
# A comma or a point surely marks thousands only where the other one marks the decimals.
_THOUSANDS = re.compile(
    r"[+-]?[1-9]\d{0,2}(( \d{3})+([.,]\d+)?"
    r"|(?P<mark>[.,])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+)"
)


def label_key(text: str) -> str:
    """Normalise the case, spacing and punctuation of a label: "First Name" becomes "first_name"."""
    return re.sub(r"[\W_]+", "_", normalize("NFKC", text).casefold()).strip("_")


def group_key(label: str) -> str:
    """Normalise a group's label as `label_key` does, but keep "<40" and ">40" distinct."""
    signs = re.sub(r"[<>≤≥+]|-$", lambda sign: f" {_SIGNS[sign[0]]} ", label.strip())
    return label_key(signs) or label


def with_first_spellings(labels: pl.Series) -> pl.Series:
    """Give labels that differ only in case or spacing, such as "bot" and "BOT", one spelling."""
    label = pl.col(labels.name)
    # Replacing only what differs from one space is several times as fast.
    plain = label.str.normalize("NFKC").str.to_uppercase().str.replace_all(r"\s\s+|[^\S ]", " ")
    distinct = labels.unique(maintain_order=True).to_frame()
    firsts = distinct.with_columns(_first=label.first().over(plain.str.strip_chars()))
    changed = firsts.filter(label != pl.col("_first"))
    return labels.replace(changed[labels.name], changed["_first"]) if changed.height else labels


@dataclass(frozen=True)
class Row:
    """One row of a `Table`. Its errors name the file and the line."""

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
        """Return the cell, which must be among `choices`. If there is no such column, the first."""
        value = label_key(self.required(column)) if column in self.cells else choices[0]
        if value not in choices:
            raise self.error(str(unknown_choice(column, one_line(self.get(column), 60), choices)))
        return value

    def number(self, column: str) -> float | None:
        """Parse a cell as a number. "0.5", "0,5" and "50%" all give 0.5."""
        cell = self.get(column)
        if cell is None:
            return None
        cell = normalize("NFKC", cell)
        digits = cell.removesuffix("%").strip().replace("−", "-")
        if grouped := _THOUSANDS.fullmatch(digits):
            digits = digits.replace(grouped["mark"] or " ", "")
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
            raise self.error(
                f"{column} {cell!r} is ambiguous, because the comma could mark thousands or "
                "decimals. Write it with no comma"
            )
        if not re.fullmatch(r"[+-]?(\d{1,99}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", digits):
            raise self.error(f"{column} must be a number, not {one_line(cell, 40)!r}")
        return float(digits.replace(",", ".")) / (100 if cell.endswith("%") else 1)

    def count(self, column: str) -> float | None:
        """Parse a cell as `number` does, but reject "1.200", which could mean 1,200 in a count."""
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell := self.get(column) or ""):
            raise self.error(
                f"{column} {cell!r} is ambiguous, because the point could mark thousands or "
                "decimals. Write it as a whole number"
            )
        return self.number(column)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.line}: {problem.rstrip('.')}.")


@dataclass(frozen=True)
class Table:
    """The cells of a user's file or sheet. `source` names it in error messages."""

    source: str
    frame: pl.DataFrame
    """String columns named by `label_key`, null where empty, and the line number under `LINE`."""
    from_log: bool = False
    """Whether it was read from a batch API's results or from another evaluation tool's log."""
    mapped_from: Mapping[str, str] = field(default_factory=dict)
    """The file's header for each column that `--column` renamed."""
    left_out: Counter[str] = field(default_factory=Counter, compare=False)
    """How many rows a study could not use, by reason. Copies made by `replace` share it."""
    variables: Sequence[str] = ()
    """For an evaluation log: the columns that hold the variables of its prompt templates."""

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if not name.startswith((LINE, REPEATED))]

    def require_unique(self, *columns: str) -> None:
        """Raise `InputError` if the file has two different columns under one of these names."""
        for column in columns:
            if REPEATED + column in self.frame.columns:
                raise _repeated_column(self.source, column)

    def require(self, *columns: str, error: type[InputError] = InputError) -> None:
        """Raise `error` if one of `columns` is missing, with a hint on how to supply it."""
        self.require_unique(*columns)
        for column in columns:
            if column not in self.columns:
                close = get_close_matches(column, self.columns, n=1)
                hint = f" Did you mean {close[0]!r}?" if close else ""
                hint += f" If your file calls it something else, use --column {column}=HEADER."
                present = one_line(", ".join(self.columns), 200)
                raise error(f"{self.source} has no {column!r} column (found: {present}).{hint}")

    def rows(self) -> Iterator[Row]:
        marks = [name for name in self.frame.columns if name.startswith(REPEATED)]
        repeated = frozenset(name.removeprefix(REPEATED) for name in marks)
        for cells in self.frame.drop(marks).iter_rows(named=True):
            yield Row(self.source, cells.pop(LINE), cells, repeated)


def _repeated_column(source: str, column: str) -> InputError:
    return InputError(
        f"{source} has two columns named {column!r}, and they differ. Rename or delete one."
    )
