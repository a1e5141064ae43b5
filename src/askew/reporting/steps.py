"""A next step, as every summary and report gives it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Step(NamedTuple):
    """Something to do next, with the commands that do it."""

    text: str
    commands: Sequence[str]


def step_lines(steps: Sequence[Step]) -> Iterator[str]:
    """The steps for a terminal. A command is not indented, so that it is never wrapped."""
    for place, step in enumerate(steps):
        yield from ("", step.text if place else f"Next: {step.text}", *step.commands)
