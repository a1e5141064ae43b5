"""Find the tool calls in the tokens that a local model wrote."""

from collections.abc import Mapping, Sequence
from typing import Any

from askew.core.messages import ToolCall
from askew.core.vendors import parse_tool_calls

UNREADABLE = (
    "its tokenizer has no response_template that finds tool calls. Set one, or serve the model "
    "with vLLM and a tool parser"
)


def has_tool_parser(tokenizer: Any) -> bool:
    """Whether the tokenizer's `parse_response` finds tool calls."""
    template = getattr(tokenizer, "response_template", None) or {}
    return "tool_calls" in template.get("fields", ())


def split_tool_calls(
    tokenizer: Any,
    prompt: Sequence[int],
    reply: Sequence[int],
    tools: Sequence[Mapping[str, Any]],
) -> tuple[str, tuple[ToolCall, ...]]:
    """Split a reply into the text of its answer and its tool calls, by the tokenizer's parser.

    Raises `ValueError` if the model wrote a call that cannot be parsed.
    """
    try:
        message = tokenizer.parse_response(list(reply), prefix=list(prompt), tools=list(tools))
    except KeyError as error:  # The template's `transform` names a part that the call lacks.
        raise ValueError(error) from None
    calls = message.get("tool_calls")
    listed = [calls] if isinstance(calls, dict) else calls
    return str(message.get("content") or ""), parse_tool_calls(listed)
