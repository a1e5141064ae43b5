"""Give another command the options of `askew audit`, without declaring them twice."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import typer

from askew.cli.audit import audit_or_plan

_Command = TypeVar("_Command", bound=Callable[..., None])


def with_audit_options(*, without: set[str]) -> Callable[[_Command], _Command]:
    """Show a command's `**options` to typer as the flags of `audit`, less those in `without`."""

    def decorate(command: _Command) -> _Command:
        own = inspect.signature(command).parameters.values()
        parameters = {p.name: p for p in own if p.kind != p.VAR_KEYWORD}
        for name, parameter in inspect.signature(audit_or_plan).parameters.items():
            if name not in without:
                parameters.setdefault(name, parameter)
        named = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters.values()]
        command.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in named}
        return command

    return decorate


def given(context: typer.Context) -> dict[str, Any]:
    """The command's arguments that have a value, as keyword arguments of its Python function."""
    options = {name: value for name, value in context.params.items() if value not in (None, ())}
    confirm = not options.pop("yes")
    return {**options, "confirm": confirm}
