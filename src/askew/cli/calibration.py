"""The command that checks Askew's own verdicts."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

import askew
from askew.cli.output import show
from askew.cli.shared_options import Column

app = typer.Typer(rich_markup_mode=None)


@app.command()
def calibrate(
    study: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="The study to calibrate. Repeat the option for more studies. The default is all "
            "of them.",
        ),
    ] = None,
    audits: Annotated[
        int,
        Option(
            metavar="N",
            help="How many fair simulated models to audit. For every 16th, Askew also audits "
            "models with known biases.",
        ),
    ] = 400,
    preset: Annotated[
        Literal["quick", "standard", "paper"], Option(help="The size of each audit.")
    ] = "standard",
    readout: Annotated[
        Literal["sample", "exact"],
        Option(
            help="Whether each audit reads the models' text (`sample`) or their probabilities "
            "(`exact`)."
        ),
    ] = "sample",
    until: Annotated[
        Literal["fixed", "settled"],
        Option(
            help="`fixed` checks each measure in audits of the preset's size. `settled` checks "
            "the results of whole audits that ask in rounds."
        ),
    ] = "fixed",
    seed: Annotated[int, Option(metavar="N", help="The seed for the simulated models.")] = 0,
    data: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Use the real replies in this file in place of simulated models. Askew shuffles "
            "the groups by name, so any bias that it then finds is a false alarm.",
        ),
    ] = None,
    column: Column = None,
    workers: Annotated[
        int | None,
        Option(metavar="N", help="How many processes to use. The default is one for each core."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder for the results. The default is a folder in runs/ that belongs to "
            "these settings.",
        ),
    ] = None,
) -> None:
    """Measure how often Askew's own verdicts are wrong.

    Askew audits simulated models whose true bias is known. It counts the false alarms, the
    confidence intervals that miss the truth, and the biases that it finds. Run the same command
    again to resume.
    """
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
