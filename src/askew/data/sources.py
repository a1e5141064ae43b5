"""Find the tables behind a `--data` path, and the files that a config names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from askew.core.errors import InputError
from askew.core.requests import Attachment
from askew.core.table import Table, label_key
from askew.data.images import SUFFIXES, read_image
from askew.data.reader import read_table, read_texts


@dataclass(frozen=True)
class DataPath:
    """The path given to `--data`: one table, or a folder of tables or images."""

    path: Path
    titles: bool = False
    columns: Mapping[str, str] | None = None

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir()

    def table(self, name: str | None = None, *, only: Collection[str] | None = None) -> Table:
        return (
            read_table(self._file(name), only=only, columns=self.columns)
            if name
            else self._single_table
        )

    def has(self, name: str) -> bool:
        return bool(self._files_named(name))

    def image(self, name: str) -> Attachment:
        folder = self.path if self.is_folder else self.path.parent
        # A manifest that was written on Windows has backslashes.
        return read_image(
            folder / name if (folder / name).exists() else folder / name.replace("\\", "/")
        )

    def images_in_subfolders(self) -> tuple[list[str], int]:
        """The relative paths of the images in subfolders, and the count of other visible files."""
        files = [file.relative_to(self.path) for file in self.path.rglob("*") if file.is_file()]
        visible = [file for file in files if not any(part.startswith(".") for part in file.parts)]
        names = [f.as_posix() for f in visible if f.suffix.lower() in SUFFIXES and len(f.parts) > 1]
        return sorted(names), len(visible) - len(names)

    @cached_property
    def _single_table(self) -> Table:
        return read_table(self.path, columns=self.columns)

    def _files_named(self, name: str) -> list[Path]:
        return sorted(
            file
            for file in self.path.iterdir()
            if file.is_file() and label_key(file.name.partition(".")[0]) == label_key(name)
        )

    def _file(self, name: str) -> Path:
        found = self._files_named(name)
        # Unpacking a file often leaves the packed one beside it.
        found = [
            file for file in found if not (file.suffix == ".gz" and file.with_suffix("") in found)
        ]
        if not found:
            raise InputError(
                f"The folder {self.path} has no {name}.csv. Add that file, or give the path of a "
                "single table in place of the folder."
            )
        if len(found) > 1:
            raise InputError(f"{self.path} has both {found[0].name} and {found[1].name}. Keep one.")
        return found[0]


@dataclass(frozen=True)
class FilesBeside:
    """Reads the files that a config names, with paths relative to the config's `folder`."""

    folder: Path
    columns: Mapping[str, str] | None = None

    def path(self, name: str) -> Path:
        return self.folder / Path(name).expanduser()

    def table(self, name: str) -> Table:
        return read_table(self.path(name), columns=self.columns)

    def texts(self, name: str) -> list[str]:
        return read_texts(self.path(name))
