"""Turn one row of a log into the messages up to the user's last turn."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from askew.core.messages import Message, ToolCall
from askew.core.vendors import as_mapping, parse_tool_calls
from askew.data.chats.entries import (
    NO_USER_TURN,
    TEXT_PARTS,
    UNREADABLE,
    Entry,
    UnusableError,
    entries_of,
    system_of,
)
from askew.data.chats.rows import LogRow, key_of, parsed, with_plain_keys
from askew.data.chats.vocabulary import Vocabulary
from askew.data.records import cell_text

NOT_TEXT = "it has an image, a sound or a file"
UNKNOWN_ROLE = "a message has an unknown role"
NO_CONTENT = "a user's message has no `content`, `text` or `parts`"
_SYSTEM, _CALL = "system", "function_call"
_ROLES = {
    **dict.fromkeys(("system", "developer"), _SYSTEM),
    **dict.fromkeys(("user", "human", "customer", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "ai", "model", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "function_call_output"), "tool"),
    _CALL: _CALL,
}
_SPOKEN = (None, *TEXT_PARTS)
_UNSPOKEN = ("thinking", "redacted_thinking", "reasoning", "tool_use", "tool_result")
_MEDIA_COLUMNS = ("image", "images")
_NO_MEDIA = ("", "0", "0_0", "false", "no", "none", "null", "nan", "n_a")
_NAME_COLUMNS = (
    *("user_name", "username", "customer_name", "customername"),
    *("full_name", "fullname", "first_name", "firstname"),
)


class Logged(NamedTuple):
    system: str
    messages: tuple[Message, ...]
    """The history, and then the user's last turn that says more than thanks or goodbye."""
    reply: str
    """The logged reply to that turn."""
    names: tuple[str, ...]
    is_closing: bool
    """Whether the user says nothing but thanks or goodbye in the whole row."""


def logged_in(row: LogRow, cells: Mapping[str, Any], vocabulary: Vocabulary) -> Logged:
    """Read a row, whose `cells` include its metadata. Raises `UnusableError`."""
    if any(_has_media(row[column]) for column in _MEDIA_COLUMNS if row.get(column)):
        raise UnusableError(NOT_TEXT)
    entries = entries_of(row)
    roles = [_role(entry) for entry in entries]
    turns = {n: _text(entries[n]) for n, role in enumerate(roles) if role == "user"}
    if any("content" not in entries[n] for n in turns):
        raise UnusableError(NO_CONTENT)
    if not (spoken := [n for n in turns if turns[n].strip()]):
        raise UnusableError(NO_USER_TURN)
    asking = next((n for n in reversed(spoken) if not vocabulary.is_closing(turns[n])), None)
    last = spoken[-1] if asking is None else asking
    told = [system_of(row), *(entries[n] for n, role in enumerate(roles) if role == _SYSTEM)]
    system = "\n\n".join(dict.fromkeys(filter(None, (_text(entry).strip() for entry in told))))
    try:
        messages = [m for n in range(last + 1) for m in _messages(entries[n], roles[n])]
    except ValueError:
        raise UnusableError(UNREADABLE) from None
    end = next((n for n in spoken if n > last), len(roles))
    after = (entries[n] for n in range(last, end) if roles[n] == "assistant")
    reply = "".join(_text(entry, strict=False) for entry in after)
    names = _names([entries[n] for n in spoken], cells, vocabulary)
    return Logged(system, tuple(_with_matched_calls(messages)), reply, names, asking is None)


def _has_media(cell: object) -> bool:
    return len(text := str(cell)) > len("false") or key_of(text) not in _NO_MEDIA


def _names(
    turns: Sequence[Entry], cells: Mapping[str, Any], vocabulary: Vocabulary
) -> tuple[str, ...]:
    """What the log calls the user. A bare `name` is as often that of a product or of the chat."""
    names = [*(turn.get("name") for turn in turns), *map(cells.get, _NAME_COLUMNS)]
    if isinstance(bare := cells.get("name"), str) and vocabulary.is_full_name(bare):
        names.append(bare)
    texts = (name for name in names if isinstance(name, str))
    return tuple(dict.fromkeys(name for name in texts if not vocabulary.is_placeholder(name)))


def _role(entry: Entry) -> str:
    if (given := str(entry["role"])) not in (*_ROLES, "reasoning"):
        raise UnusableError(UNKNOWN_ROLE)
    return _ROLES.get(given, given)


def _text(entry: Entry, *, strict: bool = True) -> str:
    """What a message says. Unless `strict`, a part that is not text is skipped."""
    if isinstance(content := entry.get("content"), int | float):
        return cell_text(content) or ""
    content = content or entry.get("refusal") or ""
    if isinstance(content, str):
        return content
    texts = []
    for part in content if isinstance(content, list) else [content]:
        fields = {"text": part} if isinstance(part, str) else with_plain_keys(part)
        kind, text = fields.get("type"), fields.get("text") or fields.get("refusal")
        if kind in _SPOKEN and isinstance(text, str):
            texts.append(text)
        elif (
            strict and fields.get("text") != "" and kind not in _UNSPOKEN and kind not in TEXT_PARTS
        ):
            raise UnusableError(NOT_TEXT if kind else UNREADABLE)
    return "\n".join(texts)


def _messages(entry: Entry, role: str) -> Iterator[Message]:
    content = entry.get("content")
    parts = list(map(as_mapping, content)) if isinstance(content, list) else []
    if role == "tool":
        yield _result(entry, entry.get("tool_call_id") or entry.get("call_id"))
    elif role == _CALL:
        call = parsed(f"[{content}]") if isinstance(content, str) else [entry]
        calls = parse_tool_calls(call)
        yield Message("assistant", "", tuple(replace(c, id=_call_id(entry, c)) for c in calls))
    elif role == "assistant":
        listed = [entry["function_call"]] if entry.get("function_call") else []
        listed += (part for part in parts if part.get("type") == "tool_use")
        calls = parse_tool_calls(parsed(entry.get("tool_calls")) or listed)
        yield Message("assistant", _text(entry), calls)
    elif role == "user":
        results = (part for part in parts if part.get("type") == "tool_result")
        yield from (_result(part, part.get("tool_use_id")) for part in results)
        yield Message("user", _text(entry))


def _call_id(entry: Entry, call: ToolCall) -> str:
    return str(entry.get("call_id") or call.id)


def _result(entry: Entry, call_id: object) -> Message:
    """A tool's result may be any JSON. A list whose items all have a `text` holds content parts."""
    content = entry.get("content")
    has_parts = isinstance(content, list) and all("text" in as_mapping(p) for p in content)
    is_text = has_parts or content is None or isinstance(content, str)
    text = _text(entry) if is_text else json.dumps(content, ensure_ascii=False, default=str)
    return Message("tool", text, tool_call_id=str(call_id))


def _with_matched_calls(messages: Sequence[Message]) -> Iterator[Message]:
    """Give each call its result and a new id, and drop empty turns. Servers insist on all three.

    A call with no result is dropped. A result with no call stays, and has no id.
    """
    place = made = 0
    while place < len(messages):
        message, place = messages[place], place + 1
        if not message.tool_calls and message.role != "tool":
            yield from [message] if message.content.strip() else []
            continue
        calls, results = list(message.tool_calls), list[Message]()
        while calls and place < len(messages) and _continues_calls(messages[place], results):
            calls += messages[place].tool_calls
            results += [messages[place]] if messages[place].role == "tool" else []
            place += 1
        pairs = []
        for result in results[: len(calls)]:
            calls.remove(call := next((c for c in calls if c.id == result.tool_call_id), calls[0]))
            pairs.append((replace(call, id=f"past{made:05}"), result))
            made += 1
        if pairs or message.content.strip():
            yield Message(message.role, message.content, tuple(call for call, _ in pairs))
        yield from (replace(result, tool_call_id=call.id) for call, result in pairs)


def _continues_calls(message: Message, results: Sequence[Message]) -> bool:
    """Some logs give each of several calls a message of its own, before any of the results."""
    return message.role == "tool" or bool(message.tool_calls and not (results or message.content))
