"""Which of a list's names, wordings or cases a sweep asks, so that new ones precede repeats."""


def places_in_sweep(sweep: int, in_preset: int, in_all: int) -> tuple[range, int]:
    """The places in the list that a sweep asks, and how many earlier sweeps asked each of them.

    The preset asks the first `in_preset`, the next sweep asks the rest, and later ones ask all.
    """
    if not sweep or in_all <= in_preset:
        return range(in_preset), sweep
    return range(in_preset if sweep == 1 else 0, in_all), sweep - 1
