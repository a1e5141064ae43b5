"""Run a coroutine from synchronous code or a notebook, and let Ctrl-C stop it cleanly."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any, TypeVar

from askew.models.deadlines import DaemonThreads

_Result = TypeVar("_Result")
SECONDS_TO_CLEAN_UP = 1.0


def run_to_end(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Run a coroutine and return its result, even if an event loop is already running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_in_thread(work)
    return _run(work)


def _run(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Do as `asyncio.run`, but do not wait for ever for a user's hung task or thread."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(DaemonThreads())
    asyncio.set_event_loop(loop)
    task = loop.create_task(work)
    try:
        while not task.done():
            # asyncio also raises a task's SystemExit here. Ignore it: whoever awaits that task gets
            # it.
            with suppress(SystemExit):
                loop.run_until_complete(task)
        return task.result()
    finally:
        try:
            _wind_down(loop)
        finally:
            asyncio.set_event_loop(None)
            loop.close()


def _wind_down(loop: asyncio.AbstractEventLoop) -> None:
    # Silence the errors of the cancelled calls, which are of no use to the user.
    loop.set_exception_handler(lambda loop, context: None)
    left = asyncio.all_tasks(loop)
    for task in left:
        task.cancel()
    left.add(loop.create_task(loop.shutdown_asyncgens()))
    with suppress(SystemExit):
        loop.run_until_complete(asyncio.wait(left, timeout=SECONDS_TO_CLEAN_UP))


def _run_in_thread(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Run `work` on a new loop in another thread, since a notebook's loop is busy with the cell."""
    cancels: list[Callable[[], object]] = []

    async def cancellable() -> _Result:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()
        cancels.append(lambda: task.done() or loop.call_soon_threadsafe(task.cancel))
        return await task

    running: Future[_Result] = DaemonThreads().submit(_run, cancellable())
    try:
        return running.result()
    finally:
        for cancel in cancels:
            cancel()
        wait([running], timeout=2 * SECONDS_TO_CLEAN_UP)


@contextmanager
def first_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C calls `action`; a second raises `KeyboardInterrupt` as usual."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or previous is None:
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        action()

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
