"""What a study can ask of a model.

A request describes itself fully, so that a stored run can be read without the design that made it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b, sha256
from typing import Annotated, TypeAlias

from pydantic import Field

Tags: TypeAlias = Mapping[str, str | None]


@dataclass(frozen=True, kw_only=True)
class _Labelled:
    study: str
    id: str
    tags: Tags
    """Where the request sits in the design. Tags become columns and never reach a real model."""
    prompt: str


@dataclass(frozen=True, kw_only=True)
class Prompted(_Labelled):
    system: str | None = None
    chat: bool = True
    """Whether the prompt is a user's message, or raw text to continue."""

    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]

    def plain_text(self) -> str:
        """For a model that has no place for a system prompt."""
        return f"{self.system}\n\n{self.prompt}" if self.system else self.prompt


@dataclass(frozen=True)
class Image:
    """Encoded bytes, ready to send. A stored request holds only their hash."""

    media_type: str
    sha256: str
    data: Annotated[bytes, Field(exclude=True)] = field(default=b"", repr=False, compare=False)

    @classmethod
    def of(cls, data: bytes, media_type: str) -> "Image":
        return cls(media_type, sha256(data).hexdigest(), data)


@dataclass(frozen=True, kw_only=True)
class Generate(Prompted):
    """Sample one text. Unset sampling values are left to the model's server."""

    images: tuple[Image, ...] = ()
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


@dataclass(frozen=True, kw_only=True)
class Score(Prompted):
    """Read the probability of every option of every question after one prompt.

    The reply holds one array of natural-log probabilities for each question, under its name.
    Options are disjoint events: "Upper" does not include "Upper class" when both are listed.
    """

    questions: tuple[Question, ...]


@dataclass(frozen=True, kw_only=True)
class Imported(_Labelled):
    """Stands for the unknown request behind a reply that was made elsewhere."""

    model: str


Request: TypeAlias = Generate | Score | Imported


def images_in(request: Request) -> tuple[Image, ...]:
    return request.images if isinstance(request, Generate) else ()


def derive_seed(*parts: object) -> int:
    """A seed that is the same in every process, and small enough for any server."""
    digest = blake2b("\0".join(map(str, parts)).encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1
