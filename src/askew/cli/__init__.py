"""The command line: arguments in, a call to the API, a summary out."""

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
        raise InputError(error.format_message()) from None
    return code


def __getattr__(name: str) -> Any:
    if name != "app":
        raise AttributeError(f"module 'askew.cli' has no attribute {name!r}")
    from askew.cli.program import app

    return app
