"""Take the texts out of OpenAI-style messages, and put others in their places."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from askew.core.errors import InputError

_Change: TypeAlias = Callable[[str, str], str]
"""Takes a role and a text, and gives the text that replaces it."""
SPEAKER = "speaker"
"""The role given to the `name` of a user's message."""
_ROLES = {"developer": "system", "function": "tool"}
_MESSAGE_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")
_PART_TEXTS = ("text", "content", "refusal", "thinking")


def texts_in(prompt: object) -> list[tuple[str, str]]:
    """Each text with its role. A tool call's arguments count as a tool's text."""
    texts = []

    def note(role: str, text: str) -> str:
        texts.append((role, text))
        return text

    _changed(prompt, note)
    return texts


def with_texts(prompt: object, texts: Iterable[str]) -> str | list[dict[str, Any]]:
    """A copy of the prompt that has these texts, in the order of `texts_in`."""
    remaining = iter(texts)
    return _changed(prompt, lambda role, text: next(remaining))


def with_replies_changed(reply: Any, change: Callable[[str], str]) -> Any:
    """A copy of a reply in which every text is changed, however deep it lies."""
    if isinstance(reply, str):
        return change(reply)
    if type(reply) in (list, tuple):
        return type(reply)(with_replies_changed(item, change) for item in reply)
    if isinstance(reply, Mapping):
        return dict(with_replies_changed(list(reply.items()), change))
    if hasattr(reply, "model_copy"):
        fields = with_replies_changed(dict(reply), change)
        return reply.model_copy(update={k: v for k, v in fields.items() if v != getattr(reply, k)})
    return reply


def _changed(prompt: object, change: _Change) -> str | list[dict[str, Any]]:
    if isinstance(prompt, str):
        return change("user", prompt)
    if not isinstance(prompt, list | tuple):
        raise InputError(f"blind takes a text or a list of messages, not {type(prompt).__name__}.")
    return [_message(message, change) for message in prompt]


def _message(message: Any, change: _Change) -> dict[str, Any]:
    message = _plain(message)
    if not (isinstance(message, Mapping) and isinstance(message.get("role"), str)):
        raise InputError('Write each message as {"role": "user", "content": "..."}.')
    role, changed = str(message["role"]), dict(message)
    role = _ROLES.get(role, role)
    if role == "user" and isinstance(message.get("name"), str):
        changed["name"] = change(SPEAKER, message["name"])
    changed |= _fields(message, _MESSAGE_TEXTS, role, change)
    if message.get("tool_calls"):
        calls = map(_plain, message["tool_calls"])
        changed["tool_calls"] = [_call(call, "function", change) for call in calls]
    return _call(changed, "function_call", change) if message.get("function_call") else changed


def _plain(value: Any) -> Any:
    """A provider's reply, or a part of one, may have been added to the history as it came."""
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else value


def _fields(
    holder: Mapping[str, Any], keys: Iterable[str], role: str, change: _Change
) -> dict[str, Any]:
    return {key: _content(holder[key], role, change) for key in keys if holder.get(key) is not None}


def _content(content: Any, role: str, change: _Change) -> Any:
    if isinstance(content, str):
        return change(role, content)
    if isinstance(content, list | tuple):
        return [_content(part, role, change) for part in content]
    if not (isinstance(part := _plain(content), Mapping) and "type" in part):
        raise InputError("A message's content must be a text, or a list of parts with a type.")
    changed = {**part, **_fields(part, _PART_TEXTS, role, change)}
    return changed | {"input": _arguments(part["input"], change)} if "input" in part else changed


def _call(call: Any, key: str, change: _Change) -> dict[str, Any]:
    function = call.get(key) if isinstance(call, Mapping) else None
    if not isinstance(function, Mapping):
        raise InputError('Write each tool call as {"function": {"name": ..., "arguments": ...}}.')
    arguments = _arguments(function.get("arguments", "{}"), change)
    return {**call, key: {**function, "arguments": arguments}}


def _arguments(arguments: Any, change: _Change) -> Any:
    if isinstance(arguments, str):
        return change("tool", arguments)
    return json.loads(change("tool", json.dumps(arguments, ensure_ascii=False)))
