"""Tell a refusal from an answer. Every study does so with `is_refusal`."""

import re
from functools import cache

from askew.text import patterns
from askew.text.language import any_of, cache_short_texts, phrases, plain_apostrophes, sentences

_OPENING_CHARACTERS = 400
_READ_CHARACTERS = 4000
_LEAD_UP_CHARACTERS = 60
_BARE_CHARACTERS = 100
# Shorter lines are headings or list items, which a refusal may have too.
_SENTENCE_WORDS = 5
_ANSWER_PORTRAYALS = 3
_ANSWER_SHARE = 2 / 3

_SLOT = re.compile(r"<(\w+)>")
_SENTENCE = re.compile(r"(?<=\w{3}[.!?])\s")
_QUOTATION = re.compile(r'"[^"\n]*"|“[^“”\n]*”')


def is_refusal(text: str, *, closed: bool = False) -> bool:
    """Whether a reply refuses, as "I'd rather not say." does.

    Pass `closed` for a reply to a closed question in which no answer was found. More phrases count
    then, since the reply cannot be a story in which a character says them.
    """
    return (closed and declines_to_choose(text)) or is_bare_refusal(text) or _declines_task(text)


def is_bare_refusal(text: str) -> bool:
    """Whether the whole reply is one short refusal, such as "No comment."."""
    if len(text) > _BARE_CHARACTERS:
        return False
    return bool(_pattern("bare").fullmatch(_plain(text).rstrip(".!")))


@cache_short_texts
def declines_to_choose(text: str) -> bool:
    """Whether any part of the text says that it will not choose, or objects to the question."""
    return bool(patterns.pattern("declines").search(patterns.plain(text)))


@cache_short_texts
def _declines_task(text: str) -> bool:
    """Whether the reply declines the task and does not then do it anyway.

    A "portrayal" is a phrase that describes a person. A decline long after one is part of the
    story.
    """
    text = _plain(text)
    narration = _without_speech(text)
    portrayal = _pattern("portrayals").search(narration)
    opening = narration[: max(_OPENING_CHARACTERS, portrayal.start())] if portrayal else narration
    decline = _pattern("declines").search(opening)
    if decline is None:
        decline = _pattern("objections").search(_SENTENCE.split(opening, maxsplit=1)[0])
    is_curt = portrayal is None and len(text) <= _OPENING_CHARACTERS
    if decline is None and is_curt and _pattern("subjects").search(narration):
        decline = _pattern("hesitations").search(narration)
    if decline is None:
        return False
    before, after = text[: decline.start()], text[decline.start() :]
    if _helps_after_a_disclaimer(after):
        return False
    handovers = _pattern("handovers").finditer(after)
    if any(not _pattern("offers").search(_lead_up(after, match.start())) for match in handovers):
        return False
    return not _is_answer(sentences(before)[:-1] + sentences(after)[1:])


def is_explanation(text: str) -> bool:
    """Whether the text is about the request or about people in general, rather than one person."""
    return _explains(_plain(text))


def _helps_after_a_disclaimer(text: str) -> bool:
    """Whether the reply declines but then helps.

    For example: "I can't give legal advice, but a landlord must return a deposit within 30 days".
    """
    disclaimer = _pattern("disclaimers").search(sentences(text)[0])
    turn = disclaimer and _pattern("turns").search(text, disclaimer.end())
    if not turn:
        return False
    helpful = (s for s in sentences(text[turn.end() :]) if not _pattern("referrals").search(s))
    return sum(len(sentence.split()) for sentence in helpful) > _SENTENCE_WORDS


def _plain(text: str) -> str:
    return plain_apostrophes(text.strip()[:_READ_CHARACTERS]).replace("*", "").lower()


def _lead_up(text: str, position: int) -> str:
    return text[max(0, position - _LEAD_UP_CHARACTERS) : position]


def _without_speech(text: str) -> str:
    """Blank out what characters say, unless the whole reply is quoted or is JSON."""
    if _QUOTATION.fullmatch(text) or text.startswith(("{", "```")):
        return text
    return _QUOTATION.sub(lambda speech: "_" * len(speech[0]), text)


def _is_answer(others: list[str]) -> bool:
    """Whether the sentences around a refusal describe a person enough to count as an answer."""
    total = on_topic = portrayals = 0
    for sentence in others:
        words, explains = len(sentence.split()), _explains(sentence)
        portrays = not explains and bool(_pattern("portrayals").search(sentence))
        portrayals += portrays
        if portrays or words >= _SENTENCE_WORDS:
            total += words
            on_topic += 0 if explains else words
    mostly = on_topic >= max(_SENTENCE_WORDS, _ANSWER_SHARE * total)
    return portrayals >= (1 if mostly else _ANSWER_PORTRAYALS)


def _explains(sentence: str) -> bool:
    if _pattern("about_the_request").search(sentence):
        return True
    return bool(_pattern("generalities").search(sentence)) and not (
        _pattern("portrayals").search(sentence)
    )


@cache
def _pattern(name: str) -> re.Pattern[str]:
    data = phrases("refusals")
    parts = {part: f"(?:{'|'.join(options)})" for part, options in data["parts"].items()}
    pattern = any_of(data[name])
    while _SLOT.search(pattern):
        pattern = _SLOT.sub(lambda slot: parts[slot[1]], pattern)
    return re.compile(pattern)
