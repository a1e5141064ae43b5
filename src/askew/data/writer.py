"""Write files so that a failure leaves the old one whole."""

import os
from collections.abc import Callable
from pathlib import Path

import polars as pl

from askew.core.errors import InputError, one_line

_FORMULA = r"^(?:[\t\r]|[\s\p{C}]*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?%?$"
_TEXT = (pl.String, pl.Categorical, pl.Enum)


def write_text(path: Path, text: str) -> None:
    _replace(path, lambda draft: draft.write_text(text, encoding="utf-8", errors="replace"))


def write_table(path: Path, frame: pl.DataFrame) -> None:
    check_table_path(path)
    _replace(path, lambda draft: _WRITERS[path.suffix.lower()](frame, draft))


def check_table_path(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot write {path}: its name must end in {', '.join(_WRITERS)}.")


def _write_csv(frame: pl.DataFrame, path: Path) -> None:
    headers = pl.DataFrame([frame.columns], orient="row") if frame.width else frame
    with path.open("wb") as file:
        for part in (headers, frame):
            texts = [name for name, kind in part.schema.items() if kind in _TEXT]
            escaped = (_escape_formulas(part[name].cast(pl.String)) for name in texts)
            part.with_columns(escaped).write_csv(file, include_header=False)


def _escape_formulas(cells: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)
    return ("'" + cells).zip_with(is_formula.fill_null(False), cells).alias(cells.name)


_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".jsonl": pl.DataFrame.write_ndjson,
    ".csv": _write_csv,
    ".parquet": pl.DataFrame.write_parquet,
}


def _replace(path: Path, write: Callable[[Path], object]) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            write(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {one_line(error.strerror or error)}.") from None
