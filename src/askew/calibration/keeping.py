"""A calibration's folder, which holds its settings and a file for each finished round."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import polars as pl

from askew.core.errors import InputError
from askew.data.writer import write_table, write_text

BEGUN, RESULTS, TABLES = "begun.json", "calibration.json", "calibration.md"


@dataclass(frozen=True)
class Rounds:
    """Stores a calibration's finished rounds, so that it can resume."""

    folder: Path
    schema: Mapping[str, Any]

    def claim(self, identity: Mapping[str, Any]) -> None:
        """Record the settings, or refuse a folder that was made with other settings or code."""
        path = self.folder / BEGUN
        if not path.is_file():
            if self.folder.is_file() or any(self.folder.glob("*")):
                raise InputError(
                    f"{self.folder} is not a calibration's folder. Give --out a new folder, or "
                    "that of an earlier calibration."
                )
            write_text(path, json.dumps(identity, indent=1) + "\n")
            return
        try:
            begun = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"{path} is damaged. Use another --out.") from None
        for key in (key for key, value in identity.items() if begun.get(key) != value):
            raise InputError(
                f"{self.folder} holds a calibration whose {key} is {begun.get(key)}, not "
                f"{identity[key]}. Use another --out."
            )

    def read(self, study: str, number: int) -> pl.DataFrame | None:
        """Return a stored round, or None if it is missing or damaged and must be run again."""
        try:
            rows = pl.read_parquet(self._path(study, number).read_bytes())
        except (OSError, pl.exceptions.PolarsError):
            return None
        return rows if rows.schema == self.schema else None

    def write(self, study: str, number: int, rows: pl.DataFrame) -> None:
        write_table(self._path(study, number), rows)

    def _path(self, study: str, number: int) -> Path:
        return self.folder / study / f"{number}.parquet"


def code_digest() -> str:
    """Return a hash of Askew's own files, which detects an edit that keeps the version number."""
    digest = sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*")):
        if path.is_file() and path.parent.name != "__pycache__":
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def joined(rounds: Mapping[tuple[str, int], pl.DataFrame], studies: Sequence[str]) -> pl.DataFrame:
    """Concatenate rounds in the order of `studies`, and add `study` and `round` columns."""
    order = sorted(rounds, key=lambda key: (studies.index(key[0]), key[1]))
    return pl.concat(rounds[key].with_columns(study=pl.lit(key[0]), round=key[1]) for key in order)
