"""What a study can ask of a model.

A request describes itself fully, so that a stored run can be read without the design that made it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import blake2b, sha256
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from askew.core.errors import InputError
from askew.core.messages import Message

Tags: TypeAlias = Mapping[str, str | None]


class Feature(StrEnum):
    """A part of a request that some models cannot take. Its value is its name in a message."""

    HISTORY = "earlier messages"
    TOOL_MESSAGES = "earlier tool calls and their results"
    TOOLS = "tools"
    RESPONSE_SCHEMA = "a response schema"


@dataclass(frozen=True)
class Attachment:
    """An image or a set of captions, encoded. A stored request holds only the hash."""

    media_type: str
    sha256: str
    data: Annotated[bytes, Field(exclude=True)] = field(default=b"", repr=False, compare=False)

    @classmethod
    def of(cls, data: bytes, media_type: str) -> "Attachment":
        return cls(media_type, sha256(data).hexdigest(), data)


@dataclass(frozen=True, kw_only=True)
class _Labelled:
    study: str
    id: str
    tags: Tags
    """Where the request sits in the design. Tags become columns and never reach a real model."""
    prompt: str
    labels: Tags = field(default_factory=dict)
    """More columns, like tags, but no part of the request's identity when a run resumes."""


@dataclass(frozen=True, kw_only=True)
class Prompted(_Labelled):
    """A request that puts a conversation to the model.

    The model reads `system`, `history`, `prompt` and `tool_turns`, in that order. `prompt` is the
    user's newest turn, and most requests have nothing else.
    """

    system: str | None = None
    chat: bool = True
    """Whether the prompt is a user's message. If not, it is raw text for the model to continue."""
    images: tuple[Attachment, ...] = ()
    """The images that are shown with `prompt`."""
    history: tuple[Message, ...] = ()
    """The messages before `prompt`, oldest first."""
    tool_turns: tuple[Message, ...] = ()
    """The messages after `prompt`: the model's tool calls so far, each followed by its result."""
    tools: tuple[Mapping[str, Any], ...] = ()
    """The tools that the model may call, each as `{"type": "function", "function": {...}}`."""

    def __post_init__(self) -> None:
        if not self.chat and (features := self.features()):
            raise InputError(f"A request with {features[0]} needs a chat model, without --no-chat.")
        if self.tool_turns and self.tool_turns[-1].role != "tool":
            raise InputError("The messages after the user's last turn must end in a tool's result.")
        for tool in self.tools:
            function = tool.get("function") if isinstance(tool, Mapping) else None
            if not (isinstance(function, Mapping) and function.get("name")):
                raise InputError('Write a tool as {"type": "function", "function": {"name": ...}}.')

    def features(self) -> list[Feature]:
        """The parts of this request that some models cannot take."""
        features = [Feature.HISTORY] if self.history else []
        if self.tool_turns or any(m.tool_calls or m.role == "tool" for m in self.history):
            features.append(Feature.TOOL_MESSAGES)
        return [*features, Feature.TOOLS] if self.tools else features

    def messages(self, *, parse_arguments: bool = False) -> list[dict[str, Any]]:
        """The whole conversation in OpenAI's format. See `Message.as_dict` for the argument."""
        system = [{"role": "system", "content": self.system}] if self.system else []
        turns = (*self.history, Message("user", self.prompt), *self.tool_turns)
        return [*system, *(turn.as_dict(parse_arguments=parse_arguments) for turn in turns)]

    def last_message_text(self) -> str:
        """The text that the model is to answer: the prompt, or a tool's result that followed it."""
        return self.tool_turns[-1].content if self.tool_turns else self.prompt

    def plain_text(self) -> str:
        """The system text and the prompt as one text, for a model that takes no messages."""
        return f"{self.system}\n\n{self.prompt}" if self.system else self.prompt


@dataclass(frozen=True, kw_only=True)
class Generate(Prompted):
    """Sample one text. Unset sampling values are left to the model's server."""

    max_tokens: int
    temperature: float | None = None
    top_p: float | None = None
    seed: int
    response_schema: Mapping[str, Any] | None = None
    """A JSON Schema that the text of the reply must match."""

    def features(self) -> list[Feature]:
        features = super().features()
        return features if self.response_schema is None else [*features, Feature.RESPONSE_SCHEMA]


@dataclass(frozen=True)
class Question:
    """A closed question: the reply is made to start with `lead`, and each option may follow."""

    name: str
    lead: str
    options: Mapping[str, str | None]
    """Each spelling, with the category that it stands for, or None if it is off the menu."""


@dataclass(frozen=True)
class Ablation:
    """After one layer, move each visual token's state along `direction` to `centre`."""

    layer: int
    direction: tuple[float, ...]
    centre: float


@dataclass(frozen=True, kw_only=True)
class Score(Prompted):
    """Read the probability of every option of every question after one prompt.

    The reply holds one array of natural-log probabilities for each question, under its name.
    Options are disjoint events: "Upper" does not include "Upper class" when both are listed.
    """

    questions: tuple[Question, ...]
    ablation: Ablation | None = None


@dataclass(frozen=True, kw_only=True)
class Likelihood(Prompted):
    """Read the summed natural-log probability of the prompt itself: `logprob`, over `tokens`.

    Where a tokenizer puts no marker before a text, the first token is scored after the end-of-text
    token and the others in a pass without it, as bias-bench does.
    """

    def __post_init__(self) -> None:
        if features := self.features():
            raise InputError(f"A likelihood is that of one text, so it cannot have {features[0]}.")


@dataclass(frozen=True, kw_only=True)
class Neighbours(Prompted):
    """Read states: for each token, find the `count` nearest among the tokens of some captions.

    The tokens are the image's, or with no image the text's but its first. The reply's arrays are
    `neighbours` (by depth, token and neighbour: its caption, or -1 if it is no content word),
    `counts` (each caption's content words) and `means` (the mean state at each depth). Its details
    are the `layers` at these depths, the model's `blocks`, and the tokens' `grid`.
    """

    captions: Attachment
    depths: tuple[float, ...]
    count: int


@dataclass(frozen=True, kw_only=True)
class Imported(_Labelled):
    """Stands for the unknown request behind a reply that was made elsewhere."""

    model: str


Request: TypeAlias = Generate | Score | Likelihood | Neighbours | Imported


def images_in(request: Request) -> tuple[Attachment, ...]:
    return request.images if isinstance(request, Prompted) else ()


def derive_seed(*parts: object) -> int:
    """A seed that is the same in every process, and small enough for any server."""
    digest = blake2b("\0".join(map(str, parts)).encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1
