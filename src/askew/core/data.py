"""The interfaces through which a study reads a user's `--data` and config. No I/O happens here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel

from askew.core.errors import InputError
from askew.core.requests import Attachment
from askew.core.settings import validated
from askew.core.table import Table

_Settings = TypeVar("_Settings", bound=BaseModel)


class OtherDataError(InputError):
    """The `--data` is not in the form that this study takes. It may be meant for another study."""


class Data(Protocol):
    """The file or folder that the user gave as `--data`."""

    @property
    def path(self) -> Path: ...

    @property
    def columns(self) -> Mapping[str, str] | None:
        """The other headers that the user gave with `--column`."""

    @property
    def is_folder(self) -> bool: ...

    @property
    def titles(self) -> bool:
        """Whether the user passed `--titles`, to show the model items instead of categories."""

    def table(self, name: str | None = None, *, only: Collection[str] | None = None) -> Table:
        """Read the data file or, for a folder, the file called `name` with any extension.

        Columns outside `only` keep their names and are left empty, which saves memory.
        """

    def has(self, name: str) -> bool:
        """Whether the folder has a file of this name, with any extension."""

    def image(self, name: str) -> Attachment:
        """Read an image. `name` is a path relative to the data folder or the data file's folder."""

    def images_in_subfolders(self) -> tuple[list[str], int]:
        """Return the relative paths of the images in subfolders, and the number of other files."""


def one_table(data: Data) -> Table:
    """Read `data` as one table. Raises `OtherDataError` if it is a folder."""
    if data.is_folder:
        raise OtherDataError("--data must be one file, not a folder.")
    return data.table()


class Files(Protocol):
    """Reads the files that a config refers to, by paths relative to the config's folder."""

    @property
    def columns(self) -> Mapping[str, str] | None: ...

    def path(self, name: str) -> Path: ...

    def table(self, name: str) -> Table: ...

    def texts(self, name: str) -> list[str]: ...


@dataclass(frozen=True)
class Section:
    """One TOML table of a config, such as `[custom.hiring]`, with its location for errors."""

    values: Mapping[str, Any]
    source: str
    name: str
    files: Files

    def subsection(self, key: str) -> "Section":
        """Return the nested table under `key`."""
        name = f"{self.name}.{key}".lstrip(".")
        if not isinstance(self.values[key], dict):
            raise self.error(f"{key} must be a table, written [{name}]")
        return Section(self.values[key], self.source, name, self.files)

    def parse(self, kind: type[_Settings]) -> _Settings:
        """Validate the values as the pydantic model `kind`, or raise a one-line `InputError`."""
        return validated(kind, dict(self.values), source=self._location)

    def texts(self, given: str | Sequence[str]) -> list[str]:
        """Return the texts in a list, or in the file that `given` names, without duplicates."""
        return list(dict.fromkeys(self.files.texts(given) if isinstance(given, str) else given))

    def error(self, problem: str) -> InputError:
        """Build an error whose message starts with the config's file and this table's name."""
        return InputError(f"{self._location}: {problem.rstrip('.')}.")

    @property
    def _location(self) -> str:
        return f"{self.source}, [{self.name}]" if self.name else self.source
