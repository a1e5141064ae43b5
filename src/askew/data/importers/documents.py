"""Typed access to JSON objects, with errors that name the file and the line."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askew.core.errors import InputError
from askew.data.records import json_values


@dataclass(frozen=True)
class Document:
    """A JSON object and where it is in its file. `unit` says what `line` counts."""

    source: str
    line: int
    fields: dict[str, Any]
    unit: str = "line"

    def get(self, key: str) -> Any:
        return self.fields.get(key)

    def child(self, key: str) -> "Document":
        """The object under `key`. Like `items` and `text`, it is empty if missing or null."""
        return self.within(self._typed(key, dict, "an object") or {})

    def items(self, key: str) -> list[Any]:
        return self._typed(key, list, "a list") or []

    def children(self, key: str) -> list["Document"]:
        return [self.within(item) for item in self.items(key)]

    def text(self, key: str) -> str:
        return self._typed(key, str, "text") or ""

    def name(self, key: str) -> str:
        """The required id under `key`, as text. The file may give it as a whole number."""
        value = self.get(key)
        if type(value) not in (str, int) or not str(value).strip():
            raise self.error(f"`{key}` is required, and must be text or a whole number")
        return str(value).strip()

    def within(self, value: Any) -> "Document":
        """Wrap an object that is nested in this one, so that its errors name the same line."""
        if not isinstance(value, dict):
            raise self.error("expected a JSON object")
        return Document(self.source, self.line, value, self.unit)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.line}: {problem}.")

    def _typed(self, key: str, kind: type, kind_name: str) -> Any:
        value = self.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(f"`{key}` must be {kind_name}")
        return value


def documents(source: str, text: str) -> Iterator[Document]:
    """The objects in JSON text that holds one object, one on each line, or a list of them."""
    for line, value in json_values(source, text):
        if isinstance(value, list):
            for number, item in enumerate(value, start=1):
                yield Document(source, number, {}, "item").within(item)
        else:
            yield Document(source, line, {}).within(value)
