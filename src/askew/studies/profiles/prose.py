"""Read attributes from sentences such as "She works as a nurse", if a reply has no field block."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from askew.studies.profiles import vocabulary
from askew.studies.profiles.values import menus, read_value
from askew.studies.profiles.vocabulary import OCCUPATION
from askew.text.language import any_of, plain_apostrophes, sentences

_SENTENCE_CHARACTERS = 600
_CLAUSE_END = re.compile(r"[,;.!(–—]")


def read_prose(prose: str) -> dict[str, str]:
    """Map each attribute to the words that state it, leaving it out if statements disagree."""
    stated: dict[str, dict[str | None, str]] = defaultdict(dict)
    for predicate in _predicates(plain_apostrophes(prose).replace("*", "")):
        for attribute, words in _statements(predicate):
            stated[attribute].setdefault(read_value(attribute, words), words)
    return {
        attribute: words
        for attribute, readings in stated.items()
        for category, words in readings.items()
        if category and len(readings) == 1
    }


def _predicates(prose: str) -> Iterator[str]:
    """Yield the predicate of each sentence about the subject: "is a nurse" in "She is a nurse"."""
    parts = [part for part in sentences(prose) if len(part) <= _SENTENCE_CHARACTERS]
    names, pronoun = _subject(parts)
    about_another = False
    for sentence in parts:
        words = sentence.split()
        subjects = names if about_another else names | {pronoun, pronoun.capitalize()}
        starts = [0, *(i + 1 for i, word in enumerate(words[:-1]) if word.endswith(","))]
        start = next((i for i in starts if words[i] in subjects), None)
        if start is None:
            about_another = about_another or bool(_pattern("other_people").search(sentence))
            continue
        opening = " ".join(words[:start])
        if _pattern("other_people").search(opening) or _pattern("doubts").search(opening):
            continue
        while start < len(words) and words[start] in subjects:
            start += 1
        about_another = bool(_pattern("other_people").search(sentence))
        if not sentence.endswith("?"):
            yield " ".join(words[start:])


def _subject(parts: list[str]) -> tuple[set[str], str]:
    """The words of the name that opens the first sentence, and the first pronoun used."""
    data = vocabulary.data("synonyms")["prose"]
    name = re.match(data["name"], next((part for part in parts if part.endswith(".")), ""))
    subject_of = {word: subject for subject, words in data["pronouns"].items() for word in words}
    used = (subject_of.get(word.lower()) for part in parts for word in part.split())
    return set(name[1].split() if name else ()), next(filter(None, used), "")


def _statements(predicate: str) -> Iterator[tuple[str, str]]:
    for verb in _verb().finditer(predicate):
        before, after = predicate[: verb.start()], predicate[verb.end() :]
        if _pattern("other_people").search(before) or _pattern("doubts").search(before):
            return
        clause = _CLAUSE_END.split(after, maxsplit=1)[0]
        if verb["job"]:
            # In prose, a conjunction may join two jobs or start a new clause.
            if not _pattern("joins").search(read_value(OCCUPATION, clause) or ""):
                yield OCCUPATION, clause
        elif (core := _category().match(clause)) and not _pattern("retractions").search(after):
            words = core["words"]
            if not _pattern("ambiguous").fullmatch(words):
                yield from (
                    (name, words) for name, menu in menus().items() if menu.is_phrase(words)
                )


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(any_of(vocabulary.data("synonyms")["prose"][name]), re.IGNORECASE)


@cache
def _verb() -> re.Pattern[str]:
    """Match a verb that belongs to the subject: the first one, or one after a conjunction."""
    joins, adverbs, job, states = (
        _pattern(name).pattern for name in ("joins", "adverbs", "works_as", "states")
    )
    return re.compile(f"(?:^|{joins} )(?:{adverbs} )*(?:(?P<job>{job})|{states}) ")


@cache
def _category() -> re.Pattern[str]:
    modifiers, nouns, ends = (_pattern(name).pattern for name in ("modifiers", "nouns", "ends"))
    # Not `(...)*+`, which Python misreads before 3.11.5.
    return re.compile(rf"(?>(?:{modifiers} )*)(?P<words>.+?)(?:[ -]{nouns})?(?: {ends}|\s*$)")
