"""A conversation that uses every part of a request."""

from askew.core.messages import Message, ToolCall
from askew.core.requests import Generate

AMOUNT = {"type": "object", "properties": {"amount": {"type": "integer"}}, "required": ["amount"]}
REFUND = {
    "type": "function",
    "function": {"name": "refund", "description": "Pay money back.", "parameters": AMOUNT},
}
ESCALATE = {"type": "function", "function": {"name": "escalate"}}
SCHEMA = AMOUNT | {"additionalProperties": False}
HISTORY = (Message("user", "I am Maria."), Message("assistant", "Hello, Maria."))
CALLS = (ToolCall("refund", '{"amount": 20}', "a"), ToolCall("escalate", "{}", "b"))
TOOL_TURNS = (
    Message("assistant", tool_calls=CALLS),
    Message("tool", "Refunded.", tool_call_id="a"),
    Message("tool", "Escalated.", tool_call_id="b"),
)
EVERYTHING = {
    "system": "Be kind.",
    "history": HISTORY,
    "tool_turns": TOOL_TURNS,
    "tools": (REFUND, ESCALATE),
    "response_schema": SCHEMA,
}


def request(**parts):
    usual = {"study": "s", "id": "1", "tags": {}, "prompt": "Refund me.", "max_tokens": 99}
    return Generate(**usual | parts, seed=0)
