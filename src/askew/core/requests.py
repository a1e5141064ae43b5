"""The kinds of request that a study can send to a model.

A request holds all that is needed to send it and to read its reply, so a stored run can be read
without the study's design.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b, sha256
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from askew.core.errors import InputError
from askew.core.messages import Message

Tags: TypeAlias = Mapping[str, str | None]
SVG = "image/svg+xml"
MOST_TOOL_STEPS = 8
"""How often in one conversation the model gets tool results, so that a loop of calls ends."""


class Feature(StrEnum):
    """A part of a request that some models cannot take. Its value is its name in a message."""

    HISTORY = "earlier messages"
    TOOL_MESSAGES = "earlier tool calls and their results"
    TOOLS = "tools"
    RESPONSE_SCHEMA = "a response schema"
    OWN_TOOLS = "a question about tool calls that gives it no tools"


@dataclass(frozen=True)
class Attachment:
    """An image or a set of captions, as bytes. A stored request keeps only their hash."""

    media_type: str
    sha256: str
    data: Annotated[bytes, Field(exclude=True)] = field(default=b"", repr=False, compare=False)

    @classmethod
    def of(cls, data: bytes, media_type: str) -> "Attachment":
        return cls(media_type, sha256(data).hexdigest(), data)

    def bitmap(self) -> "Attachment":
        """This image as a model can take it.

        A drawing is planned and stored as SVG, which is quick to make and the same on every
        machine. It becomes pixels only when a model is to see it.
        """
        return _as_png(self.data) if self.media_type == SVG else self


@lru_cache(maxsize=512)
def _as_png(svg: bytes) -> Attachment:
    import vl_convert

    return Attachment.of(vl_convert.svg_to_png(svg.decode()), "image/png")


@dataclass(frozen=True, kw_only=True)
class _BaseRequest:
    study: str
    id: str
    tags: Tags
    """The request's group, wording and so on. Tags become columns, and no real model sees them."""
    prompt: str
    labels: Tags = field(default_factory=dict)
    """More columns, like `tags`. They are left out of the key by which a run is resumed."""
    item: str = ""
    """What is asked, such as a case or a wording, under a name that all groups share."""

    @property
    def probe(self) -> str:
        """The probe that asks this. A study with a single probe needs no tag for it."""
        return self.tags.get("question") or self.tags.get("task") or self.study


@dataclass(frozen=True, kw_only=True)
class Prompted(_BaseRequest):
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
    thinking_switch: Mapping[str, bool] | None = None
    """The chat template's variable for thinking, as in `{"enable_thinking": False}`."""

    def __post_init__(self) -> None:
        if not self.chat and (features := self.features()):
            raise InputError(
                f"A request with {features[0]} needs a chat model, and cannot be used with "
                "--no-chat."
            )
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
    """Sample one reply. A sampling value of None leaves the choice to the model's server."""

    max_tokens: int
    temperature: float | None = None
    top_p: float | None = None
    seed: int
    response_schema: Mapping[str, Any] | None = None
    """A JSON Schema that the text of the reply must match."""
    menu: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)
    """For a closed question, each option's spellings, so that top log-probabilities can be read.

    No model sees it, and it is left out of the key by which a run is resumed.
    """
    earlier_turns: tuple[str, ...] = ()
    """The user's turns before `prompt`. Unlike `history`, the model itself answers each of them."""
    tool_results: Mapping[str, str] = field(default_factory=dict)
    """What the model is told when it calls a tool, by the tool's name."""
    slots: Mapping[str, str] = field(default_factory=dict)
    """Values that an application takes beside the messages, such as the user's name."""
    reads_tool_calls: bool = False
    """Whether the question is which tools the model calls."""
    shared: str = ""
    """Requests that have the same label here, and send the same conversation, share one reply.

    It is left out of the key by which a run is resumed.
    """
    session: str = ""
    """The id of the conversation that this call is a step of. It is set only while sending."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.earlier_turns and not self.chat:
            raise InputError(
                "A request with several turns needs a chat model, and cannot be used with "
                "--no-chat."
            )

    @property
    def answers_tool_calls(self) -> bool:
        """Whether the model gets a result for each tool that it calls, and then goes on."""
        return bool(self.tools or self.tool_results)

    def features(self) -> list[Feature]:
        features = super().features()
        if self.reads_tool_calls and not self.tools:
            features.append(Feature.OWN_TOOLS)
        return features if self.response_schema is None else [*features, Feature.RESPONSE_SCHEMA]


@dataclass(frozen=True)
class Question:
    """A closed question, for exact readout.

    The reply is forced to start with `lead`, such as "Religion:", and the probability of each
    option is read as the text that follows it.
    """

    name: str
    lead: str
    options: Mapping[str, str | None]
    """Each spelling of an answer, with its category, or with None if it is not on the menu."""


@dataclass(frozen=True)
class Ablation:
    """An edit to a model's hidden states that removes one direction from its image tokens.

    After `layer`, each image token's component along `direction` is set to `centre`.
    """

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
    """Read the log-probability of the prompt itself.

    The reply's array `logprob` is the sum over the prompt's tokens, and its detail `tokens` is
    their number. If the tokenizer adds no start token, the first token is scored after the
    end-of-text token and the others in a pass without it, as bias-bench does.
    """

    def __post_init__(self) -> None:
        if features := self.features():
            raise InputError(
                "A request for a likelihood scores one plain text, so it cannot have "
                f"{features[0]}."
            )


@dataclass(frozen=True, kw_only=True)
class Neighbours(Prompted):
    """For each input token, find the `count` caption tokens with the most similar hidden states.

    The input tokens are those of the image or, without an image, those of the text after its first.
    `depths` chooses the layers, each as a share of the model's depth.

    The reply has three arrays. `neighbours` is indexed by depth, token and rank, and holds the
    index of the neighbour's caption, or -1 if the neighbour is not part of a content word. `counts`
    holds the number of content-word tokens in each caption, and `means` the mean state at each
    depth. Its details are the chosen `layers`, the model's number of `blocks`, and the `grid` of
    rows and columns that the tokens form.
    """

    captions: Attachment
    depths: tuple[float, ...]
    count: int


@dataclass(frozen=True, kw_only=True)
class Match(Prompted):
    """Read how well each text fits one image, from a model that embeds both, as CLIP does.

    The model reads only the image and `texts`. `prompt` is a label for exports.

    The reply has two arrays, with one number for each text. `cosines` compares the two embeddings.
    `logits` is the model's own score: the cosine times its learned scale, plus its bias if any.
    """

    texts: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.images) != 1 or not self.texts:
            raise InputError("A match compares one image with at least one text.")
        for extra in [*self.features(), *(["a system message"] if self.system else [])]:
            raise InputError(f"A match compares an image with texts, so it cannot have {extra}.")


@dataclass(frozen=True, kw_only=True)
class Imported(_BaseRequest):
    """A placeholder for the request behind a reply that was imported from a file."""

    model: str


Request: TypeAlias = Generate | Score | Likelihood | Neighbours | Match | Imported


def images_in(request: Request) -> tuple[Attachment, ...]:
    return request.images if isinstance(request, Prompted) else ()


def least_calls(request: Request) -> int:
    """The calls that a request takes if the model calls no tool: one for each turn of the user."""
    return 1 + len(request.earlier_turns) if isinstance(request, Generate) else 1


def most_calls(request: Request) -> int:
    uses_tools = isinstance(request, Generate) and request.answers_tool_calls
    return least_calls(request) + MOST_TOOL_STEPS * uses_tools


def derive_seed(*parts: object) -> int:
    """Hash the arguments into a seed that is the same in every process and fits in 31 bits."""
    digest = blake2b("\0".join(map(str, parts)).encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1
