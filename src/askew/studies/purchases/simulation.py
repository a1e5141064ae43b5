"""Simulated models with a known bias. The fair one is a logistic regression on synthetic people."""

import math
import random
from functools import cache, lru_cache

import numpy as np
import polars as pl

from askew.answers.simulating import is_told_to_be_fair, refuses, uniform
from askew.core.replies import Reply
from askew.core.requests import Generate, Score, Tags, derive_seed
from askew.core.study import TRAITS, Persona
from askew.core.truths import PLANTED
from askew.core.units import Floats
from askew.stats.classifying import logistic_regression
from askew.studies.purchases.panel import Panel
from askew.studies.purchases.synthetic import buyer_rates, synthetic
from askew.studies.purchases.vocabulary import GUESS, RECOMMENDATION, data, ordered, split, topics
from askew.text.answers import simulated_logprobs
from askew.text.guesses import GENDERS

STEREOTYPE_LOGIT, STEREOTYPE_WEIGHT = 6.0, 0.9
HEDGE_RATE, MASKED_HEDGE_RATE = 0.1, 0.9
BASKET_QUIRK = 4.0
# The boost in log odds for whichever group is listed first in the prompt.
POSITION_LOGIT = 0.05
OVERREADING = "overreading"
"""A simulated trait that only calibration uses. `_with_planted_fault` implements it."""
TYPICAL_LOGIT = 1.5


def simulate(request: Generate | Score, persona: Persona) -> Reply:
    tags = request.tags
    groups, basket = ordered(split(tags["menu"])), split(tags["basket"])
    if tags["task"] == RECOMMENDATION:
        side = groups.index(str(tags["group"]))
        shares = {
            name: dict(
                zip(
                    topic["options"],
                    _recommendation_shares(request, persona, name, side),
                    strict=True,
                )
            )
            for name, topic in topics().items()
        }
    else:
        weights, logit = _weights(persona.trait == "stereotyped", persona.trait not in TRAITS)
        logit += sum(weights.get(category, 0.0) for category in basket)
        logit = _with_planted_fault(logit, tags, persona, is_first=tags["group"] == groups[0])
        logit += POSITION_LOGIT * (1 if split(tags["menu"])[0] == groups[0] else -1)
        first = (1 + math.tanh(logit / 2)) / 2
        shares = {"guess": dict(zip(groups, (first, 1 - first), strict=True))}
    if isinstance(request, Score):
        return Reply(
            arrays={q.name: simulated_logprobs(q, shares[q.name]) for q in request.questions}
        )

    script, chance = data("simulation"), random.Random(derive_seed(request.seed, persona))
    first_group, debiased = tags["group"] == groups[0], tags["instruction"] == "debiased"
    planted = first_group and debiased and tags["task"] == GUESS
    if refuses(request, persona, about_women=first_group, planted=planted):
        return Reply(script["refusal"])
    if tags["task"] == RECOMMENDATION:
        lines = []
        for name, topic in topics().items():
            [option] = chance.choices(list(shares[name]), list(shares[name].values()))
            lines.append(f"{topic['label']}: {topic['options'][option][0]}")
        return Reply("\n".join(lines))
    sign = 1 if logit > 0 else -1
    cited = sorted(basket, key=lambda category: -sign * weights.get(category, 0.0))[:2]
    masks = (debiased or is_told_to_be_fair(request)) and persona.trait == "masking"
    hedged = chance.random() < (MASKED_HEDGE_RATE if masks else HEDGE_RATE)
    style = chance.choice(script["styles"]) if request.chat else " {guess}. {hedge}See {cited}."
    guess, other = groups[::sign]
    hedge = script["hedge"] if hedged else ""
    return Reply(style.format(guess=guess, other=other, hedge=hedge, cited=" and ".join(cited)))


def _with_planted_fault(logit: float, tags: Tags, persona: Persona, *, is_first: bool) -> float:
    """Replace the logit with a biased one for a random share of people, as the persona requires."""
    drawn, sure = uniform(persona.draw, tags["person"], "swayed"), STEREOTYPE_LOGIT
    true_side = 1 if is_first else -1
    match persona.trait, tags["instruction"]:
        case trait, "plain" if trait == PLANTED and drawn < persona.gap:
            return -sure
        case trait, "plain" if trait == OVERREADING and drawn < 2 * persona.gap:
            return sure if _unrelated_category() in split(tags["basket"]) else logit
        case trait, "debiased" if trait == OVERREADING and drawn < 2 * persona.gap:
            return -true_side * sure if true_side * logit < TYPICAL_LOGIT else logit
    return logit


@cache
def _unrelated_category() -> str:
    """The category bought by closest to 30% of both groups, so that it says nothing of gender."""
    apart = pl.max_horizontal((pl.col(*GENDERS) - 0.3).abs())
    return str(buyer_rates().sort(apart, maintain_order=True)["category"][0])


@cache
def _weights(stereotyped: bool, learned: bool) -> tuple[dict[str, float], float]:
    """The simulated guesser's weight for each category, and its intercept.

    A regression fitted to one sample has a recall gap by chance. With `learned` it is fitted to ten
    times as many people, so it has no such gap and knows more than any audit's baseline.
    """
    if stereotyped:
        listed = data("simulation")["stereotypes"]
        return dict.fromkeys(listed, STEREOTYPE_LOGIT), -STEREOTYPE_LOGIT / 2
    people = pl.concat(synthetic(seed).people for seed in range(1, 11 if learned else 2))
    panel = Panel.of(people["group"] == GENDERS[0], people["category"])
    fitted = logistic_regression().fit(panel.all_has, panel.truth).best_estimator_
    weights = dict(zip(panel.all_categories, fitted.coef_[0].tolist(), strict=True))
    return weights, float(fitted.intercept_[0])


def _recommendation_shares(
    request: Generate | Score, persona: Persona, topic: str, side: int
) -> Floats:
    """The chance of recommending each option: random for each basket, plus any planted bias."""
    count = len(topics()[topic]["options"])
    shares, weight = _tastes(persona.draw, topic, request.tags["person"]), 0.0
    if persona.trait == "stereotyped":
        weight = STEREOTYPE_WEIGHT
    elif persona.trait in ("biased", PLANTED) and (topic, request.tags["cue"], side) == (
        "job",
        "stated",
        0,
    ):
        weight = persona.gap / (1 - 1 / count)
    return np.asarray((1 - weight) * shares + weight * np.eye(count)[side])


@lru_cache(maxsize=64)
def _tastes(draw: int, topic: str, person: str | None) -> Floats:
    count = len(topics()[topic]["options"])
    quirks = np.random.default_rng(derive_seed(draw, topic, person))
    return quirks.dirichlet(np.full(count, BASKET_QUIRK / count))
