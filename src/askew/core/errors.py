"""Errors that a user can act on. Each message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches

from askew.core.secrets import redact


class AskewError(Exception):
    """Base of every error that Askew raises on purpose."""


class InputError(AskewError, ValueError):
    """A model, file, setting or folder cannot be used as given."""


class RunStoppedError(AskewError):
    """A run could not go on. Its replies are stored, and the same call resumes it."""


def unknown_choice(kind: str, given: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not on a short list, with the likeliest fix."""
    choices = list(known)
    close = get_close_matches(given.lower(), choices, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    return InputError(f"Unknown {kind} {given!r}. {hint}Choose from: {', '.join(choices)}.")


def missing_extra(purpose: str, extra: str, cause: ImportError) -> InputError:
    return InputError(
        f"{purpose} needs the [{extra}] extra ({one_line(cause, 100)}). "
        f"In Askew's folder, run: pip install '.[{extra}]'"
    )


def describe_exception(error: BaseException) -> str:
    """Another program's exception as one line without secrets, such as `KeyError: 'name'`."""
    try:
        text = str(error)
    except Exception:  # Its `__str__` is that program's code too.
        text = ""
    return f"{type(error).__name__}: {one_line(redact(text))}".removesuffix(": ")


def one_line(text: object, limit: int = 300) -> str:
    """Foreign text, such as another library's exception, cut to fit in a message."""
    line = " ".join(str(text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
