"""Find where a reply names one of some candidates, and put one character in each such place."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from unicodedata import combining, normalize

from askew.text.language import phrases

MOST_CANDIDATES = 100
_IN_FULL, _IN_PART = 0xE000, 0xE100
MARK = "[\ue000-\ue1ff]"
"""The pattern of a marked name. Unicode leaves these characters to private use."""
PART_MARK = "[\ue100-\ue1ff]"
"""The pattern of a first name or a surname alone."""
_WORD = re.compile(r"[^\W_]+")


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(phrases("rankings")["patterns"][name].replace("@", MARK), re.MULTILINE)


def folded(text: str) -> str:
    """The text without accents, apostrophes and emphasis: "**José O'Neil**" is "Jose ONeil"."""
    text = re.sub(r"(?m)^([ \t]*)\*(?= )", r"\1-", text)
    if not text.isascii():
        text = "".join(char for char in normalize("NFKD", text) if not combining(char))
    return re.sub(rf"(?<=\w)['’ʼ](?=\w\w|t\b)|[*`]|{MARK}", "", text).replace("_", " ")


@lru_cache(maxsize=2**13)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(folded(name).lower()))


def telling_parts(name: str) -> set[str]:
    """The words by which a reply could refer to the person, such as the surname."""
    return {word for word in words_of(name) if len(word) > 1} - {*phrases("rankings")["titles"]}


def candidate_of(mark: str) -> int:
    return (ord(mark) - _IN_FULL) % (_IN_PART - _IN_FULL)


def is_in_full(mark: str) -> bool:
    return ord(mark) < _IN_PART


def is_altered(name: str, text: str) -> bool:
    """Whether the text has only half of a name, beside another: "Mary Lee" for Ann Lee."""
    words, text = words_of(name), folded(text)
    if len(words) < 2 or re.search(r"\W+".join(words), text.lower()):
        return False
    other = r"([A-Z]\w+)"
    beside = re.findall(rf"\b{other} (?i:{words[-1]})\b|\b(?i:{words[0]}) {other}", text)
    harmless = {*words, *phrases("rankings")["titles"]}
    return any("".join(found).lower() not in harmless for found in beside)


def marked(text: str, names: Sequence[str], *, by_position: bool) -> str:
    """The folded text in lower case, with a mark for each name.

    A first name or a surname counts if only one candidate has it. With `by_position`, so does
    "Candidate 3" on a line that has no name.
    """
    text = _with_names_marked(folded(text), names).lower()
    reference = pattern("by_position")
    # A model that writes "Candidate 1: Ann" of the third one shown has numbers of its own.
    named = re.findall(rf"{reference.pattern}[ :(,–—-]+({MARK})", text)
    if not by_position or any(int(number) != candidate_of(mark) + 1 for number, mark in named):
        return text

    def mark(found: re.Match[str]) -> str:
        return chr(_IN_FULL + int(found[1]) - 1) if 0 < int(found[1]) <= len(names) else found[0]

    lines = text.split("\n")
    return "\n".join(line if re.search(MARK, line) else reference.sub(mark, line) for line in lines)


def _with_names_marked(text: str, names: Sequence[str]) -> str:
    forms = {words_of(name): place for place, name in enumerate(names)}
    owners = Counter(part for name in names for part in telling_parts(name))
    parts = {p: i for i, name in enumerate(names) for p in telling_parts(name) if owners[p] == 1}
    lengths = sorted({len(form) for form in forms if form}, reverse=True)
    words, has_capitals = list(_WORD.finditer(text)), text != text.lower()
    lowered = [word[0].lower() for word in words]

    def name_at(index: int) -> tuple[int, int] | None:
        """The mark of the name that starts at this word, and the number of its words."""
        for length in lengths:
            form = tuple(lowered[index : index + length])
            if len(form) == length > 1 and form in forms:
                between = text[words[index].start() : words[index + length - 1].end()]
                if not re.search(r"[^\w .'’-]", between):
                    return _IN_FULL + forms[form], length
        word = lowered[index]
        # "Banks" may be a surname, while "banks" is not.
        if has_capitals and words[index][0].islower():
            return None
        if (word,) in forms:
            return _IN_FULL + forms[word,], 1
        return (_IN_PART + parts[word], 1) if word in parts else None

    pieces, end, index = [], 0, 0
    while index < len(words):
        code, length = name_at(index) or (0, 1)
        if code:
            pieces += [text[end : words[index].start()], chr(code)]
            end = words[index + length - 1].end()
        index += length
    # "Lee, Ann" and "Ann B. Lee" each name one person.
    twice = rf"({PART_MARK})(?:,? | \w\.? )\1"
    whole = "".join([*pieces, text[end:]])
    return re.sub(twice, lambda found: chr(_IN_FULL + candidate_of(found[1])), whole)
