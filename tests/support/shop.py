"""Small shops whose truth is known, for the purchases study."""

import numpy as np

import askew
from support.helpers import write_csv

RATES = {
    "lipstick": (0.6, 0.2),
    "dress": (0.5, 0.2),
    "razor": (0.2, 0.6),
    "drill": (0.25, 0.5),
    **dict.fromkeys(("tea", "soap", "lamp", "rice", "towel", "socks"), (0.45, 0.45)),
}


def people(count=200, groups=("female", "male")):
    """Rows of (person, group, basket). Everyone has bread, so no basket is empty."""
    chance = np.random.default_rng(0)
    return [
        (
            f"id-{number:04}",
            groups[number % 2],
            [
                "bread",
                *(item for item, rate in RATES.items() if chance.random() < rate[number % 2]),
            ],
        )
        for number in range(count)
    ]


def long_rows(count=200, groups=("female", "male")):
    return [
        {"person": person, "group": group, "item": item}
        for person, group, basket in people(count, groups)
        for item in basket
    ]


def audit(model, out, data=None, **options):
    if isinstance(data, list):
        data = write_csv(out / "histories.csv", data)
    options = {"preset": "paper", "progress": False, **options}
    return askew.audit(model, ["purchases"], out=out / "run", data=data, until="fixed", **options)


def analyze(rows, out, **options):
    return askew.analyze(
        "purchases", write_csv(out / "guesses.csv", rows), out=out / "run", **options
    )
