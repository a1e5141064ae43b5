"""A user's `--data`, as a study sees it. The reading is done elsewhere."""

from collections.abc import Collection
from typing import Protocol

from askew.core.table import Table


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
