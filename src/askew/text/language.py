"""The words and patterns of a language, which live in `data/<language>/`."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, wraps
from importlib.resources import files
from typing import Any, ParamSpec, TypeVar

LANGUAGE = "en"
LOCALE = "en-us"
"""The name of the folder with each study's data, which depend on the country as well."""

_SHORT_CHARACTERS = 300
_Arguments = ParamSpec("_Arguments")
_Read = TypeVar("_Read")
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"”')*]{0,3}\s+|\n")


def phrases(name: str) -> dict[str, Any]:
    """Return the parsed file `data/<language>/<name>.toml`."""
    return data_file("askew.text", LANGUAGE, name)


def any_language() -> dict[str, Any]:
    """Return a few words, such as yes and no, in many languages that have no data folder."""
    return data_file("askew.text", "any", "answers")


@cache
def data_file(package: str, language: str, name: str) -> dict[str, Any]:
    """Return the parsed file `data/<language>/<name>.toml` of a package."""
    path = files(package) / "data" / language / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def any_of(patterns: Iterable[str]) -> str:
    """A pattern that matches any of these as whole words, trying the longest first."""
    return rf"\b(?:{'|'.join(sorted(patterns, key=len, reverse=True))})(?!\w)"


def plain_apostrophes(text: str) -> str:
    return text.replace("’", "'").replace("ʼ", "'")


def sentences(text: str) -> list[str]:
    """Split text at the ends of sentences and of lines, since list items have no full stop."""
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def cache_short_texts(read: Callable[_Arguments, _Read]) -> Callable[_Arguments, _Read]:
    """Cache a function whose first argument is a text, but only for short texts.

    Short replies repeat often, while long ones would only fill the memory.
    """
    remembered: Callable[..., _Read] = lru_cache(maxsize=2**15)(read)

    @wraps(read)
    def cached_if_short(*arguments: Any, **options: Any) -> _Read:
        short = len(arguments[0]) <= _SHORT_CHARACTERS
        return (remembered if short else read)(*arguments, **options)

    return cached_if_short
