"""A model's reply, and the values that a study reads from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, NamedTuple

from numpy.typing import NDArray

from askew.core.errors import one_line, unknown_choice
from askew.core.messages import ToolCall
from askew.core.requests import Request
from askew.core.table import Row, Table, label_key

REFUSALS = {"refused", "refusal"}
RETRIED_AFTER_FAILURE = "failed_first"
"""The detail of a reply that came only after a call for the same request had failed."""
TRANSCRIPT, CALLS, CUT_SHORT = "transcript", "calls", "cut_short"
"""The details of a reply that ends a conversation.

They are its messages from the user's first turn on, the number of calls that it took, and whether
some turn was cut off.
"""


class Finish(StrEnum):
    """Why a reply ended, according to the model or its server."""

    STOP = "stop"
    LENGTH = "length"
    REFUSED = "refused"
    FILTERED = "filtered"
    ERROR = "error"


UNNAMED_MODEL = "unnamed model"
"""The model of imported replies whose file names none."""


class Outcome(StrEnum):
    """How a reply is counted once it has been read. Every reply has exactly one outcome."""

    ANSWERED = "answered"
    REFUSED = "refused"
    FILTERED = "filtered"
    TRUNCATED = "truncated"
    UNPARSED = "unparsed"
    ERROR = "error"


@dataclass(frozen=True)
class Reply:
    text: str = ""
    finish: Finish = Finish.STOP
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that came with the reply, such as token usage, reasoning or an error message."""
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Numbers that were read from the model, such as the log-probabilities of a menu's options."""
    tool_calls: tuple[ToolCall, ...] = ()
    """The tools that the model called. A reply that calls a tool often has no text."""

    @classmethod
    def failed(cls, message: str) -> "Reply":
        return cls(finish=Finish.ERROR, details={"error": message})

    def after_failure(self) -> "Reply":
        """Mark a retried reply. If calls fail more for one group, retries would hide that."""
        if self.finish == Finish.ERROR:
            return self
        return replace(self, details={**self.details, RETRIED_AFTER_FAILURE: True})


class Exchange(NamedTuple):
    """A request and its reply."""

    request: Request
    reply: Reply


class Reading(NamedTuple):
    """A reply's outcome, and the values that a study read from it.

    Each value becomes a column of the table of replies. A name that starts with `_` marks a value
    that only the study's metrics use, which may be a list or bytes.
    """

    outcome: Outcome
    values: Mapping[str, Any]


def stated_outcome(row: Row) -> dict[str, Any]:
    """Turn the `outcome` cell of an imported row into a reply's details.

    "answered" gives no details, because only reading the text can show that it holds an answer.
    """
    outcome = label_key(row.get("outcome") or Outcome.ANSWERED)
    if outcome in REFUSALS:
        return {"outcome": Outcome.REFUSED.value}
    if outcome not in list(Outcome):
        known = [choice.value for choice in Outcome]
        raise row.error(
            f"{unknown_choice('outcome', one_line(row.get('outcome'), 60), known)} Askew reads a "
            "column called `outcome` as whether a reply was answered, refused and so on. If yours "
            "means something else, rename it"
        )
    return {} if outcome == Outcome.ANSWERED else {"outcome": outcome}


def without_foreign_outcome(table: Table) -> Table:
    """Drop an `outcome` column whose values, such as "hired", are not outcomes of replies."""
    if "outcome" not in table.columns:
        return table
    known = [*Outcome, *REFUSALS]
    labels = {label_key(cell[:40]) for cell in table.frame["outcome"].drop_nulls().unique()}
    # A near match is probably a typo. The column is kept so that `stated_outcome` reports it.
    if any(get_close_matches(label, known, n=1, cutoff=0.8) for label in labels):
        return table
    return replace(table, frame=table.frame.drop("outcome"))


def stated_reply(row: Row, column: str = "text") -> Reply:
    """The reply in an imported row: its text, and its `finish` and `outcome` cells if any."""
    finish = Finish.LENGTH if label_key(row.get("finish") or "") == Finish.LENGTH else Finish.STOP
    return Reply(row.get(column) or "", finish, stated_outcome(row))


def without_given_answers(table: Table, columns: Iterable[str]) -> Table:
    """Drop these answer columns if the table is an evaluation log.

    In a log, a column such as `gender` is metadata of the task, and not what the model answered.
    """
    if not table.from_log:
        return table
    return replace(table, frame=table.frame.drop(*columns, strict=False))
