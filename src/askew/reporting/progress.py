"""Show a run's progress on standard error: a bar in a terminal, or periodic lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import timedelta
from threading import Event, Thread

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.prompt import Confirm

from askew.reporting.plans import dollars

LOG_EVERY = 15.0
REDRAW_EVERY = 0.1


class Display:
    """The `Watcher` that shows progress to the user. With `shown=False` it shows none."""

    def __init__(self, *, shown: bool) -> None:
        self._console = _plain_console(quiet=not shown)
        self._live = shown and (self._console.is_terminal or self._console.is_jupyter)
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TextColumn("{task.fields[status]}"),
            console=self._console,
            disable=not self._live,
        )
        self._contexts = ExitStack()
        self._tasks: dict[str, TaskID] = {}
        self._task = self._unit = ""
        self._spent: float | None = None
        self.standing = ""
        """How many findings are settled and open, in an audit that asks in rounds."""
        self._done = self._done_before = self._total = 0
        self._began = self._shown_at = 0.0

    def __enter__(self) -> None:
        self._bar.start()
        self._contexts.enter_context(self._reminding(self._line))

    def __exit__(self, *error: object) -> None:
        self._contexts.close()
        if self._live:
            self._bar.stop()

    def busy(self, doing: str) -> AbstractContextManager[object]:
        """Return a context that shows a spinner, or log lines, during a step with no count."""
        return self._console.status(doing) if self._live else self._reminding(lambda: f"{doing}...")

    @contextmanager
    def _reminding(self, line: Callable[[], str]) -> Iterator[None]:
        """Without a terminal, print `line()` every `LOG_EVERY` seconds until the context ends."""
        ended = Event()

        def remind() -> None:
            while not ended.wait(LOG_EVERY):
                self.note(line())

        if not (self._live or self._console.quiet):
            Thread(target=remind, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def announce(self, plan: str, *, ask: bool) -> bool:
        """Print the plan, and return whether to go on. With `ask`, a user at a terminal decides."""
        if ask and sys.stdin.isatty():
            console = _plain_console(quiet=False)
            console.print(plan, soft_wrap=True)
            try:
                return Confirm.ask("Continue?", console=console, default=True)
            except EOFError:
                return False
        self.note(plan)
        return True

    def begin(self, task: str, done: int, total: int, unit: str = "calls") -> None:
        self._unit = unit
        self._task, self._done, self._done_before, self._total = task, done, done, total
        self._began = self._shown_at = time.monotonic()
        if task not in self._tasks:
            self._tasks[task] = self._bar.add_task(task, status="")
        self._bar.update(self._tasks[task], completed=done, total=total, status=self._status())

    def advance(self, calls: int, spent: float | None = None) -> None:
        self._spent = spent
        self._done += calls
        now = time.monotonic()
        finished = self._done >= self._total
        if not self._live:
            if finished:
                self.note(self._line())
        elif finished or now - self._shown_at >= REDRAW_EVERY:
            self._shown_at = now
            self._bar.update(self._tasks[self._task], completed=self._done, status=self._status())

    def _line(self) -> str:
        return f"{self._task}: {self._status()}" if self._task else "Starting..."

    def note(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)

    def _status(self) -> str:
        count = f"{self._done:,}/{self._total:,}"
        standing = f"; {self.standing}" if self.standing else ""
        if self._done <= self._done_before:
            return f"{count}{standing}"
        rate = (self._done - self._done_before) / max(time.monotonic() - self._began, 1e-6)
        left = timedelta(seconds=round((self._total - self._done) / rate))
        spent = "" if self._spent is None else f", about {dollars(self._spent)} spent"
        speed = f"{rate:,.{1 if rate >= 1 else 2}f} {self._unit}/s"
        return f"{count}, {speed}, {left} left{spent}{standing}"


def _plain_console(*, quiet: bool) -> Console:
    """Return a console that prints text as it is, since a model's name may look like markup."""
    return Console(stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False)
