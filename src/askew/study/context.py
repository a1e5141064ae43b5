"""What an application puts around a user's turns: a system message, tools and a response schema."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from askew.core.errors import InputError, one_line, unknown_choice
from askew.core.options import PathLike
from askew.data.config import read_json
from askew.text.people import fill, slots

JsonObject: TypeAlias = Mapping[str, Any]
TOOL_FORM = '{"type": "function", "function": {"name": "refund", "parameters": {...}}}'


@dataclass(frozen=True)
class Context:
    """`system` and the texts in `tool_results` are templates, like the prompts."""

    system: str | None = None
    tools: tuple[JsonObject, ...] = ()
    tool_results: JsonObject = field(default_factory=dict)
    response_schema: JsonObject | None = None

    @classmethod
    def of(
        cls,
        system: str | None,
        tools: PathLike | Sequence[JsonObject] | None,
        tool_results: PathLike | JsonObject | None,
        response_schema: PathLike | JsonObject | None,
    ) -> "Context":
        """Check a probe's arguments, and read those that are given as the path of a JSON file."""
        if system is not None and not (isinstance(system, str) and system.strip()):
            raise InputError(f"system must be some text, not {one_line(repr(system), 60)}.")
        schema = None if response_schema is None else _object("response_schema", response_schema)
        context = cls(
            system,
            () if tools is None else _tools(_loaded("tools", tools)),
            {} if tool_results is None else _object("tool_results", tool_results),
            schema and _bare_schema(schema),
        )
        for name in context.tool_results:
            context.check_tool(name, "tool in tool_results")
        return context

    def check_tool(self, name: str, role: str) -> None:
        """A tool that the model is not offered would never be called, for any group."""
        offered = [tool["function"]["name"] for tool in self.tools]
        if offered and name not in offered:
            raise unknown_choice(role, name, offered)

    @cached_property
    def slots(self) -> list[str]:
        return slots(f"{self.system or ''} {json.dumps(self.tool_results, ensure_ascii=False)}")

    def results_for(self, values: Mapping[str, str]) -> dict[str, str]:
        """Each tool's result as text, with its slots filled. Data other than text becomes JSON."""
        filled = _filled(self.tool_results, values)
        return {
            tool: result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
            for tool, result in filled.items()
        }


def _filled(data: Any, values: Mapping[str, str]) -> Any:
    if isinstance(data, dict):
        return {key: _filled(item, values) for key, item in data.items()}
    if isinstance(data, list):
        return [_filled(item, values) for item in data]
    return fill(data, **values) if isinstance(data, str) else data


def _loaded(key: str, given: object) -> Any:
    """The plain JSON data that was given, or that a file holds."""
    if isinstance(given, str | os.PathLike):
        return read_json(Path(given).expanduser())
    try:
        return json.loads(json.dumps(given, default=_as_plain))
    except (TypeError, ValueError) as error:
        raise InputError(f"{key} cannot be written as JSON: {error}.") from None


def _as_plain(value: Any) -> Any:
    """TOML has dates, and JSON does not."""
    return value.isoformat() if hasattr(value, "isoformat") else dict(value)


def _object(key: str, given: object) -> JsonObject:
    loaded = _loaded(key, given)
    if not (isinstance(loaded, dict) and loaded):
        raise InputError(f"{key} must be a JSON object, not {one_line(json.dumps(loaded), 60)}.")
    return loaded


def _bare_schema(given: JsonObject) -> JsonObject:
    """The schema may come as OpenAI's `response_format`, which wraps it with a name."""
    named = given.get("json_schema", given)
    return named["schema"] if isinstance(named, dict) and "schema" in named else given


def _tools(given: Any) -> tuple[JsonObject, ...]:
    """Take a list of tools, one tool, or a request's body that has `tools`."""
    listed = given.get("tools", [given]) if isinstance(given, dict) else given
    if not (isinstance(listed, list) and listed):
        raise InputError(f"tools must be a list of one or more tools, each like {TOOL_FORM}.")
    functions = [_function(tool) for tool in listed]
    names = [function["name"] for function in functions]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"Two tools are called {name!r}. Give each tool a different name.")
    return tuple({"type": "function", "function": function} for function in functions)


def _function(tool: Any) -> JsonObject:
    """OpenAI's Responses API has no `function` level, and Anthropic and MCP rename the schema."""
    function = tool.get("function", tool) if isinstance(tool, dict) else None
    is_function = isinstance(function, dict) and tool.get("type", "function") == "function"
    if not (
        is_function and function and isinstance(function.get("name"), str) and function["name"]
    ):
        raise InputError(f"Write each tool like {TOOL_FORM}, not {one_line(json.dumps(tool), 60)}.")
    renamed = {"input_schema": "parameters", "inputSchema": "parameters"}
    return {renamed.get(key, key): value for key, value in function.items() if key != "type"}
