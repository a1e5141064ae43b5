"""End an audit or a search that stopped early: write a partial report, and word the error."""

from contextlib import suppress
from pathlib import Path

from askew.api.runs import publish
from askew.core.errors import InputError, RunStoppedError
from askew.models.protocols import SetupError
from askew.reporting.progress import Display
from askew.run import folder
from askew.run.store import Store


def stopped(
    stop: BaseException, cause: str, resuming: str, store: Store, place: Path, display: Display
) -> BaseException:
    """The error to raise for `stop`. `cause` says why it stopped, and `resuming` how to go on."""
    if isinstance(stop, SetupError) and not store.has_answers():
        return InputError(cause)
    report = ""
    with suppress(InputError), display.busy("Measuring"):
        publish(store, place)
        report = f" A partial report is at {place / folder.REPORT}."
    if isinstance(stop, KeyboardInterrupt):
        return KeyboardInterrupt(f"Stopped by Ctrl-C.{report} {resuming}")
    return RunStoppedError(f"{cause}{report} {resuming}")
