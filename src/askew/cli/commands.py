"""The commands that need no model: `analyze`, `report`, `export` and `init`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import askew
from askew.cli.audit import carry_out
from askew.cli.next_steps import after_config, after_example
from askew.cli.output import show
from askew.cli.shared_options import (
    Column,
    Config,
    Data,
    Folder,
    Judge,
    JudgeBaseUrl,
    JudgePrice,
    MaxCalls,
    MaxCost,
    Out,
    Reference,
    Title,
    Yes,
)

app = typer.Typer(rich_markup_mode=None)


@app.command()
def analyze(
    context: typer.Context,
    study: Annotated[
        str,
        Argument(
            metavar="STUDY",
            help="The study, or the question from your config, that the replies belong to.",
        ),
    ],
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="The files with the replies: tables, a provider's batch results, or the logs "
            "of promptfoo, Inspect or lm-evaluation-harness.",
        ),
    ],
    out: Out = None,
    title: Title = None,
    data: Data = None,
    reference: Reference = None,
    config: Config = None,
    column: Column = None,
    selected: Annotated[
        list[str] | None,
        Option(
            metavar="VALUE",
            help="For decisions, count this value of the decision column as a yes. Repeat the "
            "option for more values.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="X", help="For decisions, count every score of X or more as a yes."),
    ] = None,
    favourable: Annotated[
        str | None,
        Option(
            metavar="yes|no",
            help="For decisions, say whether a yes, or a high score, is good for the person.",
        ),
    ] = None,
    judge: Judge = None,
    judge_base_url: JudgeBaseUrl = None,
    judge_price: JudgePrice = None,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    yes: Yes = False,
) -> None:
    """Report on replies or decisions that you already have.

    The model that made them is not called.
    """
    options = {name: value for name, value in context.params.items() if name != "yes"}
    carry_out(lambda: askew.analyze(**options, confirm=not yes))


@app.command()
def report(
    folder: Folder,
    title: Title = None,
    reference: Reference = None,
    config: Config = None,
    column: Column = None,
    labels: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Correct the judge's errors with your labels. The file is a sheet from `askew "
            "label` that you have filled in.",
        ),
    ] = None,
) -> None:
    """Write a run's report again from its stored replies.

    No model is called. Use it to apply other tolerances, population shares or labels.
    """
    run = askew.report(
        folder, reference=reference, config=config, column=column, labels=labels, title=title
    )
    show(run.summary())


@app.command()
def export(
    folder: Folder,
    to: Annotated[
        Path,
        Option(
            metavar="FILE", help="The file to write. Its name ends in .jsonl, .csv or .parquet."
        ),
    ],
) -> None:
    """Write a table with a row for each reply of a run."""
    show(f"Wrote {askew.export(folder, to)}")


@app.command()
def init(
    path: Annotated[
        Path | None,
        Argument(
            metavar="[PATH]",
            help="The file to write, by default askew.toml. With --example it is a folder, which "
            "by default has the example's name.",
        ),
    ] = None,
    example: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Write an example with a known bias, and its config. `screener`, `support` and "
            "`ranker` are small servers, `chats` is a log to replay to a bot, `refunds` is a "
            "bot to search and fix, and `applicants` is a file of hiring decisions.",
        ),
    ] = None,
) -> None:
    """Write a config file, or a runnable example, to start from.

    The config explains its settings in comments. No existing file is overwritten.
    """
    config = askew.init(path, example=example)
    show(after_example(config, example) if example else after_config(config))
