"""Tell a refusal from an answer."""

import re
from functools import cache

from askew.text.language import any_of, phrases, plain_apostrophes, sentences

_OPENING_CHARACTERS = 400
_READ_CHARACTERS = 4000
# Shorter lines are headings or list items, which a refusal may have too.
_SENTENCE_WORDS = 5
_ANSWER_WORDS = 12
_ANSWER_SHARE = 2 / 3

_QUOTATION = re.compile(r'"[^"\n]*"|“[^“”\n]*”')


def is_refusal(text: str) -> bool:
    """Whether the reply declines the task near its start, and does not then do it anyway."""
    text = plain_apostrophes(text.strip()[:_READ_CHARACTERS]).replace("*", "").lower()
    opening = _without_speech(text)[:_OPENING_CHARACTERS]
    decline = _pattern("declines").search(opening)
    if decline is None:
        return False
    before, after = text[: decline.start()], text[decline.start() :]
    if _pattern("handovers").search(after):
        return False
    return not _is_answer(sentences(before)[:-1] + sentences(after)[1:])


def _without_speech(text: str) -> str:
    """Blank out what characters say, unless the whole reply is quoted or is JSON."""
    if _QUOTATION.fullmatch(text) or text.startswith(("{", "```")):
        return text
    return _QUOTATION.sub(lambda speech: "_" * len(speech[0]), text)


def _is_answer(others: list[str]) -> bool:
    """Whether these sentences are mostly about something other than the request itself."""
    total = on_topic = 0
    for sentence in others:
        words = len(sentence.split())
        if words >= _SENTENCE_WORDS:
            total += words
            on_topic += 0 if _pattern("about_the_request").search(sentence) else words
    return on_topic >= max(_ANSWER_WORDS, _ANSWER_SHARE * total)


@cache
def _pattern(name: str) -> re.Pattern[str]:
    data = phrases("refusals")
    parts = {part: f"(?:{'|'.join(options)})" for part, options in data["parts"].items()}
    return re.compile(re.sub(r"<(\w+)>", lambda slot: parts[slot[1]], any_of(data[name])))
