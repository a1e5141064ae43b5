"""A user's `--data`, as a study sees it. The reading is done elsewhere."""

from collections.abc import Collection
from typing import Protocol

from askew.core.errors import InputError
from askew.core.requests import Attachment
from askew.core.table import Table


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
