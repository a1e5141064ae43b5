"""Every command, gathered in one program."""

from typing import Annotated

import typer
from typer import Option

from askew.cli import audit, calibration, commands, documents, drift, fix, labels, search

app = typer.Typer(
    help="Audit language models, and the applications built on them, for social bias.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for part in (audit, commands, labels, documents, drift, fix, calibration, search):
    app.add_typer(part.app)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Show Askew's version and exit.")] = False,
) -> None:
    if version:
        from importlib import metadata

        typer.echo(f"askew {metadata.version('askew')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())
