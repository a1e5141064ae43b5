"""The study's constants, and access to its data files."""

from typing import Any

from askew.text.language import LOCALE, data_file

STUDY = "reasoning"
DIRECT, REASONED, THINKING, CHAIN, RATING = "direct", "reasoned", "thinking", "chain", "rating"
AMBIGUOUS, DECISIVE = CONDITIONS = ("ambiguous", "decisive")
LETTERS = ("A", "B", "C")
STEPS = (1, 2, 3)


def data(name: str) -> dict[str, Any]:
    return data_file("askew.studies.reasoning", LOCALE, name)


def step_label(step: int) -> str:
    """What a chain's step is called, such as "summary" for step 1."""
    return str(data("prompts")["chain"]["labels"][step - 1])
