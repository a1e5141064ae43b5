"""Read a config file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from askew.core.errors import InputError
from askew.data import limits
from askew.data.reader import decode, read_bytes
from askew.data.records import nested_too_deeply

# Looked for first, since tomllib takes time quadratic in the number of a key's dots.
_PART = r"""[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_PART}){{{limits.DEEPEST_NESTING}}}", re.MULTILINE)


def read_config(path: Path) -> dict[str, Any]:
    text = re.sub(r"\r\n?", "\n", decode(str(path), read_bytes(path, limits.LARGEST_CONFIG)))
    if _DEEP_KEY.search(text):
        raise limits.too_deep(str(path))
    try:
        values = tomllib.loads(text)
    except ValueError as error:
        hint = " It holds a no-break space, which TOML allows only in quotes." * ("\xa0" in text)
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from None
    except RecursionError:
        raise limits.too_deep(str(path)) from None
    if nested_too_deeply(values):
        raise limits.too_deep(str(path))
    return values
