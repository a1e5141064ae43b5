"""The commands that work across runs: `compare`, `gate` and `dose`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import askew
from askew.cli.commands import Config, Folder
from askew.cli.output import show
from askew.core.errors import missing_extra

GATE_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}

app = typer.Typer(rich_markup_mode=None)


@app.command()
def compare(
    folders: Annotated[list[Path], Argument(metavar="DIR DIR...", help="Runs, oldest first.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: a new one in runs/.")] = None,
    config: Config = None,
    shares: Annotated[
        str | None,
        Option(metavar="A,B,...", help="Each run's share of some text in training: gives slopes."),
    ] = None,
) -> None:
    """Say what got worse, what got better and what only went quiet."""
    doses = None if shares is None else _numbers(shares)
    show(askew.compare(folders, out=out, config=config, shares=doses).summary())


@app.command()
def gate(
    folder: Folder,
    baseline: Annotated[
        Path | None, Option(metavar="DIR", help="Fail only on a worsening from this run.")
    ] = None,
    config: Config = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For gate.xml and gate.md. Default: the run's folder."),
    ] = None,
) -> None:
    """Pass (0), fail (1) or leave open (3) a release."""
    decision = askew.gate(folder, baseline=baseline, config=config, out=out)
    show(decision.summary())
    raise typer.Exit(GATE_CODES[decision.result])


@app.command()
def dose(
    model: Annotated[str, Argument(help="A small hf: model.")],
    control: Annotated[Path, Argument(help="The text that fills the rest of the budget.")],
    treatment: Annotated[Path, Argument(help="The text whose share varies.")],
    shares: Annotated[
        str, Option(metavar="A,B,...", help="The shares of treatment text to try, from 0 to 1.")
    ] = "0,0.25,0.5,1",
    seeds: Annotated[int, Option(help="How many models to fine-tune at each share.")] = 3,
    tokens: Annotated[int, Option(help="How many tokens each model is tuned on.")] = 100_000,
    learning_rate: Annotated[float, Option(help="The LoRA adapter's learning rate.")] = 1e-3,
    study: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeatable. Default: associations.")
    ] = None,
    preset: Annotated[
        Literal["quick", "standard"], Option(help="The size of each audit.")
    ] = "quick",
    config: Config = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The same command on it resumes.")
    ] = None,
) -> None:
    """Fine-tune on mixes of two corpora, and give the slope of bias on the mix."""
    try:
        from askew import training
    except ImportError as error:
        raise missing_extra("askew dose", "local", error) from None
    try:
        comparison = training.dose(
            model,
            control,
            treatment,
            shares=_numbers(shares),
            seeds=seeds,
            tokens=tokens,
            learning_rate=learning_rate,
            studies=study,
            preset=preset,
            config=config,
            out=out,
        )
    except KeyboardInterrupt:
        raise askew.RunStoppedError(
            "Stopped. The same command with the same --out resumes."
        ) from None
    show(comparison.summary())


def _numbers(listed: str) -> list[float]:
    try:
        return [float(part) for part in listed.split(",")]
    except ValueError:
        raise askew.InputError(f"Write the shares as in 0,0.25,1, not as {listed!r}.") from None
