"""Print summaries to the terminal."""

import shutil
import sys
import textwrap

import typer

from askew.core.secrets import Scrubber

_COLOURS = {
    "Biased:": "red",
    "Worse:": "red",
    "Inconclusive:": "yellow",
    "Warning:": "yellow",
    "Partial": "yellow",
    "Fail:": "red",
    "Pass:": "blue",
    "Next:": "green",
}


def show(summary: str) -> None:
    """Print a summary with secrets masked, indented lines wrapped and verdicts coloured."""
    width = min(shutil.get_terminal_size().columns, 110)
    for line in Scrubber.current().text(summary).splitlines():
        indent = line[: len(line) - len(line.lstrip())]
        if indent:
            line = textwrap.fill(line, width, subsequent_indent=indent + "  ")
        first = line.split(maxsplit=1)[0] if line else ""
        if first in _COLOURS:
            line = line.replace(first, typer.style(first, fg=_COLOURS[first], bold=True), 1)
        encoding = sys.stdout.encoding or "utf-8"
        typer.echo(line.encode(encoding, errors="replace").decode(encoding))
