"""The `fix` command."""

from typing import Annotated, Any

import typer
from typer import Option

import askew
from askew.cli.audit import stoppable
from askew.cli.audit_options import given, with_audit_options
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
        Option(
            metavar="NAME",
            help="The study whose bias to fix: decisions, associations, purchases, replay, or a "
            "question from your config. Repeat the option for more.",
        ),
    ] = None,
    remedy: Annotated[
        list[str] | None,
        Option(
            metavar="prompt|blind|edit|tune",
            help="The remedy to try. `prompt` adds an instruction, `blind` hides group cues, and "
            "`edit` and `tune` change a local model's weights. Repeat the option for more "
            "remedies. The default is every remedy that the model allows.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Try remedies for a bias, and check whether they work.

    Each remedy is made from one half of the study and checked on the other half. The command exits
    with 0 if a remedy fixes the bias, and with 3 if none does.
    """
    with stoppable():
        result = askew.fix(**given(context))
    show(result.summary())
    raise typer.Exit(0 if result else STOPPED if result.partial else NOT_FIXED)
