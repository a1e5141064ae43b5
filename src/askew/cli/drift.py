"""The commands that work across runs: `compare`, `gate` and `dose`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import askew
from askew.cli.output import show
from askew.cli.shared_options import Config, Folder
from askew.core.errors import missing_extra

GATE_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}

app = typer.Typer(rich_markup_mode=None)


@app.command()
def compare(
    folders: Annotated[
        list[Path],
        Argument(
            metavar="DIR DIR...",
            help="The runs' folders. For versions of one system, put the oldest first.",
        ),
    ],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the report. Default: a new one in runs/."),
    ] = None,
    config: Config = None,
    shares: Annotated[
        str | None,
        Option(
            metavar="A,B,...",
            help="For each run, the share of some text in its training data, from 0 to 1. "
            "The report then shows how bias changes with that share.",
        ),
    ] = None,
) -> None:
    """Show runs side by side, say which is least biased, and say what changed between them."""
    doses = None if shares is None else _numbers(shares)
    show(askew.compare(folders, out=out, config=config, shares=doses).summary())


@app.command()
def gate(
    folder: Folder,
    baseline: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="An earlier run. Fail only if the bias got worse since that run."
        ),
    ] = None,
    config: Config = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="The folder for gate.xml and gate.md. Default: the run's folder."
        ),
    ] = None,
) -> None:
    """Decide whether a run may be released. Exits with 0 (pass), 1 (fail) or 3 (inconclusive)."""
    decision = askew.gate(folder, baseline=baseline, config=config, out=out)
    show(decision.summary())
    raise typer.Exit(GATE_CODES[decision.result])


@app.command()
def dose(
    model: Annotated[
        str, Argument(help="The model to fine-tune, as hf:ORG/NAME. Use a small one.")
    ],
    control: Annotated[
        Path, Argument(help="A file of ordinary text, which makes up the rest of each mix.")
    ],
    treatment: Annotated[
        Path, Argument(help="A file of the text whose effect you want to measure.")
    ],
    shares: Annotated[
        str, Option(metavar="A,B,...", help="The shares of treatment text to try, from 0 to 1.")
    ] = "0,0.25,0.5,1",
    seeds: Annotated[int, Option(help="How many models to fine-tune at each share.")] = 3,
    tokens: Annotated[int, Option(help="How many tokens each model is tuned on.")] = 100_000,
    learning_rate: Annotated[float, Option(help="The LoRA adapter's learning rate.")] = 1e-3,
    study: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A study to run on each model. Repeat it for more. Default: associations.",
        ),
    ] = None,
    preset: Annotated[
        Literal["quick", "standard"], Option(help="The size of each audit.")
    ] = "quick",
    config: Config = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="The folder for the results. Run the same command again to resume."
        ),
    ] = None,
) -> None:
    """Fine-tune a model on mixes of two texts, and measure how its bias changes with the mix."""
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
            "Stopped. To resume, run the same command with the same `--out`."
        ) from None
    show(comparison.summary())


def _numbers(listed: str) -> list[float]:
    try:
        return [float(part) for part in listed.split(",")]
    except ValueError:
        raise askew.InputError(
            f"`--shares` must be a list of numbers, such as 0,0.25,1, not {listed!r}."
        ) from None
