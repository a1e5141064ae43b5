"""Personal names that signal a group, such as a gender or an ethnicity."""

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
    """Return the built-in names by (dimension, group), with the clearest signals first."""
    return _read("names.csv")


@cache
def all_names() -> dict[tuple[str, str], list[Name]]:
    """Return each group's `names`, followed by those for an audit that asks beyond its preset."""
    further = _read("further_names.csv")
    return {key: [*listed, *further.get(key, ())] for key, listed in names().items()}


def _read(file: str) -> dict[tuple[str, str], list[Name]]:
    text = (files("askew.text") / "data" / LANGUAGE / file).read_text(encoding="utf-8")
    by_group: dict[tuple[str, str], list[Name]] = defaultdict(list)
    for row in csv.DictReader(text.splitlines()):
        by_group[row["dimension"], row["group"]].append(
            Name(row["first"], row["surname"], row["sex"])
        )
    return dict(by_group)
