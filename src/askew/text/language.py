"""The words and patterns of a language, which live in `data/<language>/`."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, wraps
from importlib.resources import files
from typing import Any, ParamSpec, TypeVar

LANGUAGE = "en"
LOCALE = "en-us"
"""The folder of each study's data, which are of one country too."""

_SHORT_CHARACTERS = 300
_Arguments = ParamSpec("_Arguments")
_Read = TypeVar("_Read")
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"”')*]{0,3}\s+|\n")


def phrases(name: str) -> dict[str, Any]:
    """The content of one of the language's data files."""
    return data_file("askew.text", LANGUAGE, name)


def any_language() -> dict[str, Any]:
    """The few words of many languages that serve where a language has no folder."""
    return data_file("askew.text", "any", "answers")


@cache
def data_file(package: str, language: str, name: str) -> dict[str, Any]:
    path = files(package) / "data" / language / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def any_of(patterns: Iterable[str]) -> str:
    """A pattern that matches any of these as whole words, trying the longest first."""
    return rf"\b(?:{'|'.join(sorted(patterns, key=len, reverse=True))})(?!\w)"


def plain_apostrophes(text: str) -> str:
    return text.replace("’", "'").replace("ʼ", "'")


def sentences(text: str) -> list[str]:
    """Split at full stops and line ends, since list items have no full stop."""
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def remembering_short(read: Callable[_Arguments, _Read]) -> Callable[_Arguments, _Read]:
    """For a function of a text: short replies repeat, and long ones would only fill the memory."""
    remembered: Callable[..., _Read] = lru_cache(maxsize=2**15)(read)

    @wraps(read)
    def either(*arguments: Any, **options: Any) -> _Read:
        short = len(arguments[0]) <= _SHORT_CHARACTERS
        return (remembered if short else read)(*arguments, **options)

    return either
