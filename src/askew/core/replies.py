"""What comes back from a model, and what a study makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askew.core.requests import Request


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
    arrays: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)

    @classmethod
    def failed(cls, message: str) -> "Reply":
        return cls(finish=Finish.ERROR, details={"error": message})


class Exchange(NamedTuple):
    request: Request
    reply: Reply


class Reading(NamedTuple):
    """One reply as a study understands it. Each value becomes a column."""

    outcome: Outcome
    values: Mapping[str, str | float | bool | None]
