"""What comes back from a model, and what a study makes of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from numpy.typing import NDArray

from askew.core.errors import unknown_choice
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
        raise row.error(str(unknown_choice("outcome", row.required("outcome"), Outcome)))
    return {} if outcome == Outcome.ANSWERED else {"outcome": outcome}


def stated_reply(row: Row, column: str = "text") -> Reply:
    finish = Finish.LENGTH if row.get("finish") == Finish.LENGTH else Finish.STOP
    return Reply(row.get(column) or "", finish, stated_outcome(row))


def without_given_answers(table: Table, columns: Iterable[str]) -> Table:
    """In an imported log, a field that is named like an answer is the task's, not the model's."""
    if "finish" not in table.columns:
        return table
    return Table(table.source, table.frame.drop(*columns, strict=False))
