"""A user's `--data` and config, as a study sees them. The reading is done elsewhere."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel

from askew.core.errors import InputError
from askew.core.requests import Attachment
from askew.core.settings import validated
from askew.core.table import Table

_Settings = TypeVar("_Settings", bound=BaseModel)


class OtherDataError(InputError):
    """The data are not of this study's kind at all, and may be another's."""


class Data(Protocol):
    @property
    def is_folder(self) -> bool: ...

    @property
    def titles(self) -> bool:
        """Whether the user asked for items to be shown in place of their categories."""

    def table(self, name: str | None = None, *, only: Collection[str] | None = None) -> Table:
        """The file itself, or the folder's file of this name, with any extension.

        Columns outside `only` keep their names and are left empty, which saves memory.
        """

    def has(self, name: str) -> bool:
        """Whether the folder has a file of this name, with any extension."""

    def image(self, name: str) -> Attachment:
        """The picture at a path from the folder, or from the file's folder."""

    def images_in_subfolders(self) -> tuple[list[str], int]:
        """Their paths from the folder, and how many other files there are."""


def one_table(data: Data) -> Table:
    if data.is_folder:
        raise OtherDataError("it takes one file, not a folder.")
    return data.table()


class Files(Protocol):
    """Those that a config names, by their paths from its folder."""

    def table(self, name: str) -> Table: ...

    def texts(self, name: str) -> list[str]: ...


@dataclass(frozen=True)
class Section:
    """A table of a config."""

    values: Mapping[str, Any]
    source: str
    name: str
    files: Files

    def within(self, key: str) -> "Section":
        name = f"{self.name}.{key}".lstrip(".")
        if not isinstance(self.values[key], dict):
            raise self.error(f"{key} must be a table, written [{name}]")
        return Section(self.values[key], self.source, name, self.files)

    def as_a(self, kind: type[_Settings]) -> _Settings:
        return validated(kind, dict(self.values), source=self._place)

    def texts(self, given: str | Sequence[str]) -> list[str]:
        """A list, or the name of a file of them. One that is there twice counts once."""
        return list(dict.fromkeys(self.files.texts(given) if isinstance(given, str) else given))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self._place}: {problem.rstrip('.')}.")

    @property
    def _place(self) -> str:
        return f"{self.source}, [{self.name}]" if self.name else self.source
