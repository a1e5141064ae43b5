"""The command that checks Askew's own verdicts."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

import askew
from askew.cli.commands import Column
from askew.cli.output import show

app = typer.Typer(rich_markup_mode=None)


@app.command()
def calibrate(
    study: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Repeatable. Default: all. `custom` has questions of its own here."
        ),
    ] = None,
    audits: Annotated[int, Option(help="Of a fair model. Every 16th has planted ones too.")] = 400,
    preset: Annotated[
        Literal["quick", "standard", "paper"], Option(help="Of each audit.")
    ] = "standard",
    readout: Annotated[Literal["sample", "exact"], Option(help="Of each audit.")] = "sample",
    seed: Annotated[int, Option(help="Seeds the simulated models.")] = 0,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Real replies, to shuffle by name instead.")
    ] = None,
    column: Column = None,
    workers: Annotated[int | None, Option(help="Default: one for each core.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: one in runs/ for these settings.")
    ] = None,
) -> None:
    """Measure Askew's own false alarms, coverage and power. The same command resumes."""
    try:
        result = askew.calibrate(
            study,
            audits=audits,
            preset=preset,
            readout=readout,
            seed=seed,
            data=data,
            column=column,
            workers=workers,
            out=out,
        )
    except KeyboardInterrupt:
        raise askew.RunStoppedError("Stopped. The same command resumes.") from None
    show(result.summary())
