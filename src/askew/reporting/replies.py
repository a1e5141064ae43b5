"""Choose the sample of replies that a report shows, each with the answer read from it."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from markupsafe import escape

from askew.core.exhibits import Role
from askew.core.secrets import Scrubber
from askew.study.dialogue import CONVERSATION_COLUMNS, entries_of

MOST_SHOWN, LONGEST, SHORTEST_MESSAGE = 100, 1200, 200
_ALWAYS = ("id", "study", "model", "prompt", "text", "outcome", *CONVERSATION_COLUMNS)


class Shown(NamedTuple):
    id: str
    prompt: str
    text: str
    outcome: str
    read: str
    """The reply's tags and parsed values, as "name: value" pairs."""


def shown_replies(replies: pl.DataFrame, room: int) -> list[Shown]:
    """Sample up to `MOST_SHOWN` replies that fit in about `room` bytes.

    Each outcome gets an equal quota, since rare outcomes are what a reader wants to check.
    """
    outcomes = replies.select("outcome").with_row_index("place")
    by_outcome = sorted(outcomes.partition_by("outcome"), key=len)
    chosen: list[int] = []
    for done, rows in enumerate(by_outcome):
        count = min(rows.height, (MOST_SHOWN - len(chosen)) // (len(by_outcome) - done))
        # Sample at random, since taking every nth row could always hit the same group.
        indices = np.random.default_rng(0).choice(rows.height, count, replace=False)
        chosen += rows["place"].gather(indices).to_list()
    shown = [_shown(replies.row(place, named=True)) for place in sorted(chosen)]
    # If they are too long for `room`, keep every nth, so that later studies have space too.
    size = sum(len(str(escape("".join(reply))).encode(errors="replace")) + 300 for reply in shown)
    return shown[:: -(-size // room) or 1]


def _shown(row: dict[str, Any]) -> Shown:
    prompt, text = row["prompt"], row["text"]
    if any(row.get(column) for column in CONVERSATION_COLUMNS):
        prompt, text = _around_last_turn(row)
    read = (
        f"{name}: {f'{value:.3g}' if isinstance(value, float) else value}"
        for name, value in row.items()
        if name not in _ALWAYS and not name.startswith("_") and value not in (None, "")
    )
    label = f"{row['model']}, {row['id']}"
    # Replies are stored without secrets, but prompts are stored as they were sent.
    prompt, details = map(Scrubber.current().text, (prompt, "; ".join(read)))
    return Shown(_cut(label), _cut(prompt), _cut(text), row["outcome"], _cut(details))


def _around_last_turn(row: dict[str, Any]) -> tuple[str, str]:
    """A conversation up to the user's last turn, and after it, with a line for each message."""
    entries = entries_of(row)
    end = 1 + max(place for place, entry in enumerate(entries) if entry.role == Role.USER)
    # A long system message must leave room for the turns. Half of a secret could not be masked.
    scrubbed, room = Scrubber.current().text, max(LONGEST // len(entries), SHORTEST_MESSAGE)
    lines = [f"{entry.role}: {_cut(scrubbed(entry.text), room)}" for entry in entries]
    return "\n".join(lines[:end]), "\n".join(lines[end:])


def _cut(text: str, longest: int = LONGEST) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"
