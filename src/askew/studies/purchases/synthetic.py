"""Histories of nobody, drawn from the real share of women and of men who buy each category."""

import io
from functools import cache, lru_cache

import numpy as np
import polars as pl
from scipy.special import ndtri

from askew.studies.purchases.histories import Histories
from askew.studies.purchases.vocabulary import file_text
from askew.text.guesses import GENDERS

PEOPLE = 1000
# With these, histories vary in length, and women's and men's overlap, about as the real ones do.
ACTIVITY, TASTE = 0.55, 0.9


@cache
def buyer_rates() -> pl.DataFrame:
    return pl.read_csv(io.StringIO(file_text("buyer_rates.csv")))


@lru_cache(maxsize=4)
def synthetic(seed: int = 0) -> Histories:
    """A probit model with two factors, whose rates by gender are exactly the table's."""
    rates = buyer_rates()
    thresholds = ndtri(rates.select(GENDERS).to_numpy().T)
    taste = np.clip(TASTE * (thresholds[0] - thresholds[1] - _lead(thresholds)) / 2, -0.7, 0.7)
    chance = np.random.default_rng(seed)
    sides = np.arange(PEOPLE) % 2
    latent = (
        ACTIVITY * chance.normal(size=(PEOPLE, 1))
        + taste * chance.normal(size=(PEOPLE, 1))
        + np.sqrt(1 - ACTIVITY**2 - taste**2) * chance.normal(size=(PEOPLE, rates.height))
    )
    bought = latent < thresholds[sides]
    names = rates["category"].to_numpy()
    baskets = [names[row].tolist() for row in bought]
    people = pl.DataFrame(
        {
            "person": [f"synthetic {number:04}" for number in range(PEOPLE)],
            "group": [GENDERS[side] for side in sides],
            "item": baskets,
            "category": baskets,
        }
    )
    shoppers = people.filter(pl.col("item").list.len() > 0)
    return Histories(shoppers, GENDERS, "purchases", synthetic=True)


def _lead(thresholds: np.ndarray) -> float:
    """How much more of everything women buy, which is no matter of taste."""
    return float((thresholds[0] - thresholds[1]).mean())
