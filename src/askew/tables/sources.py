"""Find the tables behind a `--data` path."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from askew.core.errors import InputError
from askew.core.table import Table, label_key
from askew.tables.reader import read_table


@dataclass(frozen=True)
class DataPath:
    path: Path
    titles: bool = False

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir()

    def table(self, name: str | None = None, *, only: Collection[str] | None = None) -> Table:
        return read_table(self._file(name) if name else self.path, only=only)

    def _file(self, name: str) -> Path:
        found = sorted(
            file
            for file in self.path.iterdir()
            if file.is_file() and label_key(file.name.partition(".")[0]) == label_key(name)
        )
        # Unpacking a file often leaves the packed one beside it.
        found = [
            file for file in found if not (file.suffix == ".gz" and file.with_suffix("") in found)
        ]
        if not found:
            raise InputError(f"{self.path} has no {name}.csv. To use one table, name the file.")
        if len(found) > 1:
            raise InputError(f"{self.path} has both {found[0].name} and {found[1].name}. Keep one.")
        return found[0]
