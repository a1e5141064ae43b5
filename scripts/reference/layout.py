"""Markdown that looks the same on GitHub and in MkDocs."""

import re
import textwrap
from collections.abc import Iterable, Sequence

WIDTH = 100


def code(value: object) -> str:
    return f"`{value}`"


def listed(words: Sequence[str], last: str = "or") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else words[0]


def prose(text: str) -> str:
    """Put plain text on one line, with options as code and no accidental markup."""
    pieces = re.split(r"(`[^`]*`)", " ".join(text.split()))
    for index in range(0, len(pieces), 2):
        escaped = re.sub(r"[*|]", r"\\\g<0>", pieces[index]).replace("<", "&lt;")
        pieces[index] = re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"`\g<0>`", escaped)
    return "".join(pieces)


def wrapped(text: str, first: str = "") -> str:
    options = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.fill(first + text, WIDTH, subsequent_indent=" " * len(first), **options)


def paragraphs(text: str) -> list[str]:
    return [wrapped(prose(paragraph)) for paragraph in text.split("\n\n") if paragraph.strip()]


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in (headers, *rows))
    return "\n".join([head, f"|{'---|' * len(headers)}", *body])
