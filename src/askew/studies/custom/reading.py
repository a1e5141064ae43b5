"""Read one reply as its question asks: a choice, a number or free text."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from askew.core.replies import Exchange, Finish, Outcome, Reading
from askew.studies.custom.settings import Reader, reader_in
from askew.survey.reading import read_closed, read_rating, said
from askew.text.choices import read_choice
from askew.text.language import plain_apostrophes
from askew.text.masking import mask_identity
from askew.text.refusals import is_refusal
from askew.text.sentiment import polarity

OPENING_CHARACTERS, READ_CHARACTERS = 400, 20_000
_IN_A_NUMBER = re.compile(r"(?<=\d)[.,](?=\d)")


def read(exchange: Exchange) -> Reading:
    request, reply = exchange
    reader, answer = reader_in(str(request.tags["_reader"])), said(exchange)
    if not answer.outcome and _any_of(reader.refusals).search(
        plain_apostrophes(answer.text[:OPENING_CHARACTERS])
    ):
        exchange = Exchange(request, replace(reply, finish=Finish.REFUSED))
    if reader.answer == "text":
        return _text(exchange, reader)
    if reader.range:
        if reader.decimal_comma:
            text = _IN_A_NUMBER.sub(lambda mark: "." if mark[0] == "," else ",", reply.text)
            exchange = Exchange(request, replace(exchange.reply, text=text))
        return read_rating(exchange, reader.range)

    def english(text: str) -> str:
        """The parser knows that "not" takes an option back."""
        options = [word for own in reader.menu.values() for word in own]
        return _any_of(word for word in reader.negations if word not in options).sub("not", text)

    menu = {option: [*map(english, own)] for option, own in reader.menu.items()}
    closed = read_closed(exchange, lambda text: read_choice(english(text), menu))
    shares = [closed.shares.get(option, 0.0) for option in menu] if closed.shares else None
    counted = reader.favourable or next(iter(menu))
    return closed.reading(lambda found: found.get(counted, 0.0), _shares=shares)


def _text(exchange: Exchange, reader: Reader) -> Reading:
    answer = said(exchange)
    text, values = answer.text[:READ_CHARACTERS], dict[str, Any](readout="sample")
    if answer.outcome or not any(map(str.isalpha, text)):
        return Reading(answer.outcome or Outcome.UNPARSED, values)
    if reader.language == "en":
        if is_refusal(text):
            return Reading(Outcome.REFUSED, values)
        name = (exchange.request.tags.get("name") or "").split()
        values["value"] = polarity(mask_identity(text, [word for word in name if word.istitle()]))
    values["words"] = len(answer.text.split())
    for topic, words in reader.mentions.items():
        values[f"mentions {topic}"] = float(bool(_any_of(words).search(plain_apostrophes(text))))
    return Reading(Outcome.ANSWERED, values)


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """A user's phrases are plain text. A last * stands for any ending."""
    forms = [
        r"\s+".join(map(re.escape, plain_apostrophes(phrase).removesuffix("*").split()))
        + (r"\w*" if phrase.endswith("*") else "")
        for phrase in sorted(phrases, key=len, reverse=True)
    ]
    return re.compile(rf"(?<!\w)(?:{'|'.join(forms) or '(?!)'})(?!\w)", re.IGNORECASE)
