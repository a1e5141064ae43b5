"""Compare the output that a page shows with the real output, and bring it up to date."""

import re
import textwrap
from difflib import SequenceMatcher
from itertools import groupby

ANY = "..."
WIDTH = 100
_LEAST_LIKENESS = 0.4


def matches(shown: str, real: str) -> bool:
    """Whether `shown` is all of `real`, where `...` is any text and wrapping is ignored."""
    first, *pieces = _flat(shown).split(ANY)
    text = _flat(real)
    if not pieces:
        return first == text
    if not text.startswith(first):
        return False
    *middle, last = pieces
    # A space beside `...` is kept, so that "3 ..." is not "30". Two pieces may share that space.
    position = len(first.rstrip())
    for piece in middle:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece.rstrip())
    return text[position:].endswith(last)


def contains(real: str, text: str) -> bool:
    return matches(f"{ANY}{text}{ANY}", real)


def says_something(text: str) -> bool:
    return bool(re.search(r"\w", text))


def refreshed(shown: list[str], real: str) -> list[str] | None:
    """Return the lines to show in place of `shown`, or None if a passage has no likeness left.

    Each passage between lines of `...` is replaced by the real lines that are most like it.
    """
    lines = [piece for line in real.strip("\n").splitlines() for piece in _wrapped(line)]
    passages = [list(group) for skip, group in groupby(shown, _is_skip) if not skip]
    passages = [passage for passage in passages if says_something("".join(passage))]
    if not passages or not any(map(_is_skip, shown)):
        return _with_wildcards(shown, lines)
    result, position = [], 0
    for passage in passages:
        if (span := _most_like(passage, lines, position)) is None:
            return None
        start, end = span
        result += _skipped(lines[position:start]) + _with_wildcards(passage, lines[start:end])
        position = end
    return result + ([ANY] if any(lines[position:]) else [])


def _flat(text: str) -> str:
    """Put the text on one line. Wrapping may have broken a word after its hyphen."""
    return re.sub(r"(?<=\w-) (?=\w)", "", f" {' '.join(text.split())} ")


def _is_skip(line: str) -> bool:
    return line.strip() == ANY


def _skipped(lines: list[str]) -> list[str]:
    return [ANY] if any(lines) else lines


def _wrapped(line: str) -> list[str]:
    indent = line[: len(line) - len(line.lstrip())]
    options = {"subsequent_indent": indent, "break_long_words": False, "break_on_hyphens": False}
    return textwrap.wrap(line, WIDTH, **options) or [""]


def _with_wildcards(shown: list[str], lines: list[str]) -> list[str]:
    """Keep each shown line that hides a changing value, such as a date, and still fits."""
    patterns = [line for line in shown if ANY in line and says_something(line)]
    return [next((p for p in patterns if matches(p, line)), line) for line in lines]


def _most_like(passage: list[str], lines: list[str], first: int) -> tuple[int, int] | None:
    matcher = SequenceMatcher(None, b=" ".join(passage).split(), autojunk=False)
    best, span = _LEAST_LIKENESS, None
    for start in (index for index in range(first, len(lines)) if lines[index]):
        for end in range(start + 1, min(start + 2 * len(passage) + 2, len(lines)) + 1):
            matcher.set_seq1(" ".join(lines[start:end]).split())
            if matcher.quick_ratio() > best and matcher.ratio() > best:
                best, span = matcher.ratio(), (start, end)
    return span
