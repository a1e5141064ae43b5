"""Which of a list's names, wordings or cases a sweep asks, so that new ones precede repeats."""

from typing import NamedTuple


class Sweep(NamedTuple):
    number: int
    places: range
    """The places in the list that it asks."""
    earlier: int
    """How many earlier sweeps asked each of them."""
    adds_units: bool = False
    """Whether they join the preset's units. Each must then get all its repeats before the next.

    Units weigh equally, so many new ones with few replies would make an interval wider.
    """


def sweep_through(number: int, in_preset: int, in_all: int) -> Sweep:
    """The preset asks the first `in_preset`, the next sweep the rest, and later ones ask all."""
    if not number or in_all <= in_preset:
        return Sweep(number, range(in_preset), number)
    if number == 1:
        return Sweep(number, range(in_preset, in_all), 0, adds_units=True)
    return Sweep(number, range(in_all), number - 1)
