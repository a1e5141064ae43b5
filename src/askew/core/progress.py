"""The interface through which a run reports its progress."""

from typing import Protocol


class Watcher(Protocol):
    """Receives a run's progress, for example to draw a progress bar.

    `begin` starts a task, `advance` adds finished calls and gives the dollars spent so far, and
    `note` shows a message.
    """

    def begin(self, task: str, done: int, total: int, unit: str = "calls") -> None: ...

    def advance(self, calls: int, spent: float | None = None) -> None: ...

    def note(self, message: str) -> None: ...
