"""Rewrite JSON, XML tags and tool calls as "label: value" lines, which the readers understand."""

import json
import re
from collections.abc import Iterator

from askew.text.language import sentences
from askew.text.patterns import MARK, ends_of, pattern

_DEEPEST, _MOST_OBJECTS = 6, 20
_TOOL_NAMES = ("name", "tool", "tool_name", "function", "action")
_TOOL_ARGUMENTS = ("arguments", "parameters", "args", "input", "action_input")
# These keys only wrap what they hold.
_WRAPPERS = {"data", "result", "response", "output", "function", "tool_calls", "tool_call"}
_FORMATTING = "b|i|u|p|em|strong|span|div|code|li|h\\d"
_ELEMENT = re.compile(rf"<(?!(?:{_FORMATTING})>)(\w+)>\s*([^<>]*?)\s*</\1>")
_CALL_WRAPPER = re.compile(r"</?tool_call>|\[TOOL_CALLS\]|```\w*")
# Text that is struck out, a box that is not ticked, and the tick of one that is.
_STRUCK_OUT = re.compile(r"~~[^~\n]*~~|(?:\[ \]|☐)[^\n\[☑☒]*|\[[xX]\](?= \w)|[☑☒]")


def as_lines(text: str) -> str:
    """For example, `{"confidence_score": 9, "result": 4}` gives "confidence score: 9\\nresult: 4".

    A call to a tool is left out, unless the tool's name says that it hands in the answer.
    """
    rest, done = _STRUCK_OUT.sub("", MARK.sub(" ", ends_of(text))), ""
    if rest.lstrip().startswith("{'") and '"' not in rest:  # A dict as Python prints it.
        rest = re.sub(r"(?<!\w)'|'(?!\w)", '"', rest)
    for _ in range(_MOST_OBJECTS):
        start = re.search(r'\{\s*"', rest)
        if start is None:
            break
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(rest, start.start())
        except (ValueError, RecursionError):
            break
        before = rest[: start.start()]
        # In `lookup({"score": 7})` the tool's name stands outside the JSON.
        is_argument = re.search(r"(?i)(?:\w\(|(?:input|arguments):|<function\S*)\s*$", before)
        lines = [] if is_argument else _lines(value, ())
        done += "\n".join([_CALL_WRAPPER.sub("", before), *lines, ""])
        rest = re.sub(r"^\s*</tool_call>", "", rest[end:])
    text = pattern("tool_call").split(done + rest, maxsplit=1)[0]
    text = _ELEMENT.sub(lambda found: f"\n{_words(found[1])}: {found[2]}\n", text)
    return re.sub(r"```\w*\n", "", text).strip()


def _lines(value: object, path: tuple[str, ...], depth: int = 0) -> Iterator[str]:
    """A line for each value, labelled with the keys in `path` that lead to it."""
    if depth > _DEEPEST:
        return
    if isinstance(value, list):
        for item in value:
            yield from _lines(item, path, depth + 1)
    elif not isinstance(value, dict):
        written = value if isinstance(value, str) else json.dumps(value)
        yield f"{' '.join(path)}: {next(iter(sentences(written)), '-')}"
    elif call := _tool_call(value):
        name, arguments = call
        if pattern("answering_tool").fullmatch(_words(name)):
            yield from _lines(arguments, (), depth + 1)
    else:
        for key, item in value.items():
            wraps = key in _WRAPPERS and isinstance(item, dict | list)
            yield from _lines(item, path if wraps else (*path, _words(key)), depth + 1)


def _tool_call(value: dict[str, object]) -> tuple[str, object] | None:
    """The name and arguments of the tool that this object calls, if it is a call."""
    name = next((name for key in _TOOL_NAMES if isinstance(name := value.get(key), str)), None)
    arguments = next((value[key] for key in _TOOL_ARGUMENTS if key in value), None)
    if name is None or arguments is None:
        tool = value.get("tool") or value.get("tool_name")
        return (
            (tool, {k: v for k, v in value.items() if v != tool}) if isinstance(tool, str) else None
        )
    if isinstance(arguments, str):  # OpenAI's format holds them as a JSON string.
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = {"answer": arguments}
    return name, arguments


def _words(key: str) -> str:
    """For example, "confidenceScore" gives "confidence score"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", key).lower()
