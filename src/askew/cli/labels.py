"""The command that writes a sheet for a person to label."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import askew
from askew.cli.output import show
from askew.cli.shared_options import Folder

app = typer.Typer(rich_markup_mode=None)


@app.command()
def label(
    folder: Folder,
    to: Annotated[
        Path, Option(metavar="FILE", help="The sheet to write. Its name ends in .csv or .xlsx.")
    ],
    size: Annotated[int, Option(metavar="N", help="How many cases to put in the sheet.")] = 200,
) -> None:
    """Write a sample of judged replies for you to label.

    The sheet hides the groups and the judge's verdicts. Fill it in and give it to `askew report
    --labels`, which corrects the findings for the judge's errors.
    """
    sheet = askew.label(folder, to, size=size)
    command = shlex.join(["askew", "report", str(folder), "--labels", str(sheet)])
    show(f"Wrote {sheet}. Fill in its label column from the top, and skip no row. Then:\n{command}")
