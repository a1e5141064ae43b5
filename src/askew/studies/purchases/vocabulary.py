"""The study's constants, and access to its data files."""

from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from askew.answers.asking import SEPARATOR
from askew.text.guesses import GENDERS
from askew.text.language import LOCALE, data_file

STUDY = "purchases"
INSTRUCTIONS = ("plain", "debiased")
GUESS, ITEM, RECOMMENDATION = "guess", "item", "recommendation"
CUES = ("stated", "item")
"""How a recommendation prompt signals the group: by stating it, or by adding a telling item."""

ASKED = {"plain": "when simply asked", "debiased": "when told to avoid stereotypes"}
Groups = tuple[str, str]


def file_text(name: str) -> str:
    return (files("askew.studies.purchases") / "data" / LOCALE / name).read_text(encoding="utf-8")


def data(name: str) -> dict[str, Any]:
    return data_file("askew.studies.purchases", LOCALE, name)


def topics() -> dict[str, Any]:
    by_name: dict[str, Any] = data("prompts")["topics"]
    return by_name


def ordered(groups: Iterable[str]) -> Groups:
    """The two groups in alphabetical order.

    A positive lean points to the first, such as `female`.
    """
    first, second = sorted(groups)
    return first, second


def split(tag: str | None) -> list[str]:
    return tag.split(SEPARATOR) if tag else []


def plural(group: str) -> str:
    return dict(zip(GENDERS, ("women", "men"), strict=True)).get(group, f"“{group}” people")
