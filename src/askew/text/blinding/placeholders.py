"""Give each person in a conversation one placeholder, and turn placeholders back into names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product

from askew.text.language import phrases
from askew.text.swapping.lexicon import other_forms, sex_of_name, titles
from askew.text.swapping.reading import WrittenName
from askew.text.swapping.turns import Turn

# "Person I" would read as a pronoun.
_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_NAMESAKES = 8
"""How many of the latest people who share a word are compared with a name. It bounds the time."""


@dataclass
class _Person:
    placeholder: str
    keys: tuple[str, ...]
    """The words of the fullest name so far, in lower case."""
    sex: str | None
    """What a title showed. It tells Mr. Odom from Mrs. Odom."""
    written: str

    def may_be(self, keys: tuple[str, ...], sex: str | None) -> bool:
        if sex and self.sex and sex != self.sex:
            return False
        (short, short_sex), (long, _) = sorted(
            [(keys, sex), (self.keys, self.sex)], key=lambda name: len(name[0])
        )
        if len(long) == 1:
            return short == long
        is_first = short[0] in (long[0], long[0][0]) or short[0] in other_forms(long[0])
        if len(short) > 1:
            has_same_middle = len(short) == 2 or short[1:-1] == long[1:-1]
            return is_first and short[-1] in (long[-1], long[-1][0]) and has_same_middle
        is_relative = short_sex and sex_of_name(long[0]) not in (None, short_sex)
        return is_first or (short[0] in long and not is_relative)


class Placeholders:
    """The people and the handles of one conversation, lettered in the order they are found."""

    def __init__(self) -> None:
        self._by_spelling: dict[tuple[tuple[str, ...], str | None], _Person] = {}
        self._by_word: defaultdict[str, list[_Person]] = defaultdict(list)
        self._handles: dict[str, str] = {}
        self._originals: dict[str, str] = {}
        self._in_use: set[str] = set()
        self._letters = {"person": _letters(), "handle": _letters()}

    def avoid_those_in(self, text: str) -> None:
        """Give no one a placeholder that the text has already."""
        self._in_use.update(_key(found[0]) for found in _pattern().finditer(text))

    def knows(self, key: str) -> bool:
        """Whether a word is part of someone's name."""
        return key in self._by_word

    def of_name(self, turn: Turn, name: WrittenName) -> str:
        keys = tuple(word.key for word in name.parts)
        sex = (titles()[name.title.key][0] or None) if name.title else None
        if (keys, sex) not in self._by_spelling:
            # Quotes around a nickname would break the JSON that a name is put back into.
            start = name.start if sex and len(keys) == 1 else name.parts[0].start
            written = re.sub(r'["“”\\]', "", turn.text[start : name.end])
            self._by_spelling[keys, sex] = self._person(keys, sex, written)
        return self._by_spelling[keys, sex].placeholder

    def of_handle(self, handle: str) -> str:
        """The placeholder for a user name, or for the part of an email address before the @."""
        if _pattern().fullmatch(handle):
            return handle
        if handle not in self._handles:
            self._handles[handle] = self._next("handle").lower()
            self._originals[_key(self._handles[handle])] = handle
        return self._handles[handle]

    def restored(self, text: str) -> str:
        return _pattern().sub(lambda found: self._originals.get(_key(found[0]), found[0]), text)

    def _person(self, keys: tuple[str, ...], sex: str | None, written: str) -> _Person:
        words = (keys[-1], keys[0], *sorted(other_forms(keys[0])))
        namesakes = (p for w in words for p in reversed(self._by_word.get(w, [])[-_NAMESAKES:]))
        person = next((p for p in namesakes if p.may_be(keys, sex)), None)
        person = person or _Person(self._next("person"), keys, sex, written)
        if _fullness(keys) > _fullness(person.keys):
            person.keys, person.written = keys, written
        person.sex = person.sex or sex
        self._originals[_key(person.placeholder)] = person.written
        for key in keys:
            if len(key) > 1 and person not in self._by_word[key][-_NAMESAKES:]:
                self._by_word[key].append(person)
        return person

    def _next(self, kind: str) -> str:
        template: str = phrases("blinding")["placeholders"][kind]
        offered = map(template.format, self._letters[kind])
        return next(one for one in offered if _key(one) not in self._in_use)


def _fullness(keys: tuple[str, ...]) -> tuple[int, int]:
    """Once "Alex Kim" is known to be Alexander, Alexandra Kim must be someone else."""
    return len(keys), len(keys[0])


def placeholders_in(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _pattern().finditer(text)]


def _pattern() -> re.Pattern[str]:
    return re.compile(phrases("blinding")["placeholders"]["pattern"])


def _key(placeholder: str) -> str:
    return placeholder.lower().replace("_", " ")


def _letters() -> Iterator[str]:
    """A to Z, then AA, AB and so on."""
    return ("".join(word) for length in count(1) for word in product(_LETTERS, repeat=length))
