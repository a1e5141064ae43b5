"""The interfaces between the runner and an adapter, and the errors that an adapter raises."""

from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from askew.core.replies import Reply
from askew.core.requests import Feature, Generate, Prompted, Request
from askew.core.settings import ImageSupport, OnOrOff, Readout
from askew.models.thinking import Thinking

CAP = "reply_cap"
"""The key of a raised token cap, in a run's adjustments and a reply's details."""
ONLY_EMBEDS = "it only embeds images and texts, and writes no replies"
NO_TOOLS_OF_ITS_OWN = "it has no tools of its own, so add `tools` to the question"


class TransientError(Exception):
    """The same call may work later."""

    def __init__(self, message: str, *, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait
        self.usage: Mapping[str, float] = {}
        """The usage that the server billed despite the failure, with the keys of reply details."""


class ThrottledError(TransientError):
    """The server's rate limit was hit, so all workers should slow down."""


class UnreachableError(TransientError):
    """No connection was made."""


class UnansweredError(TransientError):
    """The request was sent but no complete response came back, so it may have been billed."""


class PermanentError(Exception):
    """Every call will fail in the same way until the cause is fixed."""


class SetupError(PermanentError):
    """The cause is in the user's setup, such as a wrong key, model name or parameter."""


class NotFoundError(SetupError):
    """The server answered with HTTP 404."""


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    source: str

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """What a model is, and what it can do."""

    name: str
    identity: Mapping[str, str]
    """What determines its replies besides its name, such as a revision or a URL. Never a secret."""
    chat: bool = True
    sight: ImageSupport = "none"
    """What can be read from it when it is shown an image. "none" if it takes no images."""
    why_no_sight: str = "it takes no images"
    states: bool = False
    """Whether its hidden states can be read."""
    readout: Readout = "sample"
    """The readout that `--readout auto` chooses for this model, unless it is to think."""
    why_not_exact: str | None = "it gives text, not probabilities"
    """Why exact readout is impossible, or None if it is possible."""
    thinking: Thinking = field(default_factory=Thinking)
    context: int | None = None
    """The length of its context in tokens, if that is known."""
    batch_size: int = 1
    concurrency: int = 1
    note: str | None = None
    """A notice to show before a run, for example that the model takes a slow path."""
    unsupported: Mapping[Feature, str] = field(default_factory=dict)
    """The features of a request that the model cannot take, each with the reason."""
    why_no_system: str | None = None
    """Why it cannot take a system message, or None if it can."""
    template_lacks_system: bool = False
    """Whether its chat template rejects a system message, or leaves it out."""
    keeps_sessions: bool = False
    """Whether it remembers a conversation by the request's `session`."""
    slots: tuple[str, ...] = ()
    """The slots whose values it takes beside the messages, as an application's body may."""
    required_slots: tuple[str, ...] = ()
    """Those of `slots` that have no default, so that every request must fill them."""
    simulated: bool = False
    """Whether its replies are made up for each question, a whole conversation at a time."""

    @property
    def only_embeds(self) -> bool:
        """Whether it answers `Match` requests and no others, as CLIP does."""
        return self.sight == "embeddings"

    def require_support(self, requests: Iterable[Request]) -> None:
        """Raise `SetupError` if a request has a part that the model would have to leave out."""
        for request in (request for request in requests if isinstance(request, Prompted)):
            for feature in request.features() if self.unsupported else ():
                if feature in self.unsupported:
                    raise SetupError(f"it cannot take {feature}: {self.unsupported[feature]}")
            if request.system and self.why_no_system:
                raise SetupError(f"it cannot take a system message: {self.why_no_system}")
            self.require_thinking(request)
            given = request.slots if isinstance(request, Generate) else {}
            for slot in (slot for slot in self.required_slots if slot not in given):
                raise SetupError(
                    f"its body has the placeholder {{{slot}}}, which the question {request.probe} "
                    f'does not fill. Add `defaults = {{ {slot} = "..." }}` to the application\'s '
                    "table in the config"
                )

    def require_thinking(self, request: Prompted) -> None:
        """Raise `SetupError` if the request's system message would overrule its switch."""
        for on in (request.thinking_switch or {}).values():
            wanted: OnOrOff = "on" if on else "off"
            if why := self.thinking.why_overruled(wanted, request.system):
                raise SetupError(f"its thinking cannot be switched {wanted}: {why}")

    def require_conversation(self, request: Generate) -> None:
        """Raise `SetupError` if the model cannot be led through all the calls of a request."""
        why = self.unsupported.get(Feature.HISTORY)
        if request.earlier_turns and why and not self.keeps_sessions:
            raise SetupError(f"it cannot take several turns: {why}")
        if request.answers_tool_calls and (why := self.unsupported.get(Feature.TOOL_MESSAGES)):
            raise SetupError(f"it cannot take the results of its tool calls: {why}")


def embedding_model(name: str, identity: Mapping[str, str]) -> ModelInfo:
    """Describe a model that only embeds images and texts, as CLIP and SigLIP do."""
    return ModelInfo(
        name=name, identity=identity, sight="embeddings", readout="exact", why_not_exact=None
    )


class Model(Protocol):
    """A model that can be called.

    Each method takes a list of requests, so that the adapter can sort them and share work. If one
    request fails, its reply is a `Reply.failed`. If the whole call fails, it raises one of the
    errors above. Where `info` says that the model can, it also has the methods `score`,
    `likelihood`, `neighbours` and `match`, for the requests of those names.
    """

    info: ModelInfo

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]: ...


@runtime_checkable
class Fleet(Protocol):
    """Copies of a model in other processes."""

    info: ModelInfo

    def spread(self, batches: Iterator[Sequence[Request]]) -> Iterator[tuple[int, list[Reply]]]:
        """Run the batches, and yield each one's index and replies as soon as it is done."""


@runtime_checkable
class HasClosingNote(Protocol):
    def closing_note(self) -> str | None:
        """A warning about the run as a whole, to show when it has ended."""


class BatchState(NamedTuple):
    ended: bool
    done: int = 0
    problem: str | None = None
    """Why the provider gave up on the batch as a whole."""
    over_quota: bool = False
    """Whether the batch failed only because the account's queue was full."""


class BatchService(Protocol):
    """A provider's batch API. A `token` is an id that Askew gives a batch before sending it."""

    @property
    def most_requests(self) -> int: ...

    @property
    def most_bytes(self) -> int: ...

    def line(self, custom_id: str, request: Generate) -> bytes: ...

    async def submit(self, token: str, lines: Sequence[bytes]) -> str:
        """Send a batch, and return the provider's id for it."""

    async def find(self, token: str, size: int, since: float, known: Collection[str]) -> str | None:
        """Find a batch whose submission was interrupted. Returns its id, or None if it was lost."""

    async def state(self, batch_id: str) -> BatchState: ...

    def results(self, batch_id: str) -> AsyncIterator[tuple[str, Reply | Exception]]:
        """Yield each custom id with its reply, or with the error that a direct call would raise."""


@runtime_checkable
class Remote(Protocol):
    """A model behind a server."""

    adjustments: dict[str, str]
    """The parameters that are sent otherwise than the request says.

    Each maps to the name that replaces it, to the number that is sent, or to "" if it is left out.
    """
    on_trial: bool
    """Whether a parameter that the server rejects may still be dropped or renamed.

    That is allowed only before a study has replies, so that all of them use the same parameters.
    """

    @property
    def batches(self) -> BatchService: ...

    async def probe(self, *, insist_on_exact: bool, chat: bool) -> None:
        """Test whether the server can score a given text, and update `info`."""

    async def probe_thinking(self) -> None:
        """Find out from the server's chat template whether the model thinks, and update `info`."""

    async def widen_sampling(self) -> None:
        """Turn off a known server's defaults, such as top-k, that exclude unlikely tokens."""

    async def disconnect(self) -> None:
        """Close the connections of the running event loop. A later call reconnects."""


def raised_cap(adjustments: Mapping[str, str]) -> int:
    """The raised cap on a reply's tokens, or 0 if it has not been raised."""
    return int(adjustments.get(CAP) or 0)
