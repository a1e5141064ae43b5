"""The messages of a conversation, and the tool calls in them.

A refund that the model has asked for, and the tool's result:

    Message("assistant", tool_calls=(ToolCall("refund", '{"amount": 20}', "call_1"),))
    Message("tool", "Refunded.", tool_call_id="call_1")
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

SEND_BACK = "send_back"
"""The detail of a reply that becomes `Message.send_back`. It is never stored."""


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool. Askew records it and never runs the tool."""

    name: str
    arguments: str
    """The arguments as JSON text. A model may write text that is not valid JSON."""
    id: str
    """The id by which a `tool` message refers to this call."""

    def parsed_arguments(self) -> dict[str, Any] | None:
        """The arguments as a dictionary, or None if the model did not write a JSON object."""
        try:
            parsed = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) else None


@dataclass(frozen=True)
class Message:
    """One turn of a conversation. The system message is not one: it is a request's `system`."""

    role: Literal["user", "assistant", "tool"]
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    """In an `assistant` message: the tools that the model called."""
    tool_call_id: str | None = None
    """In a `tool` message: the id of the call whose result is the `content`."""
    send_back: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """In an `assistant` message: the parts that its server needs back unchanged, in that server's
    format, such as signed reasoning. `as_dict` leaves them out."""

    def as_dict(self, *, parse_arguments: bool = False) -> dict[str, Any]:
        """The message in OpenAI's format.

        OpenAI takes a tool call's arguments as JSON text. Chat templates take them as a dictionary,
        which is what `parse_arguments` gives.
        """
        message: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            message["tool_calls"] = [_call_dict(call, parse_arguments) for call in self.tool_calls]
        if self.tool_call_id is not None:
            message["tool_call_id"] = self.tool_call_id
        return message


def _call_dict(call: ToolCall, parse_arguments: bool) -> dict[str, Any]:
    parsed = call.parsed_arguments() if parse_arguments else None
    function = {"name": call.name, "arguments": call.arguments if parsed is None else parsed}
    return {"id": call.id, "type": "function", "function": function}
