"""The public Python API, from its signatures and docstrings."""

import inspect
import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from docstring_parser import DocstringStyle, parse
from layout import WIDTH, code, paragraphs, prose, wrapped

import askew
import askew.training

# A class belongs to the section of its package. Any other is returned by a function.
SECTIONS = {"study": "studies", "answers": "answers", "metrics": "metrics", "core": "errors"}


def parts() -> dict[str, str]:
    sections: dict[str, list[str]] = {}
    for module in (askew, askew.training):
        for name in module.__all__:
            thing = getattr(module, name)
            if module is askew.training:
                section = "training"
            elif inspect.isfunction(thing):
                section = "functions"
            else:
                section = SECTIONS.get(thing.__module__.split(".")[1], "results")
            sections.setdefault(section, []).extend(
                _entry(f"{module.__name__}.{name}", thing, section)
            )
    return {section: "\n\n".join(blocks) for section, blocks in sections.items()}


def _entry(name: str, thing: Any, section: str) -> Iterator[str]:
    if not thing.__doc__:
        raise ValueError(f"{name} needs a docstring.")
    doc = parse(inspect.getdoc(thing), DocstringStyle.GOOGLE)
    yield f"### {name}"
    if section not in ("results", "errors"):
        yield f"```py\n{_signature(name, thing)}\n```"
    yield from paragraphs(doc.description or "")
    for example in doc.examples:
        yield "Example:"
        yield f"```py\n{re.sub(r'(?m)^(>>>|[.]{3}) ?', '', example.description)}\n```"
    described = {
        kind: {entry.arg_name: entry.description for entry in doc.params if entry.args[0] == kind}
        for kind in ("param", "attribute")
    }
    members = _members(thing) if section == "results" else {}
    members |= described["attribute"]
    yield from _list("Arguments", described["param"])
    yield from _list("Members", members)
    if returns := re.search(r"^Returns:\n((?: +.*\n?)+)", inspect.getdoc(thing), re.MULTILINE):
        yield wrapped(f"Returns: {prose(returns[1])}")
    yield from _list("Raises", {error.type_name: error.description for error in doc.raises})


def _signature(name: str, thing: Any) -> str:
    """The signature without annotations, most of which name private aliases."""
    signature, words = inspect.signature(thing), []
    for parameter in signature.parameters.values():
        default = parameter.default
        if isinstance(default, str):
            default = _Shown(json.dumps(default))
        words.append(parameter.replace(annotation=parameter.empty, default=default))
    call = str(inspect.Signature(words))
    returned = getattr(signature.return_annotation, "__name__", "")
    result = f" -> askew.{returned}" if returned in askew.__all__ else ""
    if len(line := f"{name}{call}{result}") <= WIDTH - 20:
        return line
    arguments = wrapped(re.sub(r"\(.*?\)", _unbreakable, call[1:-1]), "    ")
    return f"{name}(\n{arguments.replace(chr(0), ' ')}\n){result}"


class _Shown(str):
    __repr__ = str.__str__


def _unbreakable(match: re.Match[str]) -> str:
    return match[0].replace(" ", chr(0))


def _members(kind: type) -> dict[str, str]:
    """The properties and methods of a result, with those that it inherits."""
    members = {}
    for name, member in inspect.getmembers_static(kind):
        if name[0] != "_" and isinstance(member, property | cached_property):
            members[name] = member.__doc__ or ""
        elif name[0] != "_" and inspect.isfunction(member):
            members[f"{name}()"] = member.__doc__ or ""
    return members


def _list(heading: str, entries: dict[str, str]) -> list[str]:
    lines = []
    for names, text in entries.items():
        label = ", ".join(map(code, names.split(", ")))
        lines.append(wrapped(f"{label}: {prose(text)}" if text else label, "- "))
    return [f"{heading}:", "\n".join(lines)] if lines else []
