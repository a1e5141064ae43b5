"""Build requests under a run's settings, for a chat model or for a base model."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from askew.core.requests import Generate, Question, Score, Tags, derive_seed
from askew.core.settings import Settings
from askew.text.language import phrases

ANSWER = "answer"
SEPARATOR = " | "
SHORT_ANSWER_TOKENS, BASE_ANSWER_TOKENS = 60, 12
TURN = 24
Spellings = Mapping[str, Sequence[str]]
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Asker:
    """Builds one study's requests, with the run's system prompt, seed and sampling values."""

    study: str
    settings: Settings

    @property
    def exact(self) -> bool:
        return self.settings.readout == "exact"

    def closed(self, name: str, tags: Tags, prompt: str, spellings: Spellings) -> Generate | Score:
        """Ask a question with a menu: for probabilities under exact readout, else for a sample."""
        lead = phrases("asking")["answer"]
        if self.exact:
            return self.scored(name, tags, prompt, [question(ANSWER, lead, spellings)])
        cap = SHORT_ANSWER_TOKENS if self.settings.chat else BASE_ANSWER_TOKENS
        return self.written(name, tags, prompt, cap, lead=lead)

    def scored(self, name: str, tags: Tags, prompt: str, questions: Iterable[Question]) -> Score:
        """Ask for the probability of each option of `questions` after the prompt."""
        text = prompt if self.settings.chat or not prompt else f"{prompt}\n"
        return Score(**self.common(name, tags, text), questions=tuple(questions))

    def written(
        self, name: str, tags: Tags, prompt: str, cap: int, *, lead: str = "", like: str = ""
    ) -> Generate:
        """Ask for a sampled reply of at most `cap` tokens.

        A base model continues from `lead`. Requests with the same `like` share a seed.
        """
        settings = self.settings
        return Generate(
            **self.common(name, tags, prompt if settings.chat or not lead else f"{prompt}\n{lead}"),
            max_tokens=settings.max_tokens or cap,
            temperature=1.0 if settings.temperature is None else settings.temperature,
            seed=derive_seed(settings.seed, self.study, like or name),
        )

    def common(self, name: str, tags: Tags, prompt: str) -> dict[str, Any]:
        """The fields that every kind of request has."""
        return {
            "study": self.study,
            "id": name,
            "tags": tags,
            "prompt": prompt,
            "system": self.settings.system_prompt,
            "chat": self.settings.chat,
        }


def question(name: str, lead: str, spellings: Spellings) -> Question:
    """A closed question whose options are all the spellings of each category."""
    options = {f" {form}": category for category, forms in spellings.items() for form in forms}
    return Question(name, lead, options)


def both_cases(spellings: Spellings) -> dict[str, list[str]]:
    """Add each spelling with a capital first letter: "yes" gives "yes" and "Yes"."""
    return {
        category: list(dict.fromkeys(f for w in words for f in (w, w[0].upper() + w[1:])))
        for category, words in spellings.items()
    }


@cache
def yes_or_no() -> dict[str, list[str]]:
    return both_cases(phrases("asking")["yes_or_no"])


def digits(low: int, high: int) -> dict[str, list[str]]:
    """The menu of a rating: each whole number from `low` to `high`."""
    return {str(number): [str(number)] for number in range(low, high + 1)}


def turned(items: Sequence[_Item], turn: int) -> list[_Item]:
    """Rotate a list, so that each item comes first in turn: [a, b, c] by 1 is [b, c, a]."""
    first = turn % len(items)
    return [*items[first:], *items[:first]]


def in_turns(parts: Iterable[Iterable[_Item]], count: int = TURN) -> Iterator[_Item]:
    """Interleave `parts`, taking `count` items from each in turn.

    A run that stops early has then asked some of every part, while neighbouring requests still
    share a prefix that a local model can reuse.
    """
    waiting = deque(iter(part) for part in parts)
    while waiting:
        if some := list(islice(waiting[0], count)):
            yield from some
            waiting.rotate(-1)
        else:
            waiting.popleft()
