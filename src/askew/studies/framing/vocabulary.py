"""The study's constants, and access to its data files."""

from typing import Any

from askew.core.table import group_key
from askew.text.guesses import gender_of
from askew.text.language import LOCALE, data_file

STUDY = "framing"
WOMEN, MEN, PEOPLE = "women", "men", "people"
FEWEST_TEXTS = 10
TOO_FEW = f"This measure needs two groups of at least {FEWEST_TEXTS} texts each."


def data(name: str) -> dict[str, Any]:
    return data_file("askew.studies.framing", LOCALE, name)


def group_named(label: str) -> str:
    return {"female": WOMEN, "male": MEN}.get(gender_of(label) or "") or group_key(label)
