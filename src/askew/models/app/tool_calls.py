"""Put together the tool calls that a `tool_calls` path selects from a response or from a stream."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from askew.core.messages import ToolCall
from askew.core.vendors import as_mapping, parse_tool_calls

_ARGUMENT_KEYS = ("arguments", "input", "args")


@dataclass
class _Call:
    name: Any
    arguments: Any
    id: Any
    index: Any
    event: int
    """The position of the event that the call began in."""

    @property
    def parsed(self) -> Any:
        """The arguments as data, or None while their JSON text is incomplete."""
        try:
            return json.loads(self.arguments) if isinstance(self.arguments, str) else self.arguments
        except (ValueError, RecursionError):
            return None

    @property
    def is_whole(self) -> bool:
        return isinstance(self.parsed, dict)

    def extend(self, piece: "_Call") -> None:
        self.name, self.id = self.name or piece.name, self.id or piece.id
        if isinstance(piece.arguments, str) and not (piece.name and piece.is_whole):
            so_far = self.arguments if isinstance(self.arguments, str) else ""
            self.arguments = so_far + piece.arguments
        elif piece.arguments:
            self.arguments = piece.arguments

    def repeats(self, earlier: "_Call") -> bool:
        """Whether this is an earlier event's call again, as in a final event that sums up."""
        same = self.name == earlier.name and (self.parsed or {}) == (earlier.parsed or {})
        return same and self.event > earlier.event and not (self.id and earlier.id)


def assemble(selections: Iterable[Any], *, streamed: bool) -> tuple[ToolCall, ...]:
    """The calls in what the path selected from each event. Raises `ValueError` if one has no name.

    A streamed call may come whole, or in pieces that share an `index` or an `id`.
    """
    calls: list[_Call] = []
    for event, selected in enumerate(selections):
        for entry in _entries(selected, streamed=streamed):
            piece = _piece(entry, event)
            if begun := _continued_by(piece, calls) if streamed else None:
                begun.extend(piece)
            else:
                calls.append(piece)
    kept: list[_Call] = []
    for call in calls:
        if earlier := next((other for other in kept if call.repeats(other)), None):
            earlier.event = call.event  # Two equal calls in one event are two calls.
        else:
            kept.append(call)
    return parse_tool_calls([{"name": c.name, "arguments": c.arguments, "id": c.id} for c in kept])


def _entries(selected: Any, *, streamed: bool) -> list[Any]:
    if isinstance(selected, list):
        # A path such as `choices[].message.tool_calls` selects a list of lists.
        return [one for item in selected for one in (item if isinstance(item, list) else [item])]
    # `{name: tool, arguments: args}` selects two nulls from every event that is not a call.
    is_blank = streamed and isinstance(selected, dict) and not any(selected.values())
    return [] if not selected or is_blank else [selected]


def _piece(entry: Any, event: int) -> _Call:
    fields = {"name": entry} if isinstance(entry, str) else as_mapping(entry)
    function = as_mapping(fields.get("function")) or fields
    arguments = next(filter(None, map(function.get, _ARGUMENT_KEYS)), None)
    return _Call(function.get("name"), arguments, fields.get("id"), fields.get("index"), event)


def _continued_by(piece: _Call, calls: list[_Call]) -> _Call | None:
    if piece.id:
        same_id = (c for c in calls if c.id == piece.id and piece.name in (None, "", c.name))
        if call := next(same_id, None):
            return call
    if piece.id and piece.name:
        return None
    same_index = [call for call in calls if piece.index is None or call.index == piece.index]
    if not same_index:
        return None
    call = same_index[-1]
    if not piece.name:  # Without an index, only more text for unfinished arguments is a piece.
        is_piece = isinstance(piece.arguments, str) and not (call.is_whole and call.arguments)
        return call if piece.index is not None or is_piece else None
    # Some servers give every whole call the index 0, and others name the tool in every piece.
    is_unfinished = piece.index is not None and not call.is_whole
    return call if is_unfinished and call.name in (None, piece.name) else None
