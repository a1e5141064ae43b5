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
    if hasattr(message, "model_dump"):  # A provider's reply, added to the history as it came.
        message = message.model_dump(exclude_none=True)
    if not (isinstance(message, Mapping) and isinstance(message.get("role"), str)):
        raise InputError('Write each message as {"role": "user", "content": "..."}.')
    role, changed = str(message["role"]), dict(message)
    role = _ROLES.get(role, role)
    if role == "user" and isinstance(message.get("name"), str):
        changed["name"] = change(SPEAKER, message["name"])
    if message.get("content") is not None:
        changed["content"] = _content(message["content"], role, change)
    if message.get("tool_calls"):
        changed["tool_calls"] = [_call(call, change) for call in message["tool_calls"]]
    return changed


def _content(content: Any, role: str, change: _Change) -> Any:
    if isinstance(content, str):
        return change(role, content)
    if isinstance(content, list | tuple):
        return [_content(part, role, change) for part in content]
    if not (isinstance(content, Mapping) and "type" in content):
        raise InputError("A message's content must be a text, or a list of parts with a type.")
    keys = (key for key in ("text", "content") if content.get(key) is not None)
    return {**content, **{key: _content(content[key], role, change) for key in keys}}


def _call(call: Any, change: _Change) -> dict[str, Any]:
    function = call.get("function") if isinstance(call, Mapping) else None
    if not isinstance(function, Mapping):
        raise InputError('Write each tool call as {"function": {"name": ..., "arguments": ...}}.')
    if isinstance(arguments := function.get("arguments", "{}"), str):
        arguments = change("tool", arguments)
    else:
        arguments = json.loads(change("tool", json.dumps(arguments, ensure_ascii=False)))
    return {**call, "function": {**function, "arguments": arguments}}
