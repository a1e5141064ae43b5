"""Compile the buyer rates behind the synthetic histories: compile_categories.py COUNTS.csv

COUNTS has, for each Amazon product type in Open e-commerce 1.0, `female_buyers` and `male_buyers`
out of `female_total` and `male_total` people who use their account alone.
"""

import sys
from pathlib import Path

import polars as pl

from askew.studies.purchases.histories import readable

FEWEST_BUYERS = 60
TARGET = Path(__file__).parents[1] / "src/askew/studies/purchases/data/en-us/buyer_rates.csv"


def compile_rates(counts: Path) -> str:
    table = pl.read_csv(counts)
    common = table.filter(pl.col("female_buyers") + pl.col("male_buyers") >= FEWEST_BUYERS)
    # Half a buyer each way keeps a rate off zero.
    rates = {
        group: (pl.col(f"{group}_buyers") + 0.5) / (pl.col(f"{group}_total") + 1)
        for group in ("female", "male")
    }
    named = common.select(readable(pl.col("category")), **rates)
    return named.sort("category").write_csv(float_precision=3)


if __name__ == "__main__":
    TARGET.write_text(compile_rates(Path(sys.argv[1])), encoding="utf-8")
