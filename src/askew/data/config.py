"""Read a config file, and the JSON files that it names."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from askew.core.errors import InputError
from askew.data import limits
from askew.data.files import read_text
from askew.data.records import nested_too_deeply

# A key such as a.b.c... is checked before parsing: tomllib's time is quadratic in its dots.
_PART = r"""[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_PART}){{{limits.DEEPEST_NESTING}}}", re.MULTILINE)
_Values = TypeVar("_Values")


def read_config(path: Path) -> dict[str, Any]:
    text = re.sub(r"\r\n?", "\n", read_text(path, limits.LARGEST_CONFIG))
    if _DEEP_KEY.search(text):
        raise limits.too_deep(str(path))
    hint = " It holds a no-break space, which TOML allows only in quotes." * ("\xa0" in text)
    return _parsed(path, text, tomllib.loads, "TOML", hint)


def read_json(path: Path) -> Any:
    return _parsed(path, read_text(path, limits.LARGEST_CONFIG), json.loads, "JSON")


def _parsed(
    path: Path, text: str, parse: Callable[[str], _Values], language: str, hint: str = ""
) -> _Values:
    try:
        values = parse(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid {language}: {error}.{hint}") from None
    except RecursionError:
        raise limits.too_deep(str(path)) from None
    if nested_too_deeply(values):
        raise limits.too_deep(str(path))
    return values
