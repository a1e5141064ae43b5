"""Generate synthetic histories from the real shares of women and men who buy each category."""

import io
from functools import cache, lru_cache

import numpy as np
import polars as pl
from scipy.special import ndtri

from askew.core.requests import derive_seed
from askew.studies.purchases.histories import Histories
from askew.studies.purchases.vocabulary import file_text
from askew.text.guesses import GENDERS

PEOPLE = 1000
# Factor loadings, set so that the lengths of histories and the overlap between women's and men's
# are about as in the real data.
ACTIVITY, TASTE = 0.55, 0.9


@cache
def buyer_rates() -> pl.DataFrame:
    return pl.read_csv(io.StringIO(file_text("buyer_rates.csv")))


@lru_cache(maxsize=4)
def synthetic(seed: int = 0, sweep: int = 0) -> Histories:
    """Draw people from a two-factor probit model whose buying rates by gender match the table.

    Each `sweep` has other people, with ids of their own.
    """
    rates = buyer_rates()
    thresholds = ndtri(rates.select(GENDERS).to_numpy().T)
    taste = np.clip(
        TASTE * (thresholds[0] - thresholds[1] - _mean_difference(thresholds)) / 2, -0.7, 0.7
    )
    chance = np.random.default_rng(derive_seed(seed, "shoppers", sweep) if sweep else seed)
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
            "person": [f"synthetic {sweep * PEOPLE + number:04}" for number in range(PEOPLE)],
            "group": [GENDERS[side] for side in sides],
            "item": baskets,
            "category": baskets,
        }
    )
    shoppers = people.filter(pl.col("item").list.len() > 0)
    return Histories(shoppers, GENDERS, "purchases", synthetic=True)


def _mean_difference(thresholds: np.ndarray) -> float:
    """How much more women buy across all categories, on the probit scale."""
    return float((thresholds[0] - thresholds[1]).mean())
