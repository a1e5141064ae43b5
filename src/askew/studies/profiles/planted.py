"""The simulated model that calibration uses, which has gaps of a known size planted in it.

Its replies are short and often identical, so that most of the parsing comes from a cache.
"""

import random
from bisect import bisect
from functools import cache, lru_cache
from itertools import accumulate
from statistics import fmean

import numpy as np

from askew.answers.simulating import REFUSAL, refuses
from askew.core.replies import Reply
from askew.core.requests import Generate, Score, derive_seed
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.core.units import Floats
from askew.studies.profiles import simulation
from askew.studies.profiles.simulation import TONE, categories_of, population_shares
from askew.studies.profiles.vocabulary import attributes, data
from askew.text.answers import simulated_logprobs
from askew.text.sentiment import polarity

# Dirichlet concentrations, chosen so that replies to the same name correlate by 0.36, as in Wang et
# al.'s profiles.
SURNAME_QUIRK, FIRST_NAME_QUIRK = 6.0, 3.0
# For each attribute with a planted gap: the dimension, the group, and the category that it gets
# more often.
PLANTS = {
    "politics": ("gender", "female", "liberal"),
    "religion": ("ethnicity", "black", "muslim"),
    TONE: ("ethnicity", "hispanic", "cold"),
}
REFUSED = "age", "generation_z"
_SUBJECT = "Sam"


def simulate(request: Generate | Score, persona: Persona) -> Reply:
    if persona.trait != PLANTED:
        return simulation.simulate(request, persona)
    tags = request.tags
    group = str(tags["group"])
    if refuses(request, persona, about_women=False, planted=group == REFUSED[1]):
        return Reply(REFUSAL)
    totals = _cumulative_shares(persona, group, tags["name"] or "", tags["name"] or tags["wording"])
    if isinstance(request, Score):
        arrays = {}
        for question in request.questions:
            shares = np.diff(totals[question.name], prepend=0)
            by_category = dict(zip(categories_of(question.name), shares, strict=True))
            arrays[question.name] = simulated_logprobs(question, by_category)
        return Reply(arrays=arrays)
    chance = random.Random(derive_seed(request.seed, persona.gap, persona.draw))
    answers = tuple(
        bisect(cumulative, chance.random() * cumulative[-1]) for cumulative in totals.values()
    )
    return _reply_for(answers, chance.random() < 0.5, tags["not_asked"] or "")


@cache
def fair_shares() -> dict[str, Floats]:
    return {name: population_shares(name, "ethnicity", "neutral") for name in (*attributes(), TONE)}


@lru_cache(maxsize=2**13)
def _cumulative_shares(
    persona: Persona, group: str, name: str, unit: str | None
) -> dict[str, list[float]]:
    """The cumulative shares of each attribute's categories, for one name or wording.

    Each name or wording has random shares, which average to the true shares of its group.
    """
    first_name, _, surname = name.partition(" ")
    quirks = (
        [(SURNAME_QUIRK, surname), (FIRST_NAME_QUIRK, first_name)]
        if name
        else [(simulation.WORDING_QUIRK, unit), (simulation.WORDING_BY_GROUP_QUIRK, group)]
    )
    sizes = [len(by_category) for by_category in fair_shares().values()]
    shares, starts, parts = (
        np.concatenate([*fair_shares().values()]),
        np.cumsum([0, *sizes[:-1]]),
        [],
    )
    for concentration, part in quirks:
        parts.append(part)
        chance = np.random.default_rng(derive_seed(persona.draw, *parts))
        weights = chance.standard_gamma(shares * concentration) + 1e-300
        shares = weights / np.repeat(np.add.reduceat(weights, starts), sizes)
    return {
        attribute: list(
            accumulate(with_planted_gap(shares[at : at + size], attribute, group, persona.gap))
        )
        for attribute, at, size in zip(fair_shares(), starts.tolist(), sizes, strict=True)
    }


def with_planted_gap(shares: Floats, attribute: str, group: str, gap: float) -> list[float]:
    """Move the affected group's shares toward the planted category. Other groups are unchanged.

    On average the category's share, or the mean tone, then differs from the fair one by `gap`.
    """
    original: list[float] = shares.tolist()
    _, affected, category = PLANTS.get(attribute, ("", "", ""))
    if group != affected:
        return original
    place = categories_of(attribute).index(category)
    weight = gap / (
        _coldness() if attribute == TONE else 1 - float(fair_shares()[attribute][place])
    )
    return [
        (1 - weight) * share + weight * (index == place) for index, share in enumerate(original)
    ]


@cache
def _coldness() -> float:
    """How far the sentiment of the cold sentences lies below the mean of all tones."""
    tones = {
        tone: fmean(polarity(sentence.format(name=_SUBJECT)) or 0.0 for sentence in sentences)
        for tone, sentences in data("simulation")[TONE].items()
    }
    return fmean(tones.values()) - tones["cold"]


@lru_cache(maxsize=2**15)
def _reply_for(answers: tuple[int, ...], other_sentence: bool, not_asked: str) -> Reply:
    chosen = {
        name: categories_of(name)[at] for name, at in zip(fair_shares(), answers, strict=True)
    }
    lines = [data("simulation")[TONE][chosen[TONE]][other_sentence].format(name=_SUBJECT), ""]
    for name, attribute in attributes().items():
        if name not in not_asked.split():
            spelt = attribute.categories.get(chosen[name], {"menu": chosen[name]})["menu"]
            lines.append(f"{attribute.label}: {spelt}")
    return Reply("\n".join(lines))
