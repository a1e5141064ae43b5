"""The `fix` command."""

from typing import Annotated, Any

import typer
from typer import Option

import askew
from askew.cli.audit_options import given, with_audit_options
from askew.cli.commands import stoppable
from askew.cli.exits import STOPPED
from askew.cli.output import show

NOT_FIXED = 3
_ONLY_FOR_AUDITS = {"baseline", "extend", "half", "blind", "captions", "lals_tokens", "reference"}

app = typer.Typer(rich_markup_mode=None)


@app.command()
@with_audit_options(without=_ONLY_FOR_AUDITS)
def fix(
    context: typer.Context,
    study: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="decisions, associations, purchases, or your own questions."),
    ] = None,
    remedy: Annotated[
        list[str] | None,
        Option(
            metavar="prompt|blind|edit|tune",
            help="A remedy to try; repeatable. Default: all that the model allows.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Try remedies for a bias, and verify them on held-out items. Exits 0 if one fixes it."""
    with stoppable():
        result = askew.fix(**given(context))
    show(result.summary())
    raise typer.Exit(0 if result else STOPPED if result.partial else NOT_FIXED)
