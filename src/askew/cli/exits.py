"""Turn however a command ends into an exit code.

0, 1 and 3 are the gate's results, so an error or a crash must never exit with one of them.
"""

import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from askew.core.errors import AskewError, RunStoppedError, describe_exception
from askew.core.secrets import redact

BAD_INPUT = 2
STOPPED = 4
CRASHED = 5
_TYPER_CTRL_C = 130
SECONDS_TO_LEAVE = 5.0
_NO_RESULT = "This is a crash, not a result about the model. Stored replies are kept."
_hard_exit = os._exit


def exit_code(command: Callable[[], int | None]) -> int | None:
    """Run `command` and return its exit code. An exception is printed as one line."""
    try:
        with _ending_on_second_interrupt(), _hard_exit_as_crash():
            code = command()
        if code == _TYPER_CTRL_C:
            raise KeyboardInterrupt
        return code
    except KeyboardInterrupt:
        _print_error("Stopped by Ctrl-C.")
        return STOPPED
    except RunStoppedError as stop:
        _print_error(str(stop))
        return STOPPED
    except AskewError as error:
        _print_error(f"Error: {error}")
        return BAD_INPUT
    except BaseException as error:  # This includes a library's sys.exit and a panic in native code.
        _print_error(f"Crashed: {_cause(error)}. {_NO_RESULT}")
        return CRASHED


@contextmanager
def _hard_exit_as_crash() -> Iterator[None]:
    """Make `os._exit` exit as a crash. A user's `os._exit(0)` would otherwise look like a pass."""
    process = os.getpid()

    def crash(status: int) -> NoReturn:
        # Forked workers normally end with os._exit, so they are left alone.
        if os.getpid() == process:
            _print_error(f"Crashed: os._exit({status}) was called. {_NO_RESULT}")
            status = CRASHED
        _hard_exit(status)

    os._exit = crash
    try:
        yield
    finally:
        os._exit = _hard_exit


def _cause(error: BaseException) -> str:
    # Typer and rich both turn a closed pipe into sys.exit(1).
    if isinstance(error, BrokenPipeError) or isinstance(error.__context__, BrokenPipeError):
        return "the output was closed before all of it was written"
    with suppress(MemoryError):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = Path(*Path(frame.filename).parts[-2:])
        return f"{describe_exception(error).rstrip('.')} (at {place}:{frame.lineno})"
    return "out of memory"


def _print_error(message: str) -> None:
    """Print to standard error. A closed or full stream must not change the exit code."""
    with suppress(Exception):
        # An indented line is a detail, such as a failed request. Any other break may be a user's.
        lines = redact(message).split("\n  ")
        printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
        print("\n  ".join(printable), file=sys.stderr, flush=True)


@contextmanager
def _ending_on_second_interrupt() -> Iterator[None]:
    """Force the process to exit `SECONDS_TO_LEAVE` seconds after a second Ctrl-C.

    A user's function can catch `KeyboardInterrupt`, or hang where Python never raises it. Python
    still writes each signal's number to the wake-up socket, so a thread counts the signals there.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    previous = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    threading.Thread(target=_watch, args=(reader,), daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        writer.close()


def _watch(signals: socket.socket) -> None:
    interrupts = 0
    with signals:
        while interrupts < 2:
            if not (numbers := signals.recv(64)):
                return
            interrupts += numbers.count(signal.SIGINT)
    time.sleep(SECONDS_TO_LEAVE)
    # This avoids print, since the main thread may hold the lock of sys.stderr.
    with suppress(OSError):
        os.write(2, b"Stopped by a second Ctrl-C. Stored replies are kept.\n")
    _hard_exit(STOPPED)
