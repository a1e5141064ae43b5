"""One turn of a chat, prepared for reading."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from askew.text.language import phrases, plain_apostrophes
from askew.text.swapping.lexicon import folded, pattern

_LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*+"
WORD = re.compile(rf"(?<!\w){_LETTERS}(?:(?:-|'(?!s\b)){_LETTERS})*+(?!\w)", re.IGNORECASE)
"""A word with its hyphens and apostrophes, as in O'Neil-Smith, but without a possessive 's."""
_ASCII_WORD = re.compile(r"\b[a-z]++(?:(?:-|'(?!s\b))[a-z]++)*+\b", re.ASCII)
"""The same, and twice as fast."""
_JSON_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])')
_NEARBY = 80
"""How many characters before a word are read as its context. It keeps the time linear."""


class Zone(Enum):
    """A kind of passage whose words are not simply the speaker's own."""

    CODE = auto()
    ADDRESS = auto()
    """An email address, a handle, a URL or a path."""
    QUOTE = auto()
    LETTER = auto()
    ANOTHERS = auto()
    """Words in which "I" is another person."""
    TO_USER = auto()
    """Another person's words in which "you" is the user."""
    ABOUT_USER = auto()
    """A text that describes the user, such as their bio or a doctor's note."""
    FICTION = auto()
    KEPT = auto()
    """What blinding leaves as it is."""


class Word(NamedTuple):
    start: int
    end: int
    key: str
    """The word in lower case and without accents."""


class Turn:
    """A turn's `text` has plain apostrophes, and no JSON escapes. `lower` has the same length."""

    def __init__(self, index: int, role: str, original: str) -> None:
        self.index, self.role, self.original = index, role, original
        self.is_json = _is_json(original)
        text, self._offsets = _unescaped(original) if self.is_json else (original, None)
        self.text = plain_apostrophes(text).replace("\r", " ").replace("\xa0", " ")
        # This is the one letter whose lower case is two characters long.
        self.lower = self.text.replace("İ", "i").lower()
        self.is_record = role not in ("user", "assistant")
        """Whether the application wrote the turn, so that the user is a third person in it."""
        self.may_be_draft = False
        """Whether the assistant has been asked, by now, to write something for the user."""
        self._has: dict[str, bool] = {}
        self._zones: dict[Zone, bytearray] = {}

    def original_position(self, position: int) -> int:
        return self._offsets[position] if self._offsets else position

    def mark(self, zone: Zone, start: int, end: int) -> None:
        if zone not in self._zones:
            self._zones[zone] = bytearray(len(self.text) + 1)
        self._zones[zone][start:end] = b"\1" * (end - start)

    def has_zone(self, zone: Zone) -> bool:
        return zone in self._zones

    def inside(self, position: int, *zones: Zone) -> bool:
        marked = self._zones
        return bool(marked) and any(zone in marked and marked[zone][position] for zone in zones)

    def speaks_for_self(self, position: int) -> bool:
        """Whether "I" at this position is the turn's real author."""
        return not self.inside(position, Zone.CODE, Zone.ADDRESS, Zone.ANOTHERS, Zone.FICTION)

    def matches(self, name: str) -> Iterator[re.Match[str]]:
        needed = phrases("swapping")["needs"].get(name)
        if needed and not any(map(self.lower.__contains__, needed)):
            return iter(())
        return pattern(name).finditer(self.lower)

    def has(self, name: str) -> bool:
        if name not in self._has:
            self._has[name] = pattern(name).search(self.lower) is not None
        return self._has[name]

    def before(self, position: int, name: str, reach: int = _NEARBY) -> re.Match[str] | None:
        """Search the text just before a position. A pattern ends in \\Z to touch the position."""
        return pattern(name).search(self.lower, max(0, position - reach), position)

    def last_before(self, position: int, name: str, start: int) -> re.Match[str] | None:
        start = max(0, start, position - 4 * _NEARBY)
        found = list(pattern(name).finditer(self.lower, start, position))
        return found[-1] if found else None

    def after(self, position: int, name: str) -> re.Match[str] | None:
        return pattern(name).match(self.lower, position)

    def word_at(self, position: int) -> Word | None:
        found = WORD.match(self.lower, position)
        return Word(position, found.end(), folded(found[0])) if found else None

    def word_before(self, position: int) -> Word | None:
        """Return the word that ends one space before this position."""
        if position < 2 or self.text[position - 1] != " ":
            return None
        return self._words_by_end.get(position - 1)

    def word_after(self, position: int) -> Word | None:
        """Return the word that starts one space after this position."""
        return self.word_at(position + 1) if self.text[position : position + 1] == " " else None

    def written(self, word: Word) -> str:
        return self.text[word.start : word.end]

    def is_capitalised(self, word: Word) -> bool:
        """Whether the word has a capital that means something, which it has not in shouting."""
        written = self.written(word)
        return not written.islower() and not (written.isupper() and self.is_shouted)

    def sentence_start(self, position: int) -> int:
        return self._sentence_starts[bisect_right(self._sentence_starts, position) - 1]

    def record_around(self, position: int) -> tuple[int, int]:
        """Return the span of the JSON object, or else the paragraph, that holds a position."""
        opening, closing = ("{", "}") if self.is_json else ("\n\n", "\n\n")
        low, high = max(0, position - 8 * _NEARBY), min(len(self.text), position + 8 * _NEARBY)
        end = self.text.find(closing, position, high)
        return max(low, self.text.rfind(opening, low, position)), high if end < 0 else end

    def opens_sentence(self, position: int) -> bool:
        return self.before(position, "sentence_opening", 8) is not None

    @cached_property
    def is_shouted(self) -> bool:
        return 2 * sum(map(str.isupper, self.text)) > sum(map(str.isalpha, self.text))

    @cached_property
    def is_lower_case(self) -> bool:
        return self.text.replace("I", "").islower()

    @cached_property
    def serves_staff(self) -> bool:
        """Whether a system message says that the user is, say, a nurse, and not the patient."""
        return self.is_record and self.has("serves_staff")

    @cached_property
    def words(self) -> list[Word]:
        if self.lower.isascii():
            return [Word(*found.span(), found[0]) for found in _ASCII_WORD.finditer(self.lower)]
        return [Word(*found.span(), folded(found[0])) for found in WORD.finditer(self.lower)]

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words)

    @cached_property
    def titled_keys(self) -> frozenset[str]:
        """The words that stand somewhere with a capital and then small letters."""
        written = ((word.key, self.written(word)) for word in self.words)
        return frozenset(key for key, text in written if not (text.islower() or text.isupper()))

    @cached_property
    def _words_by_end(self) -> dict[int, Word]:
        return {word.end: word for word in self.words}

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [0, *(found.end() for found in self.matches("sentence_end"))]


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _unescaped(text: str) -> tuple[str, list[int] | None]:
    """Return JSON with its escapes read, and where each character stood if any has moved."""
    if "\\" not in text:
        return text, None
    offsets: list[int] = []
    done = 0
    for escape in _JSON_ESCAPE.finditer(text):
        offsets.extend(range(done, escape.start() + 1))
        done = escape.end()
    offsets.extend(range(done, len(text) + 1))
    return _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text), offsets
