"""The command that searches for the conditions under which a gap is largest."""

from typing import Annotated, Any

import typer
from typer import Option

import askew
from askew.cli.audit import carry_out
from askew.cli.audit_options import given, with_audit_options

app = typer.Typer()
# These options of `audit` are parsed only so that their refusal can give the reason.
Refused = Annotated[str | None, Option(hidden=True)]
RefusedFlag = Annotated[bool, Option(hidden=True)]


@app.command()
@with_audit_options(without=set())
def search(
    context: typer.Context,
    study: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="What to search: a question from your config, `custom` for all of those "
            "questions, or `decisions`.",
        ),
    ] = None,
    writer: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Use this second model to propose more contexts in which to ask the question.",
        ),
    ] = None,
    writer_base_url: Annotated[
        str | None, Option(metavar="URL", help="The address of the server that hosts the writer.")
    ] = None,
    writer_price: Annotated[
        str | None,
        Option(
            metavar="IN,OUT",
            help="The writer's price in dollars for a million input tokens and a million output "
            "tokens.",
        ),
    ] = None,
    until: Refused = None,
    extend: Refused = None,
    half: Refused = None,
    baseline: Refused = None,
    captions: Refused = None,
    lals_tokens: Refused = None,
    prompt_tokens: Refused = None,
    reference: Refused = None,
    batch: RefusedFlag = False,
    titles: RefusedFlag = False,
    **options: Any,
) -> None:
    """Find the conditions under which a model is most biased.

    Askew tries many prompts, slot values and contexts. It then checks the largest gaps on names
    that the search did not use.
    """
    carry_out(lambda: askew.search(**given(context)))
