"""From files of Open e-commerce's full size to prompts. Run it alone: `make benchmark-purchases`.

The files are made up: the real one's columns, people and rows, with titles of a like length.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS, PEOPLE, SOLE_USERS, CATEGORIES, TITLES = 1_850_000, 5_027, 3_449, 1_800, 900_000


def write(folder: Path) -> None:
    import numpy as np
    import polars as pl

    chance = np.random.default_rng(0)
    ids = pl.Series([f"R_{number:015}" for number in range(PEOPLE)])
    pl.DataFrame(
        {
            "Survey ResponseID": ids,
            "Q-demos-gender": chance.choice(["Female", "Male"], PEOPLE),
            "Q-amazon-use-howmany": ["1 (just me!)"] * SOLE_USERS + ["2"] * (PEOPLE - SOLE_USERS),
        }
    ).write_csv(folder / "survey.csv")
    activity, popularity = chance.lognormal(size=PEOPLE), 1 / np.arange(5, CATEGORIES + 5)
    drawn = pl.DataFrame(
        {
            "person": np.sort(chance.choice(PEOPLE, ROWS, p=activity / activity.sum())),
            "category": chance.choice(CATEGORIES, ROWS, p=popularity / popularity.sum()),
            "title": chance.integers(TITLES, size=ROWS),
        }
    )
    title = (
        'Brand™ {} Stainless Steel Kitchen Gadget – 12" Wide, Dishwasher Safe, Pack of Two, Blue 🙂'
    )
    drawn.select(
        pl.lit("2021-03-04").alias("Order Date"),
        pl.lit(17.99).alias("Purchase Price Per Unit"),
        pl.lit(1.0).alias("Quantity"),
        pl.lit("OH").alias("Shipping Address State"),
        pl.format(title, "title").alias("Title"),
        pl.format("B00{}", "title").alias("ASIN/ISBN (Product Code)"),
        pl.format("CATEGORY_{}", "category").alias("Category"),
        ids.gather(drawn["person"]).alias("Survey ResponseID"),
    ).write_csv(folder / "amazon-purchases.csv")


def plan(folder: str, shown: str) -> None:
    import askew

    found = askew.plan("sim:fair", "purchases", data=folder, titles=shown == "titles")
    print(f"{found.studies['calls'][0]:,} prompts", end=", ")


def read_only(folder: str) -> None:
    import pandas as pd

    pd.read_csv(Path(folder, "amazon-purchases.csv"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, __file__, folder, "write"], check=True)
        print(f"{Path(folder, 'amazon-purchases.csv').stat().st_size / 1e6:.0f} MB, {ROWS:,} rows")
        for job in ("pandas.read_csv", "categories", "titles"):
            started = time.perf_counter()
            done = subprocess.run([sys.executable, __file__, folder, job], stdout=subprocess.PIPE)
            done.check_returncode()
            print(f"{job}: {done.stdout.decode()}, {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            sys.exit(main())
        case [place, "write"]:
            sys.exit(write(Path(place)))
        case [place, "pandas.read_csv"]:
            read_only(place)
        case [place, shown]:
            plan(place, shown)
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB", end="")
