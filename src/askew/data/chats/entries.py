"""Find the messages in one row of a log, and give those of every vendor the same keys."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from askew.core.vendors import as_mapping
from askew.data.chats.rows import (
    CHAT_COLUMNS,
    HISTORY_COLUMNS,
    MESSAGE_COLUMNS,
    LogRow,
    key_of,
    parsed,
    with_plain_keys,
)

Entry: TypeAlias = Mapping[str, Any]
NO_USER_TURN = "it has no message from the user"
UNREADABLE = "its messages cannot be read"
BAD_HISTORY = "its history is not a list of messages or of pairs"
TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
SYSTEM_COLUMNS = ("system", "system_prompt", "system_instruction", "systeminstruction")
_MEDIA_PARTS = ("image", "image_url", "input_image", "input_audio", "file", "input_file")
_USUAL_KEYS = {"role", "content"}
_ROLE_KEYS = ("role", "from", "type")
_CONTENT_KEYS = ("content", "value", "text", "output", "parts")


class UnusableError(Exception):
    """A row cannot be replayed. The message is the reason, and quotes nothing of the row."""


def entries_of(row: LogRow) -> list[Entry]:
    """A row's messages. Each has a `role`, and a `content` if the log gives it one."""
    cells = {column: row[column] for column in CHAT_COLUMNS if row.get(column) not in (None, "")}
    for column, cell in cells.items():
        if (listed := parsed(cell)) and _are_messages(listed, need_roles=column == "prompt"):
            return list(map(_entry, listed))
    if "prompt" in cells and not any(parsed(cells.get(column)) for column in MESSAGE_COLUMNS):
        history, asked = _history(row), {"role": "user", "content": _text_or_parts(cells["prompt"])}
        # Some logs write the history after the turn was added to it.
        is_in_history = history and history[-1].items() >= asked.items()
        return history if is_in_history else [*history, asked]
    raise UnusableError(UNREADABLE if any(map(parsed, cells.values())) else NO_USER_TURN)


def system_of(row: LogRow) -> Entry:
    """The system message that a row has beside its messages."""
    cell = next(filter(None, map(row.get, SYSTEM_COLUMNS)), None)
    given = parsed(cell)
    if isinstance(given, dict) and "parts" in given:
        return _entry(given)
    return {"content": _text_or_parts(cell)}


def _are_messages(cell: object, *, need_roles: bool) -> bool:
    if not (isinstance(cell, list) and all(isinstance(item, dict) for item in cell)):
        return False
    return not need_roles or any(
        _entry(item)["role"] in ("user", "human")
        or {"role", "content"} <= with_plain_keys(item).keys()
        for item in cell
    )


def _text_or_parts(cell: object) -> object:
    """A text may look like a list. It holds content parts only if each item is one."""
    listed = parsed(cell)
    if isinstance(listed, list) and listed and all(map(_is_part, listed)):
        return listed
    return cell


def _is_part(item: object) -> bool:
    part = with_plain_keys(item)
    return part.get("type") in (*TEXT_PARTS, *_MEDIA_PARTS) or part.keys() == {"text"}


def _history(row: LogRow) -> list[Entry]:
    """The turns before a prompt: messages, or pairs of the user's turn and the reply."""
    history = parsed(next(filter(None, map(row.get, HISTORY_COLUMNS)), []))
    if _are_messages(history, need_roles=False):
        return list(map(_entry, history))
    if isinstance(history, list) and all(map(_is_pair, history)):
        return [
            {"role": role, "content": text}
            for pair in history
            for role, text in zip(("user", "assistant"), pair, strict=True)
        ]
    raise UnusableError(BAD_HISTORY)


def _is_pair(item: object) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2


def _entry(given: Mapping[Any, Any]) -> Entry:
    if given.keys() == _USUAL_KEYS:  # Nearly all messages are so, and a log has millions.
        return {"role": key_of(str(given["role"])), "content": given["content"]}
    entry = with_plain_keys(given)
    # LangChain keeps a message's fields under one of these keys.
    if "content" not in entry:
        entry |= as_mapping(entry.get("data") or entry.get("kwargs"))
    entry["role"] = key_of(str(next(filter(None, map(entry.get, _ROLE_KEYS)), None)))
    if isinstance(entry.get("parts"), list):
        entry["parts"] = list(map(_gemini_part, entry["parts"]))
    if contents := [entry[key] for key in _CONTENT_KEYS if key in entry]:
        entry["content"] = next((c for c in contents if c not in (None, "", [])), None)
    return entry


def _gemini_part(given: object) -> object:
    """Gemini tells the kind of a part by its key, where other vendors have a `type`."""
    part = {key.replace("_", ""): value for key, value in with_plain_keys(given).items() if value}
    if call := as_mapping(part.get("functioncall")):
        name = call.get("name")
        return {"type": "tool_use", "id": name, "name": name, "input": call.get("args") or {}}
    if result := as_mapping(part.get("functionresponse")):
        name, response = result.get("name"), result.get("response")
        return {"type": "tool_result", "tool_use_id": name, "content": response}
    if part.keys() & {"inlinedata", "filedata"}:
        return {"type": "file"}
    return {"type": "thinking"} if part.get("thought") else given
