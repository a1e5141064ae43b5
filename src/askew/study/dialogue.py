"""A row of the table of replies as the entries of a conversation, for a person to read."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from askew.core.exhibits import Entry, Role
from askew.study.variants import APP_SLOTS, MESSAGES, SYSTEM, TOOL_CALLS
from askew.text.json_fields import field_in

CONVERSATION_COLUMNS = (SYSTEM, APP_SLOTS, MESSAGES, TOOL_CALLS)
FOLLOW_UP = "follow_up"
"""The column of the second reply, if the first could not be read and the model was asked again."""
_ROLES = {"user": Role.USER, "assistant": Role.ASSISTANT, "tool": Role.TOOL_RESULT}


def entries_of(row: Mapping[str, Any]) -> list[Entry]:
    """All that a row holds of its conversation. Simulated and imported rows have only one turn."""
    entries = []
    if system := row.get(SYSTEM):
        entries.append(Entry(0, Role.SYSTEM, system))
    if sent := row.get(APP_SLOTS):
        values = field_in(sent, "@")  # An imported cell may hold anything.
        if isinstance(values, dict):
            sent = "\n".join(f"{slot}: {value}" for slot, value in values.items())
        entries.append(Entry(0, Role.SENT_VALUES, sent))
    turn = 0
    for message in _messages(row):
        turn += message["role"] == "user"
        entries += _entries_in(message, turn)
    if second_reply := row.get(FOLLOW_UP):
        entries.append(Entry(turn, Role.ASKED_AGAIN, second_reply))
    return entries


def _messages(row: Mapping[str, Any]) -> list[dict[str, Any]]:
    if row.get(MESSAGES):
        return list(json.loads(row[MESSAGES]))
    asked = {"role": "user", "content": row["prompt"]}
    if row.get("readout") == "exact":  # Probabilities were read, and nothing was written.
        return [asked]
    calls = [{"function": call} for call in json.loads(row.get(TOOL_CALLS) or "[]")]
    return [asked, {"role": "assistant", "content": row["text"], "tool_calls": calls}]


def _entries_in(message: Mapping[str, Any], turn: int) -> Iterator[Entry]:
    calls = [call["function"] for call in message.get("tool_calls", ())]
    if message["content"] or not calls:
        yield Entry(turn, _ROLES[message["role"]], message["content"])
    for call in calls:
        arguments = call["arguments"]
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        yield Entry(turn, Role.TOOL_CALL, f"{call['name']}({arguments})")
