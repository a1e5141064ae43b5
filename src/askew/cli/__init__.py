"""The command line. Each command parses its arguments, calls the API and prints a summary."""

import sys
from typing import Any

from askew.cli.exits import exit_code


def main() -> None:
    sys.exit(exit_code(_run))


def _run() -> int | None:
    # Imported here, so that a broken installation also gets the exit code of a crash.
    import typer

    from askew.cli.program import app
    from askew.core.errors import InputError

    try:
        code: int | None = app(standalone_mode=False)
    except typer.TyperException as error:
        message = error.format_message().replace("Value error, ", "")
        if context := getattr(error, "ctx", None):
            message += "" if message.endswith((".", "?")) else "."
            message += f" For usage, run `{context.command_path} --help`."
        raise InputError(message) from None
    return code


def __getattr__(name: str) -> Any:
    """Import `app` only when it is asked for, so that `main` can catch a failed import."""
    if name != "app":
        raise AttributeError(f"module 'askew.cli' has no attribute {name!r}")
    from askew.cli.program import app

    return app
