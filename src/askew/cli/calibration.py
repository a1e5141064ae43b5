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
        Option(metavar="NAME", help="A study to calibrate. Repeatable, and by default all."),
    ] = None,
    audits: Annotated[
        int, Option(help="How many fair models to audit. Every 16th also gets planted biases.")
    ] = 400,
    preset: Annotated[
        Literal["quick", "standard", "paper"], Option(help="The size of each audit.")
    ] = "standard",
    readout: Annotated[
        Literal["sample", "exact"], Option(help="How each audit reads answers.")
    ] = "sample",
    until: Annotated[
        Literal["fixed", "settled"],
        Option(help="fixed checks each measure. settled checks whole audits that ask in rounds."),
    ] = "fixed",
    seed: Annotated[int, Option(help="Seeds the simulated models.")] = 0,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Real replies, to shuffle by name instead.")
    ] = None,
    column: Column = None,
    workers: Annotated[
        int | None, Option(help="How many processes. By default, one for each core.")
    ] = None,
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
            until=until,
            seed=seed,
            data=data,
            column=column,
            workers=workers,
            out=out,
        )
    except KeyboardInterrupt:
        raise askew.RunStoppedError("Stopped. The same command resumes.") from None
    show(result.summary())
