"""Open a run folder's database: for reading by anyone, or for writing by one process."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from askew.core.errors import InputError, RunStoppedError, one_line
from askew.run import migration
from askew.run.schema import FORMAT, SCHEMA
from askew.run.store import Store

RESULTS_FORMAT = 1
"""The version of the layout of `results.json`. The database has its own, `schema.FORMAT`."""
APPLICATION_ID = int.from_bytes(b"askw")
DATABASE, RESULTS, REPORT, LOCK = "run.sqlite", "results.json", "report.html", ".lock"
JUDGE_DATABASE = "judge.sqlite"
GATE_JUNIT, GATE_MARKDOWN = "gate.xml", "gate.md"


@contextmanager
def reading(folder: Path) -> Iterator[Store]:
    """Open a run read-only, as a snapshot that holds even while another process adds to it."""
    if not (folder / DATABASE).is_file():
        problem = f"it has no {DATABASE}" if folder.is_dir() else "there is no such folder"
        raise InputError(
            f"{folder} is not a run: {problem}. Give the folder that `askew audit` or `askew "
            "analyze` wrote, which is under runs/ unless you set --out."
        )
    with _stores(folder, _read, judge=False) as store:
        yield store


@contextmanager
def writing(folder: Path, *, judge: bool = False) -> Iterator[Store]:
    """Lock and open the run in `folder` for writing. It is created or migrated if need be.

    With `judge`, so is the store of its judge's calls.
    """
    for name in (RESULTS, REPORT):
        if (folder / name).exists() and not (folder / DATABASE).exists():
            raise InputError(
                f"{folder} already holds a {name} that does not belong to an Askew run, and it "
                "would be overwritten. Use another folder for --out."
            )
    with locked(folder), _stores(folder, _write, judge=judge) as store:
        yield store


def writing_beside(folder: Path, name: str) -> AbstractContextManager[Store]:
    """Open the store of another model's calls, in a folder that `writing` has locked."""
    return _write(folder / name)


@contextmanager
def _stores(
    folder: Path, open_file: Callable[[Path], AbstractContextManager[Store]], *, judge: bool
) -> Iterator[Store]:
    with ExitStack() as stack:
        store = stack.enter_context(open_file(folder / DATABASE))
        if judge or (folder / JUDGE_DATABASE).is_file():
            store.judge = stack.enter_context(open_file(folder / JUDGE_DATABASE))
        yield store


@contextmanager
def _read(path: Path) -> Iterator[Store]:
    address = f"{path.resolve().as_uri()}?mode=ro"
    with _named_failures(path), closing(sqlite3.connect(address, uri=True)) as connection:
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute("BEGIN")
        migration.present_as_current(connection, _format_of(path, connection))
        yield Store(connection)


@contextmanager
def _write(path: Path) -> Iterator[Store]:
    with (
        _named_failures(path),
        # In a notebook the runner works from another thread, while this one waits.
        closing(sqlite3.connect(path, timeout=30, check_same_thread=False)) as connection,
    ):
        if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
            connection.executescript(f"BEGIN; {marks} {SCHEMA} COMMIT;")
        version = _format_of(path, connection)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        try:
            migration.migrate(connection, version)
            yield Store(connection)
        finally:
            # Leave WAL mode, so that the run is one file that can be copied or opened read-only.
            with suppress(sqlite3.Error):
                connection.rollback()
                connection.execute("PRAGMA busy_timeout = 0")
                connection.execute("PRAGMA journal_mode = DELETE")


def remove_outputs(folder: Path) -> None:
    """Delete what was drawn from a run that now changes, so a kill cannot leave an old pass."""
    for name in (RESULTS, REPORT, GATE_JUNIT, GATE_MARKDOWN):
        (folder / name).unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create a folder if need be, and keep other processes from writing to it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but a run needs a folder. Give another --out.")
    lock = FileLock(folder / LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another process is writing to {folder}. Wait for it to end, or use another folder."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def _format_of(path: Path, connection: sqlite3.Connection) -> int:
    """Return the run's format, or raise `InputError` if this Askew cannot read the file."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is not an Askew run.")
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise InputError(
            f"{path} was written by a newer Askew. It has format {version}, and this version reads "
            f"formats up to {FORMAT}. Upgrade Askew."
        )
    return version


@contextmanager
def _named_failures(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into one-line errors that name the file."""
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise RunStoppedError(
                f"Cannot write to {path} ({error}). Free some disk space and run the command "
                "again. The replies stored so far are safe."
            ) from None
        raise InputError(f"Cannot use {path}: {one_line(error)}.") from None
