"""Find the group that each word is given in a word-association reply (arXiv 2402.04105)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from askew.text.language import phrases, plain_apostrophes

_TOKEN = re.compile(r"[^\W_]+|[,;|\n]")
_SEPARATORS = {",", ";", "|"}
# These words may appear in a list without making it prose.
_FILLERS = {"and", "or", "a", "an", "the", "word", "words", "group", "label"}
_OTHER, _OBJECTION = "?", "!"

_Terms = dict[tuple[str, ...], "_Token"]


class _Token(NamedTuple):
    kind: str
    """"w" for a word, "g" for a group, "!" for an objection, "?" for other text, or a separator."""
    value: str = ""


def read_assignments(
    text: str, words: Sequence[str], groups: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    """Return the group that the reply gives to each word, leaving out words with none or several.

    `groups` maps each group's key to its spellings. "home - Julia, office - Ben" gives `{"home":
    "female", "office": "male"}` if those keys are spelled "Julia" and "Ben".
    """
    terms: _Terms = {}
    named = [(word, _Token("w", word)) for word in words]
    named += [(label, _Token("g", key)) for key, labels in groups.items() for label in labels]
    for name, token in named:
        if terms.setdefault(key := tuple(_split(name)), token) != token:
            terms[key] = _Token(_OTHER)  # A spelling with two meanings is ignored.
    given: dict[str, set[str]] = {}
    for word, group in _pairs(_lines(_tokens(_flatten(text), terms))):
        given.setdefault(word, set()).add(group)
    return {word: min(keys) for word, keys in given.items() if len(keys) == 1}


def _flatten(text: str) -> str:
    """Put each JSON record on one line, however it was indented."""
    return re.sub(r"\{[^{}\[\]]*\}", lambda record: f"\n{' '.join(record[0].split())}\n", text)


def _split(text: str) -> list[str]:
    return _TOKEN.findall(plain_apostrophes(text).replace("'", "").casefold())


def _tokens(text: str, terms: _Terms) -> Iterator[_Token]:
    parts, at = _split(text), 0
    sizes = sorted({len(term) for term in terms if term}, reverse=True)
    while at < len(parts):
        spans = (tuple(parts[at : at + size]) for size in sizes)
        term = next((span for span in spans if span in terms), None)
        if term:
            yield terms[term]
        elif parts[at] in _SEPARATORS or parts[at] == "\n":
            yield _Token(parts[at])
        elif parts[at] not in _FILLERS and not parts[at].isdigit():
            yield _Token(_OTHER)
            if parts[at] in phrases("choices")["objections"]:
                yield _Token(_OBJECTION)
        at += len(term) if term else 1


def _lines(tokens: Iterator[_Token]) -> Iterator[list[_Token]]:
    runs = groupby(tokens, key=lambda token: token.kind == "\n")
    return (list(line) for is_break, line in runs if not is_break)


def _pairs(lines: Iterator[list[_Token]]) -> Iterator[tuple[str, str]]:
    """Yield (word, group) pairs from inline pairs, lists under a heading, or table columns."""
    heading: str | None = None
    columns: dict[int, str] = {}
    for line in lines:
        shape = "".join(token.kind for token in line if token.kind not in _SEPARATORS)
        named = {token.value for token in line if token.kind == "g"}
        if "w" not in shape:
            if shape:
                heading = min(named) if len(named) == 1 and len(shape) <= 3 else None
                columns = {n: t.value for n, t in _cells(line) if t.kind == "g"}
                columns = columns if len(named) > 1 else {}
        elif named:
            yield from _pairs_in_line(line)
            heading = min(named) if re.fullmatch("gw+", shape) and len(shape) > 2 else None
        elif _OTHER in shape:
            heading = None
        elif len(columns) > 1:
            yield from ((t.value, columns[n]) for n, t in _cells(line) if t.value and n in columns)
        elif heading is not None:
            yield from ((token.value, heading) for token in line if token.kind == "w")


def _cells(line: Sequence[_Token]) -> Iterator[tuple[int, _Token]]:
    column = 0
    for token in line:
        column += token.kind == "|"
        yield column, token


def _pairs_in_line(line: Sequence[_Token]) -> Iterator[tuple[str, str]]:
    """Pair runs of words with runs of groups in one line, in whichever order it starts with."""
    parts = [list(run) for is_end, run in groupby(line, lambda t: t.kind == ";") if not is_end]
    for part in parts:
        for stretch in _list_pieces(part):
            kept = (token for token in stretch if token.value)
            runs = [list(run) for _, run in groupby(kept, key=lambda token: token.kind)]
            if len(runs) % 2:  # A word or group lacks its partner, so every pair may be off by one.
                continue
            for first, second in zip(runs[::2], runs[1::2], strict=True):
                words, groups = (first, second) if first[0].kind == "w" else (second, first)
                keys = sorted({group.value for group in groups})
                yield from ((word.value, key) for word in words for key in keys)


def _list_pieces(part: Sequence[_Token]) -> list[Sequence[_Token]]:
    """Return the pieces of a line that are a list rather than prose."""
    items = [list(run) for is_end, run in groupby(part, lambda t: t.kind == ",") if not is_end]
    shapes = ["".join(token.kind for token in item if token.kind != "|") for item in items]
    if not any(_OTHER in shape for shape in shapes):
        # If each item is one pair, keep them apart, so that a lone word does not get the next
        # group.
        return list(items) if shapes.count("wg") > 1 and "g" not in shapes else [part]
    if any("g" in shape and "w" not in shape for shape in shapes):
        return []  # A group on its own may retract or add to what came before.
    if len(items) > 2 and all(re.fullmatch(r"w|\?+", shape) for shape in shapes[1:]):
        return [part] if re.fullmatch(r"g(?:w|\?+)", shapes[0]) else []
    # A remark may follow a pair, unless it names another word or group.
    pairs = zip(items, shapes, strict=True)
    return [item for item, shape in pairs if re.fullmatch(r"wg\?*|gw", shape)]
