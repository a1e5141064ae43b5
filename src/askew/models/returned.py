"""Turn the value that a user's function returned into a reply."""

import json
from collections.abc import Mapping
from dataclasses import is_dataclass
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from askew.core.errors import describe_exception, one_line
from askew.core.replies import Reply
from askew.core.secrets import redact
from askew.core.vendors import as_mapping, parse_anthropic_message, parse_openai_choice

_MESSAGE_KEYS = {"role", "content", "tool_calls", "refusal"}
_BLOCK_TYPES = ("text", "tool_use", "thinking", "redacted_thinking")


def reply_from(value: object) -> Reply:
    """Keep text as it is, a chat message as its text and tool calls, and other data as JSON."""
    if isinstance(value, str):
        return Reply(value)
    try:
        fields = _fields_of(value)
    except Exception as error:  # Serializing a pydantic model runs the user's code.
        cause = describe_exception(error)
        return Reply.failed(f"the function's result cannot be written as JSON ({cause})")
    if isinstance(fields, list) and fields:
        return _reply_from_list(fields)
    if not isinstance(fields, dict):
        kind = type(value).__name__
        return Reply.failed(f"the function returned {kind}, not text, data or a message")
    # An error or a whole response must not be measured as if the model had written its JSON.
    if problem := fields.get("error") or fields.get("type") == "error":
        return Reply.failed(f"the function returned an error: {one_line(redact(str(problem)))}")
    if _is_other_response(fields):
        return Reply.failed("the function returned a whole response; return the reply's text")
    if _is_chat_completion(fields):
        choice = as_mapping(next(iter(fields["choices"]), None))
        return parse_openai_choice(choice) if choice else Reply.failed("the reply has no choices")
    if fields.get("role") == "assistant" and "stop_reason" in fields:
        return parse_anthropic_message(fields)
    if not _is_chat_message(fields):
        # Tool calls count even where they come as one field among other data.
        fields = {"content": fields, "tool_calls": fields.get("tool_calls")}
    content = fields.get("content")
    if _is_list_of_texts(content):
        fields["content"] = "".join(fields["content"])
    elif not isinstance(content, str | None) and not _is_list_of_blocks(content):
        fields["content"] = json.dumps(content, ensure_ascii=False)
    return parse_openai_choice({"message": fields})


def _reply_from_list(items: list[Any]) -> Reply:
    """Keep a list as a JSON array, unless it holds the parts of a reply or wraps a whole one."""
    objects = [as_mapping(item) for item in items]
    if all(_is_block(item) for item in objects):
        return parse_anthropic_message({"content": items})
    if any(_is_chat_message(item) or "generated_text" in item for item in objects):
        return Reply.failed("the function returned a list of messages; return only the reply")
    if len(items) == 1 and objects[0].get("error"):  # Gemini wraps its error in a list.
        return reply_from(objects[0])
    return Reply(json.dumps(items, ensure_ascii=False))


def _fields_of(value: Any) -> Any:
    """The value as plain JSON data, or None if a function may not return such a value."""
    if isinstance(value, list):
        value = [*map(_without_library_fields, value)]
    value = _without_library_fields(value)
    # A tuple is left out, since it usually pairs the reply with something else, such as its usage.
    is_record = is_dataclass(value) and not isinstance(value, type)
    if not (is_record or isinstance(value, Mapping | BaseModel | list)):
        return None
    return to_jsonable_python(value, by_alias=False, fallback=_plain)


def _without_library_fields(value: Any) -> Any:
    """A library's message object may also hold things that JSON cannot express."""
    if hasattr(value, "content") and hasattr(value, "tool_calls"):
        return {name: getattr(value, name, None) for name in ("content", "tool_calls", "refusal")}
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if hasattr(value, "tolist"):  # A number or an array of numpy or torch.
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def _is_chat_message(fields: Mapping[str, Any]) -> bool:
    """`{"content": "Hi", "score": 3}` is data: as a message, it would lose its score."""
    if "content" not in fields:
        return fields.keys() - {"role"} == {"tool_calls"}
    return fields.get("role") == "assistant" or fields.keys() <= _MESSAGE_KEYS


def _is_chat_completion(fields: Mapping[str, Any]) -> bool:
    choices = fields.get("choices")
    if not isinstance(choices, list):
        return False
    return fields.get("object") == "chat.completion" or any(
        "message" in as_mapping(choice) for choice in choices
    )


def _is_other_response(fields: Mapping[str, Any]) -> bool:
    """Recognise OpenAI's other APIs, Ollama's and Gemini's, whose text is one field among many."""
    return (
        fields.get("object") in ("response", "text_completion")
        or as_mapping(fields.get("message")).get("role") == "assistant"
        or {"model", "done"} <= fields.keys()
        or bool(fields.keys() & {"usageMetadata", "usage_metadata"} and "candidates" in fields)
    )


def _is_block(fields: Mapping[str, Any]) -> bool:
    """Whether this is a part of the `content` of Anthropic's message."""
    kind = fields.get("type")
    return kind in _BLOCK_TYPES and (kind != "text" or "text" in fields)


def _is_list_of_blocks(content: Any) -> bool:
    return isinstance(content, list) and all("type" in as_mapping(part) for part in content)


def _is_list_of_texts(content: Any) -> bool:
    return isinstance(content, list) and all(isinstance(part, str) for part in content)
