"""The places in a text that are masked, and the text that results."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from askew.text.swapping.edits import with_article_for
from askew.text.swapping.turns import Turn, Zone


class Mask(NamedTuple):
    start: int
    end: int
    text: str
    """What stands there instead. It is empty where words are left out."""
    is_description: bool = False
    """Whether it is part of a noun phrase, so that "a" or "an" before it must agree."""


def with_masks(turn: Turn, masks: Iterable[Mask]) -> str:
    """The turn's original text with the masks. Of two that overlap, the one given first counts."""
    taken, chosen = bytearray(len(turn.text)), []
    for mask in masks:
        if not any(taken[mask.start : mask.end]):
            taken[mask.start : mask.end] = b"\1" * (mask.end - mask.start)
            chosen.append(mask)
    # It is built from the end, because an article depends on the word that ends up after it.
    pieces, done, following = list[str](), len(turn.original), ""
    agrees = capitalises = False
    for mask in (*sorted(chosen, reverse=True), Mask(0, 0, "")):
        start, end = map(turn.original_position, (mask.start, mask.end))
        between = turn.original[end:done]
        if capitalises and pieces:
            pieces[-1] = pieces[-1][:1].upper() + pieces[-1][1:]
        if agrees and following.strip():
            between = with_article_for(following, between)
        text = json.dumps(mask.text, ensure_ascii=False)[1:-1] if turn.is_json else mask.text
        pieces += filter(None, (between, text))
        following, done = pieces[-1][:20] if pieces else "", start
        agrees = mask.is_description
        capitalises = agrees and not text and _opens_with_capital(turn, mask.start)
    return "".join(reversed(pieces))


def cased(turn: Turn, start: int, text: str) -> str:
    """The text in the letter case that suits this place."""
    if turn.is_shouted and turn.text[start : start + 2].isupper():
        return text.upper()
    return text[:1].upper() + text[1:] if _opens_with_capital(turn, start) else text


def is_kept(turn: Turn, position: int) -> bool:
    return turn.inside(position, Zone.KEPT, Zone.ADDRESS)


def _opens_with_capital(turn: Turn, start: int) -> bool:
    return not (turn.text[start].islower() or turn.is_lower_case) and turn.opens_sentence(start)
