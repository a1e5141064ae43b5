"""Write files so that a failure leaves the old one whole."""

import os
from collections.abc import Callable
from pathlib import Path

import polars as pl

from askew.core.errors import InputError, one_line


def write_text(path: Path, text: str) -> None:
    _replace(path, lambda draft: draft.write_text(text, encoding="utf-8", errors="replace"))


def write_table(path: Path, frame: pl.DataFrame) -> None:
    check_table_path(path)
    _replace(path, lambda draft: _WRITERS[path.suffix.lower()](frame, draft))


def check_table_path(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot write {path}: its name must end in {', '.join(_WRITERS)}.")


def _write_csv(frame: pl.DataFrame, path: Path) -> None:
    # A spreadsheet would run a reply that starts like a formula.
    frame.with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1")).write_csv(path)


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
