"""Recover a model's reply from the `output` that promptfoo made of it.

promptfoo's providers put reasoning and tool calls into the output, each in a different way. Read
as the reply, they would change its length, its tone and perhaps its decision.
"""

import json
import re
from contextlib import suppress
from typing import Any

from askew.core.replies import Finish
from askew.core.vendors import as_mapping, parse_tool_calls
from askew.data.importers.documents import Document
from askew.data.importers.rows import FAILED, LOST_TOOL_CALLS, Said
from askew.data.importers.vendors import failure

_STRIPPED = "[output stripped]"
_CALL_TYPES = ("function", "function_call", "tool_use")
_ANTHROPIC_THINKING = re.compile(
    r"^(?:Thinking: .*?\nSignature: \S*|Redacted Thinking: \S+)(?:\n\n|\Z)",
    re.DOTALL | re.MULTILINE,
)


def read_response(result: Document) -> tuple[Said, list[dict[str, str]] | str | None]:
    """A result's reply and its tool calls. Whether its assertions passed makes no difference."""
    response = result.child("response")
    output = response.get("output")
    if response.get("error"):
        return failure(response.get("error")), None
    if output == _STRIPPED:
        raise result.error(
            "promptfoo replaced the reply with “[output stripped]”. Unset "
            "`PROMPTFOO_STRIP_RESPONSE_OUTPUT`, and run "
            "`promptfoo export eval latest --output results.json`"
        )
    finish = _finish(response)
    if finish == Finish.FILTERED:  # The output is promptfoo's or the filter's notice.
        return Said(finish=finish), None
    if output is None:
        return FAILED if finish == Finish.STOP else Said(finish=finish), None
    if isinstance(output, str):
        text, calls = _split_lines(_without_reasoning(output, response))
    else:
        text, calls = _split_json(output)
    # Providers that run the tools themselves list the calls here.
    listed = calls or as_mapping(response.get("metadata")).get("toolCalls")
    try:
        parsed = [{"name": c.name, "arguments": c.arguments} for c in parse_tool_calls(listed)]
    except ValueError:
        return Said(text, finish), LOST_TOOL_CALLS
    made_calls = response.get("finishReason") == "tool_calls" or _items(response, "function_call")
    return Said(text, finish), parsed or (LOST_TOOL_CALLS if made_calls else None)


def _finish(response: Document) -> Finish:
    reason, guardrails = response.text("finishReason"), response.child("guardrails")
    if reason == "content_filter" or guardrails.get("flaggedInput"):
        return Finish.FILTERED
    if response.get("isRefusal"):
        return Finish.REFUSED
    if guardrails.get("flagged"):
        return Finish.FILTERED
    return Finish.LENGTH if reason == "length" else Finish.STOP


def _items(response: Document, kind: str) -> list[Document]:
    """The output items of one type, if promptfoo kept a response of OpenAI's Responses API."""
    raw = as_mapping(response.get("raw"))
    items = response.within(raw).children("output") if raw.get("object") == "response" else []
    return [item for item in items if item.get("type") == kind]


def _without_reasoning(output: str, response: Document) -> str:
    for item in _items(response, "reasoning"):
        if summary := "\n".join(part.text("text") for part in item.children("summary")):
            output = output.replace(f"Reasoning: {summary}", "", 1)
    if "\nSignature: " in output or "Redacted Thinking: " in output:
        output = _ANTHROPIC_THINKING.sub("", output)
    if output.startswith("Thinking: ") and "\n\n" in output:
        raise response.error(
            "this output starts with the model's reasoning (“Thinking: …”), and nothing marks "
            "where the answer begins. Set `showThinking: false` in the provider's config, or add a "
            "`transform` that keeps only the answer, and run `promptfoo eval` again"
        )
    return output


def _split_lines(output: str) -> tuple[str, list[Any]]:
    """The text and the tool calls of an output that has each call as a line of JSON."""
    lines, calls = [], []
    for line in output.split("\n"):
        found: list[Any] = []
        if line.startswith(("{", "[{")):
            with suppress(ValueError, RecursionError):
                text, found = _split_json(json.loads(line))
        calls += found
        lines.append(text if found else line)
    return "\n".join(lines), calls


def _split_json(output: Any) -> tuple[str, list[Any]]:
    """The text and the tool calls of an output that is not a string. Other JSON is the reply."""
    message = as_mapping(output)
    if message.get("tool_calls") or message.get("function_call"):
        content = message.get("content")
        calls = message.get("tool_calls") or [message["function_call"]]
        if "content" not in message and message.keys() - {"role", "tool_calls", "function_call"}:
            content = json.dumps(output, ensure_ascii=False)  # An application's own JSON.
        return content if isinstance(content, str) else "", calls
    parts = [as_mapping(part) for part in (output if isinstance(output, list) else [output])]
    if calls := [part.get("functionCall") or part for part in parts if _is_call(part)]:
        return "".join(str(part.get("text") or "") for part in parts), calls
    return json.dumps(output, ensure_ascii=False), []


def _is_call(part: dict[str, Any]) -> bool:
    return bool(
        "functionCall" in part
        or (part.get("type") in _CALL_TYPES and part.keys() & {"name", "function"})
        or part.keys() == {"name", "arguments"}
    )
