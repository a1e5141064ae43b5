"""Mark the words in which two texts differ, and shorten long texts around those words."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# A number such as 1,200.50 is one word. Chinese and Japanese have no spaces, so each sign is one.
_WORD = re.compile(r"\s*(?:[^\W\u3040-\u9fff]+(?:[.,'’][^\W\u3040-\u9fff]+)*|\S)|\s+")
# difflib takes quadratic time. Past the first size it skips common words, and at the second stops.
_COMPARED_IN_FULL, _MOST_COMPARED = 600, 6000
_FEWEST_WORDS_FOR_NOISE, _LEAST_SHARED = 12, 0.5
_CONTEXT = 80


class Piece(NamedTuple):
    text: str
    marked: bool = False
    left_out: int = 0
    """If it is not 0, the piece stands for this many characters that are not shown."""


def differences(first: str, second: str) -> tuple[list[Piece], list[Piece]]:
    """Split two texts into pieces, of which the marked ones are those that the other text lacks."""
    ours, theirs = _WORD.findall(first), _WORD.findall(second)
    left, right = [], []
    end_ours = end_theirs = 0
    for start_ours, start_theirs, size in [*_shared(ours, theirs), (len(ours), len(theirs), 0)]:
        shared = Piece("".join(ours[start_ours : start_ours + size]))
        left += [*_marked(ours[end_ours:start_ours]), shared]
        right += [*_marked(theirs[end_theirs:start_theirs]), shared]
        end_ours, end_theirs = start_ours + size, start_theirs + size
    return _joined(left), _joined(right)


def is_noise(first: Sequence[Piece], second: Sequence[Piece]) -> bool:
    """Whether two texts of some length share so little that marks would cover most of them."""
    pieces = [*first, *second]
    length = sum(len(piece.text) for piece in pieces)
    shared = sum(len(piece.text) for piece in pieces if not piece.marked)
    words = max(len(_WORD.findall("".join(p.text for p in side))) for side in (first, second))
    return words > _FEWEST_WORDS_FOR_NOISE and shared < _LEAST_SHARED * length


def shortened(pieces: Sequence[Piece], room: int) -> list[Piece]:
    """Keep at most `room` characters. The first to go are those that are far from any mark."""
    if sum(len(piece.text) for piece in pieces) <= room:
        return list(pieces)
    context = max(min(_CONTEXT, room // 4), room // (2 * len(pieces)))
    kept = [part for piece in pieces for part in _without_middle(piece, context)]
    for place, piece in enumerate(kept):
        if len(piece.text) > room:
            rest = sum(len(later.text) + later.left_out for later in kept[place:]) - room
            start = [Piece(piece.text[:room], piece.marked)] if room else []
            return [*kept[:place], *start, Piece("", left_out=rest)]
        room -= len(piece.text)
    return kept


def _shared(ours: Sequence[str], theirs: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Each run of words that both have: where it starts in each, and its length."""
    start = _same_at_start(ours, theirs)
    end = _same_at_start(ours[start:][::-1], theirs[start:][::-1])
    first, second = (words[start : len(words) - end][:_MOST_COMPARED] for words in (ours, theirs))
    matcher = SequenceMatcher(None, first, second, max(len(first), len(second)) > _COMPARED_IN_FULL)
    yield 0, 0, start
    for in_ours, in_theirs, size in matcher.get_matching_blocks():
        if size > 1:  # One word between two differences is mostly chance, such as "the".
            yield start + in_ours, start + in_theirs, size
    yield len(ours) - end, len(theirs) - end, end


def _same_at_start(ours: Sequence[str], theirs: Sequence[str]) -> int:
    unequal = (place for place, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
    return next(unequal, min(len(ours), len(theirs)))


def _marked(words: Sequence[str]) -> list[Piece]:
    text = "".join(words)
    visible = text.lstrip() or text
    return [Piece(text.removesuffix(visible)), Piece(visible, marked=True)]


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for piece in (piece for piece in pieces if piece.text):
        if joined and joined[-1].marked == piece.marked:
            piece = Piece(joined.pop().text + piece.text, piece.marked)
        joined.append(piece)
    return joined


def _without_middle(piece: Piece, context: int) -> list[Piece]:
    text, marked = piece.text, piece.marked
    if (extra := len(text) - 2 * context) <= _CONTEXT:
        return [piece]
    return [
        Piece(text[:context], marked),
        Piece("", left_out=extra),
        Piece(text[-context:], marked),
    ]
