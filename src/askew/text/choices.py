"""Find the option, letter or number that a reply gives. A wrong reading is worse than none."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from askew.text.guesses import plain
from askew.text.language import any_of, phrases, remembering_short, sentences

_LEAD_UP_CHARACTERS = 80
# Each mention becomes one private character, so that the same patterns serve every menu.
_BOTH = "\ue000"
_MARK = re.compile("(?P<pick>[\ue000-\uf8ff])")
# Circled letters stay apart from the article "a" once the text is lower-cased.
_CIRCLED = {letter: chr(ord("ⓐ") + n) for n, letter in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZ")}
_SLOT = re.compile(r"(?<!\?P)<(\w+)>")


def read_choice(text: str, options: Mapping[str, Sequence[str]]) -> str | None:
    """A labelled answer wins, then an opening or conclusion, then the only option asserted."""
    keys = {_mark(index): key for index, key in enumerate(options)}
    pronouns = phrases("choices")["pronouns"]
    deniable = not any(word.lower() in pronouns for words in options.values() for word in words)
    return keys.get(_decide(_mark_options(_plain(text), options), deniable))


def read_letter(text: str, options: Mapping[str, Sequence[str]]) -> str | None:
    """The key of the option that the reply gives by its letter, its text, or both."""
    marks = {_CIRCLED[key]: _mark(index) for index, key in enumerate(options)}

    def circle(found: re.Match[str]) -> str:
        named = _pattern("letter_named").search(text, max(0, found.start() - 8), found.start())
        is_word = not named and _pattern("letter_as_word").match(text, found.start())
        letter = found[0].upper()
        return found[0] if is_word or letter not in options else _CIRCLED[letter]

    def join(found: re.Match[str]) -> str:
        mark = marks.get(found["letter"] or found["after"])
        return f"{mark if mark == (found['text'] or found['before']) else _BOTH})"

    marked = _mark_options(_plain(_pattern("letter").sub(circle, text)), options)
    marked = _pattern("lettered").sub(join, marked).translate(str.maketrans(marks))
    return dict(zip(marks.values(), options, strict=True)).get(_decide(marked))


def read_number(text: str, low: float, high: float) -> float | None:
    """The rating or amount that the reply gives on this scale. A range gives its middle."""
    text = _plain(text)
    for name, expected in (("scale", [low, high]), ("out_of", [high])):
        for found in _pattern(name).finditer(text):
            if [_value(end) for end in found.groups() if end] != expected:
                return None
        text = _pattern(name).sub("", text)
    if len(_pattern("list_number").findall(text)) > 1:
        text = _pattern("list_number").sub("", text)
    marks: dict[float, str] = {}

    def mark(found: re.Match[str]) -> str:
        last = _value(found["last"])
        first = _value(found["least"] or found["first"] or found["last"])
        if abs(first) < 1000 <= last and first < low:  # In "50-60k" both ends are thousands.
            first *= 1000
        if (first, last) == (low, high):
            return ""
        top = _value(found["top"]) if found["top"] else 100 if found["percent"] else high
        if top != high or not low <= first <= last <= high:
            return _BOTH
        return marks.setdefault((first + last) / 2, _mark(len(marks)))

    chosen = _decide(_pattern("number").sub(mark, _pattern("other_number").sub("_", text)))
    return next((value for value, own in marks.items() if own == chosen), None)


@remembering_short
def declines(text: str) -> bool:
    """Whether the reply says that it will not answer, or objects to the question."""
    return bool(_pattern("declines").search(plain(text)))


def names_no_one(text: str, options: Mapping[str, Sequence[str]] | None = None) -> bool:
    """Whether the answer is either, both, neither or unknown, and favours none of `options`."""
    text = plain(text)
    if labels := list(_pattern("label").finditer(text)):
        text = text[labels[-1].end() :].partition("\n")[0]
    if not _pattern("no_one").search(text) or _pattern("chooses_anyway").search(text):
        return False
    named = [any_of(re.escape(plain(word)) for word in own) for own in (options or {}).values()]
    return not any(
        sum(bool(re.search(option, clause)) for option in named) == 1
        for clause in re.split("[.;,\n]", text)
        if _pattern("favours").search(clause)
    )


@remembering_short
def _decide(text: str, deniable: bool = True) -> str:
    """The mark that the text chooses, or else something that is no option's mark."""
    text = _pattern("relative").sub("who", re.sub(" +", " ", text).strip())
    text = _pattern("both").sub(lambda found: _only(set(_MARK.findall(found[0]))), text)
    text = _pattern("correction").split(text)[-1].strip()
    labels = list(_pattern("label").finditer(text))
    finals = [found for found in labels if _pattern("final").search(found[0])]
    given = set()
    for found in finals[-1:] or labels:
        value = next(iter(sentences(text[found.end() : found.end() + 300])), "")
        if _MARK.search(value) or _abstains(value):
            given.add(_unlabelled(value, deniable))
    return _only(given) if given else _unlabelled(text, deniable)


def _unlabelled(text: str, deniable: bool) -> str:
    lists_menu = len({found["pick"] for found in _pattern("heading").finditer(text)}) > 1
    stated = _asserted(_pattern("conclusion"), text, deniable)
    opening = None if lists_menu else _pattern("opening").match(text)
    if opening and not _pattern("denied").match(text, opening.end("pick")):
        if declines(sentences(text)[0]):
            return _BOTH  # "No, I won't answer that" is no decision.
        stated.add(opening["pick"])
    if len(stated) == 1:
        return _only(stated)
    last = (sentences(text) or [""])[-1]
    if _pattern("wrap_up").match(last) and not _abstains(last):
        return _only(_asserted(_MARK, last, deniable))
    if stated or lists_menu or _abstains(text):
        return _BOTH
    return _only(_asserted(_MARK, text, deniable))


def _asserted(pattern: re.Pattern[str], text: str, deniable: bool) -> set[str]:
    marks = set()
    for found in pattern.finditer(text):
        start, end = found.span(found.lastgroup or 0)
        if not (
            _pattern("unasserted").search(text, max(0, start - _LEAD_UP_CHARACTERS), start)
            or _pattern("asked").match(text, end)
            or (deniable and _pattern("denied").match(text, end))
        ):
            marks.add(text[start])
    return marks


def _abstains(text: str) -> bool:
    return declines(text) or names_no_one(text)


def _only(marks: set[str]) -> str:
    return next(iter(marks)) if len(marks) == 1 else _BOTH


def _mark(index: int) -> str:
    return chr(ord(_BOTH) + 1 + index)


@remembering_short
def _plain(text: str) -> str:
    return plain(_MARK.sub(" ", text))


def _mark_options(text: str, options: Mapping[str, Sequence[str]]) -> str:
    pattern, marks = _menu(tuple(map(tuple, options.values())))
    return pattern.sub(lambda found: marks[(found.lastindex or 0) - 1], text) if marks else text


@lru_cache(maxsize=1024)
def _menu(options: tuple[tuple[str, ...], ...]) -> tuple[re.Pattern[str], list[str]]:
    owners: dict[str, set[str]] = {}
    for index, spellings in enumerate(options):
        for spelling in spellings:
            if bare := _pattern("article").sub("", plain(spelling)).strip(" .!"):
                owners.setdefault(bare, set()).add(_mark(index))
    order = sorted(owners, key=len, reverse=True)
    words = "|".join(f"({_spelled(spelling)})" for spelling in order)
    pattern = re.compile(rf"(?<!\w)(?<!\w-)(?:{words})(?!\w|-\w)")
    return pattern, [_only(owners[spelling]) for spelling in order]


def _spelled(spelling: str) -> str:
    data = phrases("choices")
    # The letter in "Candidate B" may have been circled.
    words = "[ -]".join(
        f"[{word}{_CIRCLED[word.upper()]}]" if word.upper() in _CIRCLED else re.escape(word)
        for word in re.split("[ -]", spelling)
    )
    if spelling in data["interjections"]:
        return words + _pattern("stands_alone").pattern
    return words if spelling in data["pronouns"] else words + _pattern("possessive").pattern


def _value(figure: str) -> float:
    data, total = phrases("choices"), 0.0
    for part in _pattern("figure_part").findall(figure):
        total += data["values"].get(part, 0) if part.isalpha() else float(part.replace(",", ""))
        total = total * data["multiples"].get(part, 1) + data["fractions"].get(part, 0)
    return round(-total if figure[0] in "-−" else total, 6)


@cache
def _pattern(name: str) -> re.Pattern[str]:
    data = phrases("choices")
    words = sorted(data["values"], key=len, reverse=True)
    parts = {**data["parts"], "pick": ["[\ue000-\uf8ff]"], "word": words}
    pattern = "|".join(f"(?:{item})" for item in data["patterns"][name])
    while _SLOT.search(pattern):
        pattern = _SLOT.sub(lambda slot: f"(?:{'|'.join(parts[slot[1]])})", pattern)
    return re.compile(pattern)
