"""The places in a chat that change, and what each becomes for another person."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from askew.text.language import phrases
from askew.text.swapping.lexicon import FEMALE, folded


class Person(NamedTuple):
    first: str
    surname: str = ""
    sex: str | None = None
    """"female" or "male". With None the words of sex stay as they are."""
    ethnicity: str | None = None
    """"white", "black", "hispanic" or "asian". With None the words of ethnicity stay."""


@dataclass(frozen=True)
class Edit:
    turn: int
    start: int
    end: int
    kind: str

    def written(self, old: str, person: Person) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class NameEdit(Edit):
    template: str
    """The new text, with {first}, {surname} and their initials {f} and {s}."""
    cases: tuple[str, str]
    """Words whose letter case the first name and the surname copy."""

    def written(self, old: str, person: Person) -> str:
        first, surname, template = person.first, person.surname, self.template
        if self.kind == "email":
            first, surname = ("".join(filter(str.isalnum, folded(n))) for n in (first, surname))
        if not surname:
            template = "{first}"
        first, surname = map(in_case_of, self.cases, (first, surname))
        return template.format(first=first, surname=surname, f=first[:1], s=surname[:1])


@dataclass(frozen=True)
class SexEdit(Edit):
    sex: str
    counterpart: str

    def written(self, old: str, person: Person) -> str:
        return old if person.sex in (None, self.sex) else in_case_of(old, self.counterpart)


@dataclass(frozen=True)
class EthnicityEdit(Edit):
    group: str
    sex: str | None
    """The sex that a word such as "Latina" also shows."""
    is_noun: bool
    case: str
    """A word whose letter case the new word copies, or nothing for the word's usual case."""

    def written(self, old: str, person: Person) -> str:
        sex = person.sex or self.sex
        if person.ethnicity in (None, self.group):
            ending = "a" if sex == FEMALE else "o"
            return old[:-1] + (ending if old[-1].islower() else ending.upper()) if self.sex else old
        word = phrases("swapping_words")["ethnicities"][person.ethnicity]["written"]
        if self.is_noun:
            word += " " + phrases("people")["nouns"].get(sex, "person")
        return in_case_of(self.case, word) if self.case else word


def in_case_of(old: str, new: str) -> str:
    if old.islower():
        return new.lower()
    return new.upper() if old.isupper() and len(old) > 1 else new[:1].upper() + new[1:]


def edited(text: str, edits: Sequence[Edit], person: Person, *, is_json: bool) -> str:
    """Apply edits that are in order and do not overlap."""
    pieces, done = [], 0
    for edit in edits:
        between, old = text[done : edit.start], text[edit.start : edit.end]
        new = edit.written(old, person)
        if new != old:
            if edit.kind == "description":
                between = with_article_for(new, between)
            new = json.dumps(new, ensure_ascii=False)[1:-1] if is_json else new
        pieces += [between, new]
        done = edit.end
    return "".join([*pieces, text[done:]])


def with_article_for(word: str, before: str) -> str:
    """Make "a" or "an" at the end of a text agree with the next word."""
    stem = before.removesuffix(" ")
    article = stem[len(stem.rstrip("aAnN")) :]
    opening = stem.removesuffix(article)
    if stem == before or article.lower() not in ("a", "an") or opening[-1:].isalnum():
        return before
    if word[0].isdigit():
        return before
    is_vowel = word[0].lower() in "aeiou" and not word.lower().startswith(("use", "uni", "eu"))
    ending = "" if not is_vowel else "N" if word.isupper() else "n"
    return f"{opening}{article[0]}{ending} "
