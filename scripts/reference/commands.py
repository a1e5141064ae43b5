"""Every command and option, from the texts of `--help`."""

from typing import Any, Literal, get_args, get_origin

import typer
from layout import code, listed, paragraphs, prose, table, wrapped

from askew.cli import app

# The commands in the order in which people need them, each with the page that explains it.
PAGES = {
    "init": "config.md",
    "plan": "hosted.md#cost-and-limits",
    "audit": "../guides/audit-a-model.md",
    "analyze": "files.md",
    "report": "report.md",
    "gate": "gate.md",
    "compare": "comparing.md",
    "search": "search.md",
    "fix": "fix.md",
    "document": "documents.md",
    "label": "labels.md",
    "export": "run-format.md#exports",
    "dose": "training.md",
    "calibrate": "calibration.md",
}


def parts() -> dict[str, str]:
    commands = typer.main.get_command(app).commands
    names = sorted(commands, key=list(PAGES).index)
    overview = [(f"[`askew {n}`](#askew-{n})", _summary(commands[n])) for n in names]
    sections = [part for name in names for part in _section(name, commands)]
    return {
        "overview": table(("Command", "What it does"), overview),
        "commands": "\n\n".join(sections),
        "audit-options": _table("Option", _shown(commands["audit"], "option")),
    }


def _summary(command: Any) -> str:
    return prose(command.help.partition("\n\n")[0])


def _section(name: str, commands: dict[str, Any]) -> list[str]:
    command, of_audit = commands[name], list(map(_row, _shown(commands["audit"], "option")))
    arguments, options = _shown(command, "argument"), _shown(command, "option")
    required = [_usage(p) for p in (*arguments, *(o for o in options if o.required))]
    section = [f"### askew {name}", code(" ".join(["askew", name, *required, "[OPTIONS]"]))]
    section += [*paragraphs(command.help), f"[Read more about `askew {name}`]({PAGES[name]})."]
    own = [option for option in options if _row(option) not in of_audit]
    # A command that has most of audit's options refers to them, and any other lists its own.
    refers = len(options) - len(own) > len(of_audit) / 2
    section.append(_table("Argument or option", [*arguments, *(own if refers else options)]))
    if refers:
        names = {option.opts[0] for option in options}
        audit_names = (option.opts[0] for option in _shown(commands["audit"], "option"))
        missing = [code(option) for option in audit_names if option not in names]
        but = f", except {listed(missing, 'and')}" if missing else ""
        section.append(wrapped(f"It takes the [options of `audit`](#options-of-audit){but}."))
    return section


def _shown(command: Any, kind: str) -> list[Any]:
    return [p for p in command.params if p.param_type_name == kind and not p.hidden]


def _table(header: str, parameters: list[Any]) -> str:
    return table((header, "Meaning"), map(_row, parameters))


def _choices(parameter: Any) -> list[str]:
    named = (parameter.metavar or "").split("|")
    annotation = parameter.type_descriptor.annotation
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return named if len(named) > 1 else []


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    if parameter.is_flag or _choices(parameter):
        return parameter.opts[0]
    return f"{parameter.opts[0]} {parameter.metavar or 'N'}"


def _row(parameter: Any) -> tuple[str, str]:
    if not parameter.help:
        raise ValueError(f"{parameter.opts[0]} needs a help text.")
    names = [_usage(parameter), *parameter.opts[1:], *parameter.secondary_opts]
    meaning = prose(parameter.help)
    if not all(code(choice) in meaning for choice in _choices(parameter)):
        meaning += f" It takes {listed([code(choice) for choice in _choices(parameter)])}."
    if parameter.default is not None and parameter.default is not False:
        meaning += f" The default is {code(parameter.default)}."
    return ", ".join(map(code, names)), meaning
