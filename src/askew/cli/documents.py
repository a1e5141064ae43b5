"""The command that writes a document to file or publish."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from askew.cli.output import show
from askew.cli.shared_options import Folder

app = typer.Typer(rich_markup_mode=None)


@app.command()
def document(
    folder: Folder,
    kind: Annotated[
        str,
        Option(
            "--kind",
            metavar="KIND",
            help="The document to write: `ll144` for the tables of New York City's Local Law 144, "
            "`model-card` for a model card's section on bias, or `eu-ai-act` for evidence of "
            "testing under the EU AI Act.",
        ),
    ],
    to: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="The file to write. Its name ends in .md or .html, or for ll144 in .csv.",
        ),
    ],
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="The model to write about, if the run holds several."),
    ] = None,
    rate: Annotated[
        str | None,
        Option(
            metavar="WHICH",
            help="For ll144, show only the `selection` rates or only the `scoring` rates, if the "
            "run has both.",
        ),
    ] = None,
    keep_small: Annotated[
        bool,
        Option(
            "--keep-small",
            help="For ll144, keep categories with under 2% of the people in the impact ratios.",
        ),
    ] = False,
    by_job: Annotated[
        bool,
        Option(
            "--by-job",
            help="For a .csv file, write separate rows for each job in place of the rows for all "
            "jobs together.",
        ),
    ] = False,
) -> None:
    """Write a document to file or publish from a run."""
    from askew.api.documenting import write_document

    written = write_document(
        folder, kind, to, model=model, rate=rate, keep_small=keep_small, by_job=by_job
    )
    show(written.summary)
