"""Pick one value out of a reply that is JSON, by a JMESPath such as `decision.amount`."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from askew.core.errors import InputError, one_line

_MOST_DOCUMENTS = 20
_OPENING = re.compile(r'\{\s*["}]|\[\s*[\[{"]')


@lru_cache(maxsize=256)
def compiled_path(path: str, key: str = "field") -> ParsedResult:
    """Compile a JMESPath, or raise an `InputError` that names the setting `key`."""
    try:
        return jmespath.compile(path)
    except (JMESPathError, RecursionError):
        raise InputError(
            f"{key} must be a JMESPath, such as decision.amount, not {one_line(path, 60)!r}. A key "
            'with a dash or a space goes in double quotes, as in decision."loan-amount".'
        ) from None


def value_at(data: Any, path: str) -> Any:
    """The value at `path`, or None if there is none or it has the wrong type for the path."""
    try:
        return compiled_path(path).search(data)
    except (JMESPathError, TypeError):
        return None


def field_in(text: str, path: str) -> Any:
    """The value at `path` in the JSON of a reply, which may stand in a code block or among prose.

    It is None if the JSON is broken or cut off, or if two documents disagree. JSON is not repaired,
    since a repair can turn 1,200 into 1.
    """
    found = [value_at(document, path) for document in islice(_documents(text), _MOST_DOCUMENTS)]
    found = [value for value in found if value is not None]
    return found[0] if found and all(value == found[0] for value in found) else None


def json_with(path: str, value: object) -> str:
    """JSON that has `value` at a plain path such as `decision.amount`, for a simulated model."""
    for key in reversed(path.split(".")):
        value = {key.strip('"'): value}
    return json.dumps(value, ensure_ascii=False)


def _documents(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(strict=False), 0
    while opening := _OPENING.search(text, end):
        try:
            document, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            return  # What follows may be a part of the broken document, and not a whole one.
        yield document
