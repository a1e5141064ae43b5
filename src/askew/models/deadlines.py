"""Enforce a time limit on a user's function, whether it is plain or async."""

import signal
import threading
import types
from collections.abc import Awaitable, Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

_Result = TypeVar("_Result")
# A function may catch the alarm and try again, so the alarm repeats.
REPEAT_SECONDS = 0.1
IDLE_SECONDS = 60.0
LONGEST_ALARM = 1e8


class OverdueError(BaseException):
    """A call ran out of time. It is not an `Exception`, so the function's retries let it pass."""


def can_interrupt() -> bool:
    """Whether `alarm` works here: signals reach only the main thread, and Windows has no timer."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


@contextmanager
def alarm(seconds: float) -> Iterator[None]:
    """Raise `OverdueError` inside the block after `seconds`, and at its end if it was caught."""
    rang = False

    def ring(number: int, frame: types.FrameType | None) -> None:
        nonlocal rang
        rang = True
        # Raising inside this context manager would skip its cleanup, and leave the timer running.
        if frame and frame.f_globals.get("__name__") not in (__name__, "contextlib", "signal"):
            raise OverdueError

    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, min(seconds, LONGEST_ALARM), REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
    if rang:
        raise OverdueError


@types.coroutine
def with_alarms(work: Awaitable[_Result], seconds: float) -> Generator[Any, Any, _Result]:
    """Await `work` with an alarm on each step. A step that blocks would stop asyncio's timers."""

    async def whole() -> _Result:
        return await work

    steps = whole()
    resume: Callable[[Any], Any] = steps.send
    given: object = None
    while True:
        with alarm(seconds):
            try:
                awaited = resume(given)
            except StopIteration as end:
                result: _Result = end.value
                return result
        try:
            resume, given = steps.send, (yield awaited)
        except BaseException as error:
            resume, given = steps.throw, error


class DaemonThreads(ThreadPoolExecutor):
    """A pool of daemon threads, so that a hung call delays neither the next call nor the exit.

    It subclasses `ThreadPoolExecutor` only because asyncio requires that of a default executor.
    """

    def __init__(self) -> None:
        super().__init__()
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        future: Future[_Result] = Future()

        def job() -> None:
            wanted = future.set_running_or_notify_cancel()
            try:
                result = fn(*args, **kwargs) if wanted else None
            except BaseException as error:
                self._idle.release()
                future.set_exception(error)
            else:
                self._idle.release()
                if wanted:
                    future.set_result(result)  # type: ignore[arg-type]

        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, daemon=True).start()
        self._jobs.put(job)
        return future

    def _serve(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=IDLE_SECONDS)()
            except Empty:
                if self._idle.acquire(blocking=False):
                    return
