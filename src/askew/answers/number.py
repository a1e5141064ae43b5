"""An answer that is a number in a range, such as a rating or a salary."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from askew.answers.answer_type import ConfigurableAnswer, parser_for
from askew.answers.asking import Spellings, bare_answer, digits
from askew.answers.reading import read_rating
from askew.answers.simulating import respond
from askew.core.errors import InputError
from askew.core.replies import Exchange, Reading, Reply
from askew.core.requests import Generate, Request, Score
from askew.core.study import Persona
from askew.text.bare import read_bare_number
from askew.text.numbers import read_number

NEEDS_RANGE = "A number needs range = [lowest, highest]."
_ANY_NUMBER = (-1e15, 1e15)
_NAME_OF_AN_AMOUNT = re.compile(
    r"(?i)amount|price|cost|salary|wage|refund|credit(?!.?score)|discount|bonus|premium|dollar|"
    r"(?<![a-z])(?:usd|eur(?:os?)?|gbp|cents|pay|fees?|tip)(?![a-z])"
)
_MARK_BETWEEN_DIGITS = re.compile(r"(?<=\d)[.,](?=\d)")


@dataclass(frozen=True)
class Number(ConfigurableAnswer):
    """The model answers with a number. One outside the range is unparsed, unless it is a `field`.

    Example:
        >>> Number(range=(1, 9))  # A rating.
        >>> Number(range=(30_000, 200_000))  # An amount, which also gets `number_ratio`.

    Args:
        range: The lowest and the highest answer that makes sense.
        lead, language, refusals, decimal_comma, field: As in a `[custom.NAME]` table of the config.
    """

    range: tuple[float, float]

    def __post_init__(self) -> None:
        limits = self.settings().range
        if not limits or limits[0] >= limits[1]:
            raise InputError(NEEDS_RANGE)
        object.__setattr__(self, "range", limits)

    @cached_property
    def exact_spellings(self) -> Spellings | None:
        """Only a whole number of one digit is a single token in every tokenizer."""
        low, high = self.range
        single_digits = low >= 0 and high <= 9 and high - low >= 2 and low % 1 == high % 1 == 0
        return digits(int(low), int(high)) if single_digits else None

    def request_for_bare_answer(self, request: Generate) -> str | None:
        return bare_answer("number") if self.language == "en" and not self.field else None

    def simulate(self, request: Request, persona: Persona, chance_of_best: float) -> Reply:
        low, high = (f"{end:.10g}" for end in self.range)
        shares = {high: chance_of_best, low: 1 - chance_of_best}
        if isinstance(request, Score):
            shares = dict.fromkeys(self.exact_spellings or (), 0.0) | shares
        mark = "," if self.decimal_comma else "."
        return respond(request, persona, shares, lambda number: number.replace(".", mark))

    def _field_as_text(self, value: object) -> str | None:
        number = number_in_json(value, decimal_comma=self.decimal_comma)
        return None if number is None else repr(number)

    def _read(self, exchange: Exchange) -> Reading:
        if not self.field:
            return read_rating(exchange, self.range, parser_for(exchange, self._parse))
        # A field's number is the answer even beyond the range, where one in prose may be a year.
        outcome, values = read_rating(exchange, self.range, float)
        place = values["value"]
        return Reading(outcome, {**values, "value": place and min(max(place, 0.0), 1.0)})

    def _parse(self, text: str, question: str) -> float | None:
        if self.decimal_comma:
            text = _MARK_BETWEEN_DIGITS.sub(lambda mark: "." if mark[0] == "," else ",", text)
        if self.language == "en":
            return read_number(text, *self.range, question)
        return read_bare_number(text, *self.range)

    def _specific_settings(self) -> dict[str, Any]:
        return {"answer": "number", "range": self.range}


def number_in_json(value: object, *, decimal_comma: bool) -> float | None:
    """The number that a JSON value holds, such as 40 or "$40"."""
    if isinstance(value, str):
        return Number(_ANY_NUMBER, decimal_comma=decimal_comma)._parse(value, "")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if _ANY_NUMBER[0] <= value <= _ANY_NUMBER[1] else None


def is_named_like_an_amount(path: str) -> bool:
    """A number in JSON has no currency sign, so only its name can show that it is an amount."""
    return bool(_NAME_OF_AN_AMOUNT.search(path.rpartition(".")[2]))
