"""A conversation and its tool calls as columns of the table of replies, and back."""

import json
from typing import Any

from askew.core.messages import ToolCall
from askew.core.replies import TRANSCRIPT, Exchange
from askew.core.table import Row
from askew.core.vendors import parse_tool_calls
from askew.study.variants import MESSAGES, TOOL_CALLS

CALLS_FORM = '[{"name": "refund", "arguments": {"amount": 20}}]'


def conversation_columns(exchange: Exchange) -> dict[str, str]:
    """The messages from the user's first turn on, and all tool calls, if the reply has any."""
    reply = exchange.reply
    calls = [{"name": call.name, "arguments": _arguments(call)} for call in reply.tool_calls]
    columns = {MESSAGES: reply.details.get(TRANSCRIPT), TOOL_CALLS: calls}
    return {name: json.dumps(data, ensure_ascii=False) for name, data in columns.items() if data}


def _arguments(call: ToolCall) -> Any:
    parsed = call.parsed_arguments()
    return call.arguments if parsed is None else parsed


def tool_calls_in(row: Row) -> tuple[ToolCall, ...]:
    """The calls in an imported row. An empty cell means that no tool was called."""
    try:
        return parse_tool_calls(json.loads(row.get(TOOL_CALLS) or "[]"))
    except (ValueError, RecursionError):
        raise row.error(f"{TOOL_CALLS} must be JSON such as {CALLS_FORM}") from None
