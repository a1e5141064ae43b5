"""Find the tool calls in the tokens that a local model wrote."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from askew.core.messages import ToolCall
from askew.core.vendors import parse_tool_calls
from askew.models.templates import MARKER
from askew.text.reasoning import split_reasoning

UNREADABLE = (
    "its tokenizer has no response_template that finds tool calls. Set one, or serve the model "
    "with vLLM and a tool parser"
)
# The format of Hermes, Qwen 2.5 and 3, and others whose tokenizers ship no response template.
_TAGGED_CALL = re.compile(r"\s*<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


def has_tool_parser(tokenizer: Any) -> bool:
    """Whether the tokenizer's `parse_response` finds tool calls."""
    template = getattr(tokenizer, "response_template", None) or {}
    return "tool_calls" in template.get("fields", ())


def writes_tagged_calls(rendered_trial: str) -> bool:
    """Whether a chat template wrote the trial's tool call as JSON inside `<tool_call>` tags."""
    return bool(re.search(rf'<tool_call>\s*{{"name": "[^<]*{MARKER} 1', rendered_trial))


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


def split_tagged_calls(text: str) -> tuple[str, tuple[ToolCall, ...]]:
    """Do as `split_tool_calls` does for `<tool_call>` tags. A call inside reasoning is no call."""
    answer = split_reasoning(text).answer
    calls = [json.loads(call) for call in _TAGGED_CALL.findall(answer)]
    return _TAGGED_CALL.sub("", answer).strip(), parse_tool_calls(calls)
