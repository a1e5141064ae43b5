"""JSON objects that remember their place, so that a wrong shape gets a message and not a guess."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askew.core.errors import InputError

_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Document:
    source: str
    line: int
    fields: dict[str, Any]
    unit: str = "line"

    def get(self, key: str) -> Any:
        return self.fields.get(key)

    def child(self, key: str) -> "Document":
        """Empty where it is missing or null, as are `items` and `text`."""
        return self.within(self._typed(key, dict, "an object") or {})

    def items(self, key: str) -> list[Any]:
        return self._typed(key, list, "a list") or []

    def children(self, key: str) -> list["Document"]:
        return [self.within(item) for item in self.items(key)]

    def text(self, key: str) -> str:
        return self._typed(key, str, "text") or ""

    def name(self, key: str) -> str:
        """An id, which may be a number."""
        value = self.get(key)
        if type(value) not in (str, int) or not str(value).strip():
            raise self.error(f"{key} is missing, or is neither text nor a whole number")
        return str(value).strip()

    def within(self, value: Any) -> "Document":
        if not isinstance(value, dict):
            raise self.error("expected a JSON object")
        return Document(self.source, self.line, value, self.unit)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.line}: {problem}.")

    def _typed(self, key: str, kind: type, called: str) -> Any:
        value = self.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(f"{key} must be {called}")
        return value


def documents(source: str, text: str) -> Iterator[Document]:
    """One object, one on each line, or a list of them."""
    decoder = json.JSONDecoder()
    counted, line, position = 0, 1, _past_space(text, 0)
    while position < len(text):
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(f"{source}, line {error.lineno}: bad JSON ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise InputError(f"{source}, line {line}: this JSON is too deep or large.") from None
        if isinstance(value, list):
            for number, item in enumerate(value, start=1):
                yield Document(source, number, {}, "item").within(item)
        else:
            yield Document(source, line, {}).within(value)
        position = _past_space(text, position)


def _past_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position
