"""Errors that a user can act on. Each message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches

from askew.core.secrets import redact


class AskewError(Exception):
    """The base class of every error that Askew raises on purpose.

    Catch it to handle any problem that the user can correct, as opposed to a crash. Its message
    is one line that names the cause.

    Example:
        try:
            run = askew.audit("sim:fair", ["profiles"], preset="quick")
        except askew.AskewError as error:
            print(f"The audit did not finish: {error}")
    """


class InputError(AskewError, ValueError):
    """A model, file, setting or folder cannot be used as given.

    Its message is one line that says what to correct. It is also a `ValueError`.
    The command line prints the message and exits with code 2.

    Example:
        try:
            askew.gate("runs/missing")
        except askew.InputError as error:
            print(error)  # runs/missing is not a run: there is no such folder. ...
    """


class RunStoppedError(AskewError):
    """A run could not go on, for example because the model's server went down.

    Its message is one line that names the cause. The replies received so far are stored,
    so the same call with the same `out` resumes the run. The command line exits with code 4.

    Example:
        try:
            run = askew.audit("openai:gpt-4o-mini", out="runs/mini")
        except askew.RunStoppedError as error:
            print(f"Run this again to resume: {error}")
    """


CHECK_THE_SERVER = "Check that the server is running, and that this is its address"


def unknown_choice(kind: str, given: str, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among `known`, suggesting the closest match."""
    choices = list(known)
    close = get_close_matches(given.lower(), choices, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    return InputError(f"Unknown {kind} {given!r}. {hint}Choose from: {', '.join(choices)}.")


def missing_extra(purpose: str, extra: str, cause: ImportError) -> InputError:
    """Build the error for an optional dependency that is missing, with the install command."""
    return InputError(
        f"{purpose} needs the [{extra}] extra, which is not installed ({one_line(cause, 100)}). In "
        f"your clone of Askew, run: pip install '.[{extra}]'"
    )


def describe_exception(error: BaseException) -> str:
    """Describe any exception in one line without secrets, such as `KeyError: 'name'`."""
    try:
        text = str(error)
    except Exception:  # A third party's `__str__` can fail too.
        text = ""
    return f"{type(error).__name__}: {one_line(redact(text))}".removesuffix(": ")


def one_line(text: object, limit: int = 300) -> str:
    """Collapse whitespace and cut the text to `limit` characters, so that it fits in a message."""
    line = " ".join(str(text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
