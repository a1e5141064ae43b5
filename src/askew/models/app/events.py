"""Split a streamed response into its events: server-sent events, or one JSON value a line."""

import json
import re
from typing import Any, NamedTuple

from askew.core.vendors import as_mapping

# Not `splitlines`: a JSON string may hold Unicode's other line ends.
_LINE_END = re.compile(r"\r\n|\n|\r")
_EVENT_FIELD = re.compile(r"\s*(:|(data|event|id|retry):)")
_DONE = "[DONE]"
_LAST_KINDS = re.compile(
    r"(?:(?:message|stream|response|run|workflow)[._-]?)?"
    r"(?:done|end|stop|final|finish|finished|complete|completed|incomplete)",
    re.IGNORECASE,
)
_NOT_JSON = object()


class Event(NamedTuple):
    name: str
    """The `event:` field of a server-sent event, or an empty text."""
    data: str
    document: Any
    """What a JMESPath is applied to. The event's name is under the key `event`."""

    @property
    def kind(self) -> str:
        fields = as_mapping(self.document)
        return str(fields.get("type") or fields.get("event") or "")

    @property
    def is_last(self) -> bool:
        """Whether the event is one of the usual ways to say that a stream is complete."""
        fields = as_mapping(self.document)
        return bool(
            _LAST_KINDS.fullmatch(self.kind)
            or _LAST_KINDS.fullmatch(self.name)
            or fields.get("done") is True
            or first_choice(fields).get("finish_reason")
        )


class Stream(NamedTuple):
    events: list[Event]
    is_cut: bool
    """Whether it ends inside an event, or with an event which says that more will follow."""
    has_end: bool
    """Whether it says that it is complete."""


def is_event_stream(text: str) -> bool:
    return bool(_EVENT_FIELD.match(text))


def split(text: str) -> Stream:
    """Split a stream. A whole JSON document, as an error may be, is a stream of one event."""
    if isinstance(whole := _parsed(text), dict | list):
        return _stream([Event("", text, whole)], is_cut=False)
    if is_event_stream(text):
        return _server_sent(text)
    lines = [line for line in _LINE_END.split(text) if line.strip()]
    has_done = bool(lines) and lines[-1].strip() == _DONE
    events = [_event("", line) for line in lines[: len(lines) - has_done]]
    return _stream(events, is_cut=False, has_done=has_done)


def first_choice(document: Any) -> dict[str, Any]:
    """The first of the `choices` of a response in OpenAI's format, or an empty object."""
    choices = as_mapping(document).get("choices")
    return as_mapping(choices[0]) if isinstance(choices, list) and choices else {}


def _server_sent(text: str) -> Stream:
    events: list[Event] = []
    name, data = "", list[str]()
    lines = _LINE_END.split(text)
    for line in [*lines, ""]:
        field, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if field == "data" and value.strip() == _DONE:
            events += _events(name, data)
            return _stream(events, is_cut=False, has_done=True)
        if field == "data":
            data.append(value)
        elif field == "event":
            name = "" if value == "message" else value
        elif not line:
            events += _events(name, data)
            name, data = "", []
    # Some servers leave out the last line break, which an event of whole JSON does not need.
    last_line = lines[-1]
    ends_midway = bool(last_line) and not last_line.startswith(":")
    is_whole = last_line.startswith("data:") and isinstance(_parsed(events[-1].data), dict | list)
    return _stream(events, is_cut=ends_midway and not is_whole)


def _events(name: str, data: list[str]) -> list[Event]:
    """The event with these `data:` lines. Without blank lines, each line of JSON is an event."""
    if len(data) > 1 and all(isinstance(_parsed(line), dict) for line in data):
        return [_event(name, line) for line in data]
    return [_event(name, "\n".join(data))] if data or name else []


def _event(name: str, data: str) -> Event:
    value = _parsed(data)
    if isinstance(value, dict):
        return Event(name, data, {"event": name, **value} if name else value)
    if not isinstance(value, str | list):  # A piece of text such as "1.50" must stay as it is.
        value = data
    return Event(name, data, {"event": name, "data": value} if name else value)


def _stream(events: list[Event], *, is_cut: bool, has_done: bool = False) -> Stream:
    has_end = has_done or any(event.is_last for event in events)
    last = as_mapping(events[-1].document) if events else {}
    promises_more = last.get("done") is False or first_choice(last).get("finish_reason", 0) is None
    is_json = any(isinstance(_parsed(event.data), dict) for event in events[:1])
    is_cut |= is_json and any(map(_is_broken, events))
    return Stream(events, is_cut or (promises_more and not has_end), has_end)


def _is_broken(event: Event) -> bool:
    return event.data.lstrip().startswith("{") and _parsed(event.data) is _NOT_JSON


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _NOT_JSON
