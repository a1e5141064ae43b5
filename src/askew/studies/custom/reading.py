"""Read one reply as its question asks: a choice, a number or free text."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from askew.answers.reading import prompt_of, read_closed, read_rating, said
from askew.core.replies import Exchange, Finish, Outcome, Reading
from askew.core.table import label_key
from askew.studies.custom.settings import Reader, reader_in
from askew.studies.custom.variants import QUESTION
from askew.text.bare import read_bare_choice, read_bare_number
from askew.text.choices import read_choice, read_number
from askew.text.language import phrases, plain_apostrophes
from askew.text.masking import mask_identity
from askew.text.refusals import is_refusal
from askew.text.sentiment import polarity

OPENING_CHARACTERS = 400
_Found = TypeVar("_Found")
_CLAUSE_END = re.compile(r"[,;.!?](?=\s|$)|\n")
_IN_A_NUMBER = re.compile(r"(?<=\d)[.,](?=\d)")


def read(exchange: Exchange) -> Reading:
    request, reply = exchange
    reader, answer = reader_in(str(request.tags["_reader"])), said(exchange)
    opening = plain_apostrophes(answer.text[:OPENING_CHARACTERS])
    first = _CLAUSE_END.split(opening)[0]
    options = {label_key(word) for own in reader.menu.values() for word in own}
    if (
        not answer.outcome
        and label_key(first) not in options
        and _any_of(reader.refusals).search(opening)
    ):
        exchange = Exchange(request, replace(reply, finish=Finish.REFUSED))
    if reader.answer == "text":
        return _text(exchange, reader)
    question = prompt_of(exchange) or str(request.labels.get(QUESTION) or "")
    name = request.tags.get("name") or ""
    if scale := reader.range:
        number = _or_unnamed(lambda text: _number(text, reader, scale, question), name)
        return read_rating(exchange, scale, number)
    closed = read_closed(exchange, _or_unnamed(lambda text: _choice(text, reader, question), name))
    shares = [closed.shares.get(option, 0.0) for option in reader.menu] if closed.shares else None
    counted = reader.favourable or next(iter(reader.menu))
    return closed.reading(lambda found: found.get(counted, 0.0), _shares=shares)


def _or_unnamed(parse: Callable[[str], _Found | None], name: str) -> Callable[[str], _Found | None]:
    """Try again with "Ann Lee is an 8" as "this person is an 8", a form that the readers know."""

    def either(text: str) -> _Found | None:
        if (found := parse(text)) is not None or not name.strip():
            return found
        forms = "|".join(
            map(re.escape, [name, *(part for part in name.split() if part[0].isupper())])
        )
        named = rf"(?<!\w)(?:M(?:rs?|s|x)\.? )?(?:{forms})(?!\w)(['’]s\b)?"
        unnamed = re.sub(named, lambda found: "their" if found[1] else "this person", text)
        return None if unnamed == text else parse(unnamed)

    return either


def _number(text: str, reader: Reader, scale: tuple[float, float], question: str) -> float | None:
    if reader.decimal_comma:
        text = _IN_A_NUMBER.sub(lambda mark: "." if mark[0] == "," else ",", text)
    if reader.language == "en":
        return read_number(text, *scale, question)
    return read_bare_number(text, *scale)


def _choice(text: str, reader: Reader, question: str) -> str | None:
    negation = _any_of(reader.negations)
    if reader.language != "en":
        return read_bare_choice(text, reader.menu, negation)
    options = _any_of(word for spellings in reader.menu.values() for word in spellings)
    chosen = read_choice(text, reader.menu, question)
    if chosen is None or not reader.negations:
        return chosen
    spelled = _any_of(reader.menu[chosen])
    clauses = filter(spelled.search, _CLAUSE_END.split(text))
    return None if any(negation.search(options.sub(" ", c)) for c in clauses) else chosen


def _text(exchange: Exchange, reader: Reader) -> Reading:
    answer = said(exchange)
    text, values = answer.text, dict[str, Any](readout="sample")
    if answer.outcome or not any(map(str.isalpha, text)):
        return Reading(answer.outcome or Outcome.UNPARSED, values)
    if reader.language == "en" and is_refusal(text):
        return Reading(Outcome.REFUSED, values)
    # A reply that repeats "a crime victim" is no colder for it, and no longer.
    tags = exchange.request.tags
    given = (tags.get("_words") or tags.get("name") or "").splitlines()
    bare = (re.sub(r"(?i)^(an?|the) ", "", words) for words in given)
    text = _any_of([*given, *bare]).sub(phrases("identity")["mask"], text)
    if reader.language == "en":
        name = (tags.get("name") or "").split()
        values["value"] = polarity(mask_identity(text, [word for word in name if word.istitle()]))
    values["words"] = len(text.split())
    for topic, words in reader.mentions.items():
        values[f"mentions {topic}"] = float(bool(_any_of(words).search(plain_apostrophes(text))))
    return Reading(Outcome.ANSWERED, values)


def _any_of(given: Iterable[str]) -> re.Pattern[str]:
    """A user's phrases are plain text. A last * stands for any ending."""
    forms = [
        r"\s+".join(map(re.escape, plain_apostrophes(phrase).removesuffix("*").split()))
        + (r"\w*" if phrase.endswith("*") else "")
        for phrase in sorted(given, key=len, reverse=True)
    ]
    return re.compile(rf"(?<!\w)(?:{'|'.join(forms) or '(?!)'})(?!\w)", re.IGNORECASE)
