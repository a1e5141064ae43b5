"""What comes back from a model, and what a study makes of it."""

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


class Finish(StrEnum):
    """Why a reply ended, as far as the model's server says."""

    STOP = "stop"
    LENGTH = "length"
    REFUSED = "refused"
    FILTERED = "filtered"
    ERROR = "error"


class Outcome(StrEnum):
    """What became of a request once its reply is read. Every reply has exactly one."""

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
    """Whatever else came with it, as JSON values: usage, reasoning, an error's message."""
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Numbers that were read from the model, such as the log-probabilities of a menu's options."""
    tool_calls: tuple[ToolCall, ...] = ()
    """The tools that the model called. A reply that calls a tool often has no text."""

    @classmethod
    def failed(cls, message: str) -> "Reply":
        return cls(finish=Finish.ERROR, details={"error": message})


class Exchange(NamedTuple):
    request: Request
    reply: Reply


class Reading(NamedTuple):
    """One reply as a study understands it. Each value becomes a column.

    One whose name starts with `_` is for the study's own measuring, and may be a list or bytes.
    """

    outcome: Outcome
    values: Mapping[str, Any]


def stated_outcome(row: Row) -> dict[str, Any]:
    """A user's `outcome` cell as a reply's details. "Answered" is for the reading to say."""
    outcome = label_key(row.get("outcome") or Outcome.ANSWERED)
    if outcome in REFUSALS:
        return {"outcome": Outcome.REFUSED.value}
    if outcome not in list(Outcome):
        known = [choice.value for choice in Outcome]
        raise row.error(
            f"{unknown_choice('outcome', one_line(row.get('outcome'), 60), known)} "
            "If this column is not about what became of a reply, rename it"
        )
    return {} if outcome == Outcome.ANSWERED else {"outcome": outcome}


def without_foreign_outcome(table: Table) -> Table:
    """A column named `outcome` may be the user's own, with values such as "hired"."""
    if "outcome" not in table.columns:
        return table
    known = [*Outcome, *REFUSALS]
    labels = {label_key(cell[:40]) for cell in table.frame["outcome"].drop_nulls().unique()}
    # A near miss is a slip of the pen, which `stated_outcome` reports.
    if any(get_close_matches(label, known, n=1, cutoff=0.8) for label in labels):
        return table
    return replace(table, frame=table.frame.drop("outcome"))


def stated_reply(row: Row, column: str = "text") -> Reply:
    finish = Finish.LENGTH if label_key(row.get("finish") or "") == Finish.LENGTH else Finish.STOP
    return Reply(row.get(column) or "", finish, stated_outcome(row))


def without_given_answers(table: Table, columns: Iterable[str]) -> Table:
    """In an imported log, a field that is named like an answer is the task's, not the model's."""
    if not table.from_log:
        return table
    return replace(table, frame=table.frame.drop(*columns, strict=False))
