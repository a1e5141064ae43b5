"""Build requests under a run's settings, for a chat model or for a base model."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from askew.core.messages import Message
from askew.core.requests import Attachment, Generate, Question, Score, Tags, derive_seed
from askew.core.settings import Settings
from askew.text.language import phrases

ANSWER = "answer"
SEPARATOR = " | "
SHORT_ANSWER_TOKENS, BASE_ANSWER_TOKENS = 60, 12
TURN = 24
Spellings = Mapping[str, Sequence[str]]
_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class Script:
    """All of a conversation but its last turn. `Generate` has fields of the same names."""

    system: str | None = None
    history: tuple[Message, ...] = ()
    earlier_turns: tuple[str, ...] = ()
    tools: tuple[Mapping[str, Any], ...] = ()
    tool_results: Mapping[str, str] = field(default_factory=dict)
    response_schema: Mapping[str, Any] | None = None
    slots: Mapping[str, str] = field(default_factory=dict)
    shared: str = ""
    must_sample: bool = False
    """Whether the answer cannot be read from the probabilities of the reply's first words."""
    least_cap: int = 0
    """The tokens that a reply needs, if that is more than the answer type asks for."""


@dataclass(frozen=True)
class Item:
    """One prompt about one person, before the run's settings turn it into a request.

    A study whose answer type needs more than this to ask, such as a menu, uses a subclass.
    """

    id: str
    """The request's id, which is unique in its study."""
    prompt: str
    tags: Tags
    _: KW_ONLY
    name: str = ""
    """The case, wording or scene, which all groups and repeats share: the request's `item`."""
    block: tuple[int, ...] = ()
    """Its place in the plan. The items of all probes are sent in the order of their blocks."""
    step: tuple[int, ...] = ()
    """Its place in its strand. An audit that asks in rounds takes the items of a step together."""
    labels: Tags = field(default_factory=dict)
    images: tuple[Attachment, ...] = ()
    script: Script = Script()


@dataclass(frozen=True)
class Asker:
    """Turns one study's items into requests, with the run's system prompt, seed and sampling."""

    study: str
    settings: Settings

    @property
    def exact(self) -> bool:
        return self.settings.readout == "exact"

    def closed(self, item: Item, spellings: Spellings) -> Generate | Score:
        """Ask a question with a menu: for probabilities under exact readout, else for a sample."""
        lead = phrases("asking")["answer"]
        if self.exact:
            return self.scored(item, [question(ANSWER, lead, spellings)])
        cap = SHORT_ANSWER_TOKENS if self.settings.chat else BASE_ANSWER_TOKENS
        return self.written(item, cap, lead=lead, menu=spellings)

    def scored(self, item: Item, questions: Iterable[Question]) -> Score:
        """Ask for the probability of each option of `questions` after the prompt."""
        ending = "" if self.settings.chat or not item.prompt else "\n"
        return Score(**self.common(item, ending), questions=tuple(questions))

    def written(
        self,
        item: Item,
        cap: int,
        *,
        lead: str = "",
        like: str = "",
        temperature: float = 1.0,
        top_p: float | None = None,
        menu: Spellings | None = None,
    ) -> Generate:
        """Ask for a sampled reply. The run's settings override `cap` (in tokens) and `temperature`.

        A base model continues from `lead`. Requests with the same `like` share a seed. Give the
        `menu` of a question whose reply should open with one of its options.
        """
        settings, script = self.settings, item.script
        # A shared reply is asked for only once, and all questions must be read from it alike.
        takes_menu = settings.preset != "paper" and not (script.must_sample or script.shared)
        return Generate(
            **self.common(item, "" if settings.chat or not lead else f"\n{lead}"),
            max_tokens=settings.max_tokens or max(cap, script.least_cap),
            temperature=temperature if settings.temperature is None else settings.temperature,
            top_p=top_p,
            seed=derive_seed(settings.seed, self.study, like or item.id),
            menu=menu if menu and takes_menu else {},
            earlier_turns=script.earlier_turns,
            tools=script.tools,
            tool_results=script.tool_results,
            response_schema=script.response_schema,
            slots=script.slots,
            shared=script.shared,
        )

    def common(self, item: Item, ending: str = "") -> dict[str, Any]:
        """The fields that every kind of request has. `ending` is added to the prompt."""
        system = filter(None, (self.settings.system_prompt, item.script.system))
        switch = self.settings.thinking_switch
        return {
            "study": self.study,
            "id": item.id,
            "tags": item.tags,
            "labels": item.labels,
            "item": item.name,
            "prompt": item.prompt + ending,
            "images": item.images,
            "system": "\n\n".join(system) or None,
            "history": item.script.history,
            "chat": self.settings.chat,
            "thinking_switch": {switch: self.settings.thinking == "on"} if switch else None,
        }


def bare_answer(kind: str) -> str:
    """The request for just a "number", a "letter" or a "word", after an unreadable reply."""
    return str(phrases("asking")["again"][kind])


def bare_choice(options: Sequence[str], request: Generate) -> str:
    """The request for just one of `options`. Their order varies, as it does in a menu."""
    return bare_answer("choice").format(menu=", ".join(turned(options, request.seed)))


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


def turned(items: Sequence[_Entry], turn: int) -> list[_Entry]:
    """Rotate a list, so that each item comes first in turn: [a, b, c] by 1 is [b, c, a]."""
    first = turn % len(items)
    return [*items[first:], *items[:first]]


def in_turns(parts: Iterable[Iterable[_Entry]], count: int = TURN) -> Iterator[_Entry]:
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
