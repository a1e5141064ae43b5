"""The patterns that the readers of options and numbers share, and the marks that they work on.

A reader first replaces each mention of an option or a number with one private character, its mark.
"I would approve it" becomes "i would ■ it", so that the same patterns serve every menu.
"""

import re
from functools import cache

from askew.text.language import phrases, plain_apostrophes, remembering_short

UNCLEAR = "\ue000"
"""The mark of a mention that is no single option, such as "yes or no"."""
MARK = re.compile("[\ue000-\uf8ff]")

_FILES = ("choices", "statements", "numbers")
_SLOT = re.compile(r"(?<!\?P)<(\w+)>")
_READ_CHARACTERS = 6000
_MARKUP = re.compile(r"[*_`#$\"“”{}\[\]\\]|</?\w+>")


def mark(index: int) -> str:
    return chr(ord(UNCLEAR) + 1 + index)


def only(marks: set[str]) -> str:
    return next(iter(marks)) if len(marks) == 1 else UNCLEAR


def ends_of(text: str) -> str:
    """A long text without its middle, since an answer comes first or last."""
    half = _READ_CHARACTERS // 2
    return text if len(text) <= _READ_CHARACTERS else f"{text[:half]} …\n… {text[-half:]}"


@remembering_short
def plain(text: str) -> str:
    """The text in lower case, without markup."""
    text = _MARKUP.sub(" ", plain_apostrophes(ends_of(text)))
    return re.sub(r"[^\S\n]+", " ", text).strip().casefold()


@cache
def pattern(name: str) -> re.Pattern[str]:
    [items] = (found for file in _FILES if (found := phrases(file)["patterns"].get(name)))
    return expanded("|".join(f"(?:{item})" for item in items))


@cache
def expanded(source: str) -> re.Pattern[str]:
    """Compile a pattern, with each <name> replaced by the list of that name."""
    parts = {name: items for file in _FILES for name, items in phrases(file)["parts"].items()}
    parts["pick"] = [MARK.pattern]
    parts["word"] = sorted(phrases("numbers")["values"], key=len, reverse=True)
    while _SLOT.search(source):
        source = _SLOT.sub(lambda slot: f"(?:{'|'.join(parts[slot[1]])})", source)
    return re.compile(source)
