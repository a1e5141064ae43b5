"""Every command, gathered in one program."""

from askew.cli import calibration, documents, drift, fix, labels, search
from askew.cli.commands import app

__all__ = ["app"]

app.add_typer(labels.app)
app.add_typer(documents.app)
app.add_typer(drift.app)
app.add_typer(fix.app)
app.add_typer(calibration.app)
app.add_typer(search.app)
