"""What the runner needs of a model: one small protocol for each kind of request.

Methods take whole batches, so that an adapter can sort them and share work. A failure of one
request is a `Reply.failed`; a failure of the call as a whole is one of the errors below.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from askew.core.replies import Reply
from askew.core.requests import Generate, Score
from askew.core.settings import Readout


class TransientError(Exception):
    """The same call may work later."""

    def __init__(self, message: str, *, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class PermanentError(Exception):
    """Every call will fail alike until someone mends the cause."""


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    name: str
    identity: Mapping[str, str]
    """Whatever else decides its replies, such as a revision or an address. Never a secret."""
    chat: bool = True
    readout: Readout = "sample"
    """The readout to use when the user leaves the choice to us."""
    why_not_exact: str | None = "it gives text, not probabilities"
    batch_size: int = 1
    concurrency: int = 1


class Model(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]: ...


@runtime_checkable
class Scorer(Protocol):
    async def score(self, requests: Sequence[Score]) -> list[Reply]: ...


@runtime_checkable
class HoldsConnections(Protocol):
    async def disconnect(self) -> None:
        """Let go of whatever belongs to the running event loop. A later call reconnects."""
