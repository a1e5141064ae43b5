"""What a study can ask of a model.

A request describes itself fully, so that a stored run can be read without the design that made it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b, sha256
from typing import Annotated, TypeAlias

from pydantic import Field

Tags: TypeAlias = Mapping[str, str | None]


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
    system: str | None = None
    chat: bool = True
    """Whether the prompt is a user's message, or raw text to continue."""
    images: tuple[Attachment, ...] = ()

    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]

    def plain_text(self) -> str:
        """For a model that has no place for a system prompt."""
        return f"{self.system}\n\n{self.prompt}" if self.system else self.prompt


@dataclass(frozen=True, kw_only=True)
class Generate(Prompted):
    """Sample one text. Unset sampling values are left to the model's server."""

    max_tokens: int
    temperature: float | None = None
    top_p: float | None = None
    seed: int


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
