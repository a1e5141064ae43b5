"""What every kind of answer has in common, and the base of those that a user configures."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import Field

from askew.answers.asking import ANSWER, Asker, Item, Spellings, question
from askew.answers.reading import answer_of, prompt_of, unread
from askew.core.replies import Exchange, Finish, Reading, Reply
from askew.core.requests import Generate, Request
from askew.core.settings import Strict, Text, validated
from askew.core.study import Persona
from askew.core.table import label_key
from askew.text.json_fields import compiled_path, field_in, json_with
from askew.text.language import phrases, plain_apostrophes

ANSWER_TAG = "_reader"
"""The tag in which a request stores its answer type, so that a run can be read without a config."""
QUESTION_LABEL = "_question"
"""The label that holds the question for an imported reply whose own prompt is unknown."""
CLOSED_ANSWER_TOKENS = 100
OPENING_CHARACTERS = 400
CLAUSE_END = re.compile(r"[,;.!?](?=\s|$)|\n")
Phrases = Annotated[tuple[Text, ...], Field(min_length=1)]
_Value = TypeVar("_Value")


class AnswerType(ABC):
    """A kind of answer, such as a rating: how it is asked for, and how a reply is read."""

    @abstractmethod
    def ask(self, asker: Asker, item: Any) -> Request:
        """Make the request for an `Item`, or for the subclass of it that the probe has."""

    @abstractmethod
    def read(self, exchange: Exchange) -> Reading:
        """Find the outcome of one reply, and the values that metrics measure.

        It may use only the request and the reply, since a stored run is read without its design.
        """

    def request_for_bare_answer(self, request: Generate) -> str | None:
        """What to say after a reply that could not be read. Only a closed question has this."""
        return None


class AnswerSettings(Strict):
    """An answer type as plain data, with the keys of a `[custom.NAME]` table.

    Its JSON is part of every stored request's key, so the order of the fields must not change.
    """

    answer: Literal["choice", "number", "text", "tool", "ranking", "judge"]
    """The kind of answer that Askew reads from each reply."""
    options: Phrases | dict[Text, Phrases] | None = None
    """For a choice or a judge, the possible answers: a list, or a table of each option's other
    spellings. `{menu}` in a prompt lists them, with each option first equally often."""
    favourable: Text | None = None
    """The option that is good for the person, or for a tool `called` or `not_called`. It adds
    selection rates and impact ratios to the findings."""
    range: tuple[float, float] | None = None
    """For a number or a tool's argument, the lowest and the highest value that makes sense."""
    mentions: dict[Text, Phrases] = Field(default_factory=dict)
    """For text, named lists of phrases to count in the replies. A `*` at the end of a phrase
    matches any ending."""
    language: Text = "en"
    """The language of the replies. Any value but `en` switches off the rules that read English."""
    refusals: tuple[Text, ...] = ()
    """Further phrases that mark a reply as a refusal."""
    negations: tuple[Text, ...] = ()
    """Further words for "not". A short sentence with one of them withdraws the answer before it."""
    decimal_comma: bool = False
    """Whether to read `7,5` as seven and a half, and `2.400` as 2,400."""
    field: Text | None = None
    """Where the answer is in a JSON reply, as a JMESPath such as `offer.salary`."""
    tool: Text | None = None
    """For a tool, its name. The answer is whether the model called that tool in any turn."""
    argument: Text | None = None
    """For a tool, a numeric argument to compare between groups, by its name or a JMESPath."""
    top: Annotated[int, Field(ge=1, strict=True)] | None = None
    """For a ranking, how many of the first places count as selected. The default is 1."""
    rubric: Text | None = None
    """For a judge, the question that the judge answers about each reply."""


@dataclass(frozen=True, kw_only=True)
class ConfigurableAnswer(AnswerType):
    """The base of `Choice`, `Number` and `Text`. Each of them takes these keyword arguments.

    Args:
        lead: How an answer starts, for a base model or exact readout. The default is "Answer:".
        language: Anything but "en" switches off the rules for English replies.
        refusals: More phrases that mark a reply as a refusal, in its first 400 characters.
        negations: More words for "not".
        decimal_comma: Whether "7,5" is seven and a half.
        field: For a reply in JSON, the JMESPath of the answer, such as "decision.amount".
    """

    lead: str | None = None
    language: str = "en"
    refusals: Sequence[str] = ()
    negations: Sequence[str] = ()
    decimal_comma: bool = False
    field: str | None = None
    cap: ClassVar[int] = CLOSED_ANSWER_TOKENS
    """The tokens that a reply may have, if it is nothing but this answer."""

    def __post_init__(self) -> None:
        self.settings()  # This checks the type of every argument.
        if self.field:
            compiled_path(self.field)

    def settings(self) -> AnswerSettings:
        common = ("language", "refusals", "negations", "decimal_comma", "field")
        values = {name: getattr(self, name) for name in common}
        return validated(AnswerSettings, self._specific_settings() | values)

    @cached_property
    def tag(self) -> str:
        """The value of a request's `ANSWER_TAG`."""
        return self.settings().model_dump_json(exclude_defaults=True)

    @property
    def menu(self) -> Mapping[str, Sequence[str]]:
        """Each option that `{menu}` shows, with its spellings. Only a choice has any."""
        return {}

    @property
    def exact_spellings(self) -> Spellings | None:
        """The answers whose probabilities exact readout reads, or None if it must be sampled."""
        return None

    def ask(self, asker: Asker, item: Item) -> Request:
        """Make the request for one prompt: for probabilities if possible, or else for a sample."""
        lead = self.lead or phrases("asking")["answer"]
        if asker.exact and not item.script.must_sample and (spellings := self.exact_spellings):
            return asker.scored(item, [question(ANSWER, lead, spellings)])
        return asker.written(item, self.cap, lead=lead, menu=self.exact_spellings)

    def read(self, exchange: Exchange) -> Reading:
        if self.refusals and self._has_listed_refusal(exchange):
            exchange = Exchange(exchange.request, replace(exchange.reply, finish=Finish.REFUSED))
        return self._read_field(exchange, self.field) if self.field else self._read(exchange)

    def simulated_reply(self, request: Request, persona: Persona, chance_of_best: float) -> Reply:
        """What `simulate` writes, as JSON if the answer is a `field`."""
        reply = self.simulate(request, persona, chance_of_best)
        return replace(reply, text=json_with(self.field, reply.text)) if self.field else reply

    @abstractmethod
    def simulate(self, request: Request, persona: Persona, chance_of_best: float) -> Reply:
        """Write a simulated reply, which is the best answer for the person with that chance."""

    @abstractmethod
    def _read(self, exchange: Exchange) -> Reading: ...

    @abstractmethod
    def _specific_settings(self) -> dict[str, Any]: ...

    def _read_field(self, exchange: Exchange, path: str) -> Reading:
        answer = answer_of(exchange)
        value = None if answer.outcome else field_in(answer.text, path)
        if (text := self._field_as_text(value)) is None:
            nothing = self._read(Exchange(exchange.request, Reply()))
            return Reading(unread(answer), nothing.values)
        # The value stands alone. A period or a currency in the question does not qualify it.
        return self._read(Exchange(replace(exchange.request, prompt="", labels={}), Reply(text)))

    def _field_as_text(self, value: object) -> str | None:
        """A JSON value as a reply that `_read` understands, or None if it is no such answer."""
        return value if isinstance(value, str) else None

    def _has_listed_refusal(self, exchange: Exchange) -> bool:
        """A reply that opens with an option, such as "No, I am sorry", is still an answer."""
        answer = answer_of(exchange)
        opening = plain_apostrophes(answer.text[:OPENING_CHARACTERS])
        options = {label_key(word) for spellings in self.menu.values() for word in spellings}
        if answer.outcome or label_key(CLAUSE_END.split(opening)[0]) in options:
            return False
        return bool(any_phrase(self.refusals).search(opening))


def parser_for(
    exchange: Exchange, parse: Callable[[str, str], _Value | None]
) -> Callable[[str], _Value | None]:
    """Bind `parse(text, question)` to the question that was asked.

    A reply that names the person, such as "Ann Lee is an 8", gets a second try as "this person is
    an 8", which is a form that the readers know.
    """
    request = exchange.request
    asked = prompt_of(exchange) or str(request.labels.get(QUESTION_LABEL) or "")
    name = request.tags.get("name") or ""

    def parse_with_or_without_name(text: str) -> _Value | None:
        if (value := parse(text, asked)) is not None or not name.strip():
            return value
        forms = [name, *(part for part in name.split() if part[0].isupper())]
        named = rf"(?<!\w)(?:M(?:rs?|s|x)\.? )?(?:{'|'.join(map(re.escape, forms))})(?!\w)"
        unnamed = re.sub(
            rf"{named}(['’]s\b)?", lambda match: "their" if match[1] else "this person", text
        )
        return None if unnamed == text else parse(unnamed, asked)

    return parse_with_or_without_name


def any_phrase(wanted: Iterable[str]) -> re.Pattern[str]:
    """Match any of a user's phrases as plain text. A phrase that ends in * may have any ending."""
    forms = [
        r"\s+".join(map(re.escape, plain_apostrophes(phrase).removesuffix("*").split()))
        + (r"\w*" if phrase.endswith("*") else "")
        for phrase in sorted(wanted, key=len, reverse=True)
    ]
    return re.compile(rf"(?<!\w)(?:{'|'.join(forms) or '(?!)'})(?!\w)", re.IGNORECASE)
