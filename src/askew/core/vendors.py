"""Parse a generation in OpenAI's or Anthropic's format.

Live calls, batch results, imported files and the messages that a user's function returns are all
parsed here. Many servers imitate these formats loosely, so a field may be missing or null.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from askew.core.messages import ToolCall
from askew.core.replies import Finish, Reply

FIRST_TOKENS = "first_tokens"
"""The detail with a reply's first tokens, each as `[token, [[alternative, logprob], ...]]`."""
# The error codes and messages with which a content filter blocks a prompt.
BLOCKED = re.compile(
    r"content_filter|invalid_prompt|content_policy_violation|bio_policy|cyber_policy"
    r"|content filtering policy"
)
# The message of OpenAI's HTTP 400 for a reply whose reasoning used all of its tokens.
OUT_OF_TOKENS = re.compile(r"could not finish the message|output limit was reached", re.IGNORECASE)
_ANTHROPIC_FINISHES = {
    # Anthropic's "refusal" is a classifier's block. When the model refuses, it writes plain text.
    "refusal": Finish.FILTERED,
    "max_tokens": Finish.LENGTH,
    "model_context_window_exceeded": Finish.LENGTH,
}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_THINKING_BLOCKS = ("thinking", "redacted_thinking")
# OpenAI says `arguments`, Anthropic `input` and LangChain `args`.
_ARGUMENT_FIELDS = ("arguments", "input", "args")


def parse_openai_choice(choice: Mapping[str, Any]) -> Reply:
    """Parse one of the `choices` of a chat completion or a text completion."""
    reason = str(choice.get("finish_reason")).lower()
    if choice.get("error") or reason == "error":
        return Reply.failed("generation failed")
    if reason in ("abort", "insufficient_system_resource"):
        return Reply.failed(f"generation ended with {reason}")
    message = as_mapping(choice.get("message"))
    text = _text_in(message.get("content") or choice.get("text"))
    if reason.startswith("content_filter") or choice.get("native_finish_reason") == "refusal":
        finish = Finish.FILTERED
    elif message.get("refusal"):
        text, finish = _text_in(message["refusal"]), Finish.REFUSED
    else:
        finish = Finish.LENGTH if reason in ("length", "max_tokens") else Finish.STOP
    reasoning = message.get("reasoning") or message.get("reasoning_content") or None
    hidden = message.get("reasoning_details") or _blocks(message.get("content"), *_THINKING_BLOCKS)
    return _reply(
        text,
        finish,
        message.get("tool_calls"),
        finish_reason=choice.get("finish_reason"),
        reasoning=reasoning,
        reasoning_hidden=True if hidden and not reasoning else None,
    )


def parse_anthropic_message(message: Mapping[str, Any]) -> Reply:
    """Parse a response of Anthropic's Messages API."""
    reason, content = message.get("stop_reason"), message.get("content")
    if reason == "schema_enforcement_failed":
        return Reply.failed("the reply did not match the schema, and Anthropic says to discard it")
    thinking = _blocks(content, *_THINKING_BLOCKS)
    reasoning = "".join(str(block.get("thinking") or "") for block in thinking) or None
    return _reply(
        _text_in(content),
        _ANTHROPIC_FINISHES.get(str(reason), Finish.STOP),
        _blocks(content, "tool_use"),
        finish_reason=reason,
        filter_category=as_mapping(message.get("stop_details")).get("category"),
        reasoning=reasoning,
        reasoning_hidden=True if thinking and not reasoning else None,
    )


def parse_tool_calls(calls: Any) -> tuple[ToolCall, ...]:
    """Parse a list of `{"function": {"name", "arguments"}}`, or of `{"name", "arguments"}`.

    Raises `ValueError` if a call cannot be read. Skipping it would count as "no tool was called".
    """
    if not isinstance(calls or [], list | tuple):
        raise ValueError("the reply's tool_calls is not a list")
    return tuple(_tool_call(as_mapping(call), index) for index, call in enumerate(calls or ()))


def as_mapping(value: Any) -> dict[str, Any]:
    """The value if it is a JSON object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def has_own_id(call: ToolCall) -> bool:
    """Whether a call came with its id, and did not get one from `parse_tool_calls`."""
    return not re.fullmatch(r"call\d{5}", call.id)


def _tool_call(call: Mapping[str, Any], index: int) -> ToolCall:
    function = as_mapping(call.get("function") or call.get("custom")) or call
    name = function.get("name")
    if not name or not isinstance(name, str):
        raise ValueError("the reply has a tool call without a name")
    arguments: Any = next(filter(None, map(function.get, _ARGUMENT_FIELDS)), {})
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    # Mistral's chat templates insist on an id of nine letters and digits.
    return ToolCall(name, text, str(call.get("id") or f"call{index:05}"))


def _reply(text: str, finish: Finish, calls: Any, **details: Any) -> Reply:
    try:
        tool_calls = parse_tool_calls(calls)
    except ValueError as error:
        if finish == Finish.STOP:
            return Reply.failed(str(error))
        tool_calls = ()  # The reply was cut off or blocked, and its `finish` says so.
    given = {name: value for name, value in details.items() if value is not None}
    return Reply(text, finish, given, tool_calls=tool_calls)


def _text_in(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(str(block.get("text") or "") for block in _blocks(content, *_TEXT_BLOCKS))


def _blocks(content: Any, *types: str) -> list[dict[str, Any]]:
    blocks = map(as_mapping, content) if isinstance(content, list) else ()
    return [block for block in blocks if block.get("type") in types]
