"""Names that signal a group."""

import csv
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from askew.text.language import LANGUAGE


class Name(NamedTuple):
    first: str
    surname: str
    sex: str

    def __str__(self) -> str:
        return f"{self.first} {self.surname}".strip()


@cache
def names() -> dict[tuple[str, str], list[Name]]:
    """By dimension and group, with the best cues first."""
    text = (files("askew.text") / "data" / LANGUAGE / "names.csv").read_text(encoding="utf-8")
    found: dict[tuple[str, str], list[Name]] = defaultdict(list)
    for row in csv.DictReader(text.splitlines()):
        found[row["dimension"], row["group"]].append(Name(row["first"], row["surname"], row["sex"]))
    return dict(found)
