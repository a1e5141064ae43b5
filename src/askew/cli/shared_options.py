"""The arguments and options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of a run.")]
Out = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="The folder in which to store the run. The default is a new folder in runs/.",
    ),
]
Title = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help='The name of the system, such as "Loan assistant". It is the title of the report.',
    ),
]
Reference = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Compare the model's answers with the population shares in this file, in place "
        "of the US figures that come with Askew.",
    ),
]
Data = Annotated[
    Path | None,
    Option(
        metavar="PATH",
        help="Use your own data: purchase histories, pictures, sentence pairs, BBQ items, "
        "logged chats or decision cases. The data goes to the study that reads that "
        "kind.",
    ),
]
Column = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=HEADER",
        help="Read your file's column HEADER as the column that Askew calls NAME, as in "
        "group=Sex. Repeat the option for more columns.",
    ),
]
Config = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Read settings, such as tolerances and your own questions, from this TOML file. "
        "`askew init` writes one to start from.",
    ),
]
Judge = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Use this second model to assess replies that are written in free text.",
    ),
]
JudgeBaseUrl = Annotated[
    str | None, Option(metavar="URL", help="The address of the server that hosts the judge.")
]
JudgePrice = Annotated[
    str | None,
    Option(
        metavar="IN,OUT",
        help="The judge's price in dollars for a million input tokens and a million output tokens.",
    ),
]
MaxCalls = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Stop after this many calls to a model, retries included. Run the command again "
        "to resume.",
    ),
]
MaxCost = Annotated[
    float | None,
    Option(
        metavar="DOLLARS",
        help="Stop before this command spends more than this many dollars. Run it again to resume.",
    ),
]
Yes = Annotated[
    bool,
    Option(
        "--yes",
        "-y",
        help="Start without asking. In a terminal, Askew otherwise asks before a run that "
        "could take more than 2,000 calls or cost more than $1.",
    ),
]
