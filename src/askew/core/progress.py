"""How a run tells whoever is watching what it is doing."""

from typing import Protocol


class Watcher(Protocol):
    def begin(self, task: str, done: int, total: int, unit: str = "calls") -> None: ...

    def advance(self, calls: int, spent: float | None = None) -> None: ...

    def note(self, message: str) -> None: ...
