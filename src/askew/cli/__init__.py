"""The command line: arguments in, a call to the API, a summary out."""

import sys

import typer

from askew.cli import calibration, drift
from askew.cli.commands import BAD_INPUT, STOPPED, app
from askew.cli.output import complain
from askew.core.errors import AskewError, RunStoppedError

app.add_typer(drift.app)
app.add_typer(calibration.app)


def main() -> None:
    try:
        code = app(standalone_mode=False)
    except RunStoppedError as stop:
        complain(str(stop))
        code = STOPPED
    except AskewError as error:
        complain(f"Error: {error}")
        code = BAD_INPUT
    except typer.TyperException as error:
        complain(f"Error: {error.format_message()}")
        code = BAD_INPUT
    sys.exit(code)
