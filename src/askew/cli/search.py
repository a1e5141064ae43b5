"""The command that searches for the conditions under which a gap is largest."""

from typing import Annotated, Any

import typer
from typer import Option

import askew
from askew.cli.audit_options import given, with_audit_options
from askew.cli.commands import carry_out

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
        Option(metavar="NAME", help="One of your own questions, custom for all, or decisions."),
    ] = None,
    writer: Annotated[
        str | None, Option(metavar="MODEL", help="A second model, which proposes more contexts.")
    ] = None,
    writer_base_url: Annotated[
        str | None, Option(metavar="URL", help="The writer's compatible server.")
    ] = None,
    writer_price: Annotated[
        str | None,
        Option(metavar="IN,OUT", help="The writer's dollars for a million tokens each way."),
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
    """Find the conditions under which a gap is largest, and confirm them on other names."""
    carry_out(lambda: askew.search(**given(context)))
