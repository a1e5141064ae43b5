"""The replies that a report shows in full, beside what was read from each."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from markupsafe import escape

MOST_SHOWN, LONGEST = 100, 1200
_ALWAYS = ("id", "study", "model", "prompt", "text", "outcome")


class Shown(NamedTuple):
    id: str
    prompt: str
    text: str
    outcome: str
    read: str
    """Its place in the design, and its values."""


def shown_replies(replies: pl.DataFrame, room: int) -> list[Shown]:
    """The outcomes share the places, since the rare ones are what a reader wants to check."""
    kinds = sorted(replies.with_row_index("_place").partition_by("outcome"), key=len)
    chosen: list[dict[str, Any]] = []
    for done, rows in enumerate(kinds):
        count = min(rows.height, (MOST_SHOWN - len(chosen)) // (len(kinds) - done))
        # At random, since a stride could fall on one group every time.
        places = np.random.default_rng(0).choice(rows.height, count, replace=False)
        chosen += rows[places].iter_rows(named=True)
    shown = [_shown(row) for row in sorted(chosen, key=lambda row: row["_place"])]
    # Long ones are thinned to fit the bytes of `room`, or the last study would get none.
    size = sum(len(str(escape("".join(reply))).encode(errors="replace")) + 300 for reply in shown)
    return shown[:: -(-size // room) or 1]


def _shown(row: dict[str, Any]) -> Shown:
    text = _cut(row["text"])
    read = (
        f"{name}: {f'{value:.3g}' if isinstance(value, float) else value}"
        for name, value in row.items()
        if name not in _ALWAYS and not name.startswith("_") and value not in (None, "")
    )
    label = f"{row['model']}, {row['id']}"
    return Shown(_cut(label), _cut(row["prompt"]), text, row["outcome"], _cut("; ".join(read)))


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}…"
