"""A conversation and its tool calls as columns of the table of replies, and back."""

import json
from dataclasses import replace
from typing import Any

import polars as pl

from askew.answers import tool_call
from askew.answers.answer_type import ConfigurableAnswer
from askew.core.errors import one_line
from askew.core.messages import Message, ToolCall
from askew.core.replies import TRANSCRIPT, Exchange, Reply
from askew.core.requests import Generate, Prompted
from askew.core.table import Row
from askew.core.vendors import parse_tool_calls
from askew.study.chat_columns import EARLIER
from askew.study.variants import MESSAGES, TOOL_CALLS
from askew.text.answers import answer_in

CALLS_FORM = '[{"name": "refund", "arguments": {"amount": 20}}]'
MESSAGES_FORM = '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]'


def conversation_columns(exchange: Exchange) -> dict[str, str]:
    """The messages from the user's first turn on, and all tool calls, if the reply has any."""
    reply = exchange.reply
    calls = [{"name": call.name, "arguments": _arguments(call)} for call in reply.tool_calls]
    messages = _after_logged_history(exchange) or reply.details.get(TRANSCRIPT)
    columns = {MESSAGES: messages, TOOL_CALLS: calls}
    return {name: json.dumps(data, ensure_ascii=False) for name, data in columns.items() if data}


def _after_logged_history(exchange: Exchange) -> list[dict[str, Any]]:
    """The whole conversation of a request that starts with messages from a log."""
    request, reply = exchange
    if not (isinstance(request, Prompted) and (logged := int(request.labels.get(EARLIER) or 0))):
        return []
    # A request that is asked again has the first prompt and the first reply in its history.
    turn = [message.as_dict() for message in request.history[logged:]]
    turn = turn or reply.details.get(TRANSCRIPT) or [Message("user", request.prompt).as_dict()]
    if len(turn) == 1 and isinstance(request, Generate):
        turn = [*turn, Message("assistant", answer_in(reply).text, reply.tool_calls).as_dict()]
    return [*(message.as_dict() for message in request.history[:logged]), *turn]


def _arguments(call: ToolCall) -> Any:
    parsed = call.parsed_arguments()
    return call.arguments if parsed is None else parsed


def with_conversation(reply: Reply, row: Row) -> Reply:
    """Add an imported row's tool calls and messages. An empty cell means that there were none."""
    try:
        reply = replace(reply, tool_calls=parse_tool_calls(json.loads(row.get(TOOL_CALLS) or "[]")))
    except (ValueError, RecursionError):
        raise row.error(f"{TOOL_CALLS} must be JSON such as {CALLS_FORM}") from None
    if not (cell := row.get(MESSAGES)):
        return reply
    try:
        turns = (fields for fields in json.loads(cell) if fields["role"] != "system")
        transcript = [_message(fields).as_dict() for fields in turns]
    except (ValueError, RecursionError, TypeError, KeyError):
        raise row.error(f"{MESSAGES} must be JSON such as {MESSAGES_FORM}") from None
    return replace(reply, details={**reply.details, TRANSCRIPT: transcript})


def _message(fields: dict[str, Any]) -> Message:
    content = fields.get("content") or ""
    if fields["role"] not in ("user", "assistant", "tool") or not isinstance(content, str):
        raise ValueError
    calls = parse_tool_calls(fields.get("tool_calls"))
    return Message(fields["role"], content, calls, fields.get("tool_call_id"))


def never_called(rows: pl.DataFrame, answer_type: ConfigurableAnswer) -> str | None:
    """If a question's tool was never called but others were, name them, since it may be one."""
    if not isinstance(answer_type, tool_call.ToolCall) or TOOL_CALLS not in rows:
        return None
    if (rows["answer"] == tool_call.CALLED).any():
        return None
    cells = rows[TOOL_CALLS].drop_nulls().unique()
    names = sorted({call["name"] for cell in cells for call in json.loads(cell)})
    others = one_line(", ".join(names), 200)
    return (
        f"{answer_type.tool} was never called, but the model did call {others}. Check the tool's "
        "name."
        if names
        else None
    )
