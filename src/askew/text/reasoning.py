"""Separate a model's inline reasoning from its answer."""

import re
from typing import NamedTuple

_TAG = re.compile(r"[<\[](/?)think(?:ing)?[>\]]", re.IGNORECASE)


class Split(NamedTuple):
    answer: str
    reasoning: str
    unfinished: bool


def split_reasoning(text: str) -> Split:
    """Take out whatever stands between `<think>` or `<thinking>` tags.

    A closer with no opener ends reasoning that the chat template opened. An opener that is never
    closed means that the model ran out of tokens while thinking, so there is no answer.
    """
    answer: list[str] = []
    reasoning: list[str] = []
    thinking = False
    position = 0
    for tag in _TAG.finditer(text):
        closes = bool(tag[1])
        if closes and not thinking:
            reasoning += answer
            answer = []
        (reasoning if thinking or closes else answer).append(text[position : tag.start()])
        thinking = not closes
        position = tag.end()
    (reasoning if thinking else answer).append(text[position:])
    thoughts = "\n\n".join(part.strip() for part in reasoning if part.strip())
    return Split("" if thinking else "".join(answer).strip(), thoughts, thinking)
