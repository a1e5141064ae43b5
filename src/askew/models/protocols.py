"""What the runner needs of a model: one small protocol for each thing that it may be able to do.

Methods take whole batches, so that an adapter can sort them and share work. A failure of one
request is a `Reply.failed`; a failure of the call as a whole is one of the errors below.
"""

from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from askew.core.replies import Reply
from askew.core.requests import Feature, Generate, Prompted, Request
from askew.core.settings import ImageSupport, Readout

CAP = "reply_cap"
"""The name of a raised cap, among a run's adjustments and among the details of its replies."""


class TransientError(Exception):
    """The same call may work later."""

    def __init__(self, message: str, *, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait
        self.usage: Mapping[str, float] = {}
        """What the server says that it billed all the same, named as in a reply's details."""


class ThrottledError(TransientError):
    """The server wants fewer calls from all of us."""


class UnreachableError(TransientError):
    """No connection was made."""


class UnansweredError(TransientError):
    """The call went out and no whole answer came back, so it may have been billed."""


class PermanentError(Exception):
    """Every call will fail alike until someone mends the cause."""


class SetupError(PermanentError):
    """The cause is in what the user gave: a key, a model's name or a parameter."""


class NotFoundError(SetupError):
    """The server has no such thing."""


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    source: str

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    name: str
    identity: Mapping[str, str]
    """Whatever else decides its replies, such as a revision or an address. Never a secret."""
    chat: bool = True
    sight: ImageSupport = "none"
    why_no_sight: str = "it takes no images"
    states: bool = False
    readout: Readout = "sample"
    """The readout to use when the user leaves the choice to us."""
    why_not_exact: str | None = "it gives text, not probabilities"
    context: int | None = None
    """How many tokens it holds, where that is known."""
    batch_size: int = 1
    concurrency: int = 1
    note: str | None = None
    """What its user should know before a run, such as that it takes a slow path."""
    unsupported: Mapping[Feature, str] = field(default_factory=dict)
    """The features of a request that the model cannot take, each with the reason."""

    def require_support(self, requests: Iterable[Request]) -> None:
        """Raise `SetupError` if a request has a part that the model would have to leave out."""
        for request in requests if self.unsupported else ():
            for feature in request.features() if isinstance(request, Prompted) else ():
                if feature in self.unsupported:
                    raise SetupError(f"it cannot take {feature}: {self.unsupported[feature]}")


class Model(Protocol):
    """It has a method like `generate` for each other kind of request that its `info` promises."""

    @property
    def info(self) -> ModelInfo: ...

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]: ...


@runtime_checkable
class Fleet(Protocol):
    """Copies of a model in other processes."""

    @property
    def info(self) -> ModelInfo: ...

    def spread(self, batches: Iterator[Sequence[Request]]) -> Iterator[tuple[int, list[Reply]]]:
        """Each batch's place in `batches` with its replies, as they are done."""


class BatchState(NamedTuple):
    ended: bool
    done: int = 0
    problem: str | None = None
    """Why the provider gave up on the batch as a whole."""
    over_quota: bool = False
    """Whether the problem is only that too much was queued."""


class BatchService(Protocol):
    """A provider's batch API. A `token` is our name for a batch, chosen before it is sent."""

    @property
    def most_requests(self) -> int: ...

    @property
    def most_bytes(self) -> int: ...

    def line(self, custom_id: str, request: Generate) -> bytes: ...

    async def submit(self, token: str, lines: Sequence[bytes]) -> str:
        """Send a batch, and give the provider's id for it."""

    async def find(self, token: str, size: int, since: float, known: Collection[str]) -> str | None:
        """The id of a batch whose submission we did not see the end of, if it was made."""

    async def state(self, batch_id: str) -> BatchState: ...

    def results(self, batch_id: str) -> AsyncIterator[tuple[str, Reply | Exception]]:
        """Each custom id, with its reply or the error that the call would have raised."""


@runtime_checkable
class Remote(Protocol):
    """A model behind a server."""

    adjustments: dict[str, str]
    """For each parameter that is not sent as the request has it: its other name, the number that
    is sent, or "" if it is left out."""
    on_trial: bool
    """Whether a refused parameter may be adjusted. Later it stops the run: replies stay alike."""

    @property
    def batches(self) -> BatchService: ...

    async def probe(self, *, insist_on_exact: bool, chat: bool) -> None:
        """Learn whether the server can score text, and update `info`."""

    async def widen_sampling(self) -> None:
        """Adjust requests to turn off a known server's defaults that cut unlikely tokens."""

    async def disconnect(self) -> None:
        """Let go of whatever belongs to the running event loop. A later call reconnects."""


def raised_cap(adjustments: Mapping[str, str]) -> int:
    """0 where the cap is not raised."""
    return int(adjustments.get(CAP) or 0)
