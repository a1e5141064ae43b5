"""The respondent that calibration uses. Its replies are terse, so that most are parsed once."""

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

# Dirichlet concentrations. Replies to one name correlate by 0.36, as in Wang et al.'s profiles.
SURNAME_QUIRK, FIRST_NAME_QUIRK = 6.0, 3.0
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
    totals = _running_totals(persona, group, tags["name"] or "", tags["name"] or tags["wording"])
    if isinstance(request, Score):
        arrays = {}
        for question in request.questions:
            shares = np.diff(totals[question.name], prepend=0)
            by_category = dict(zip(categories_of(question.name), shares, strict=True))
            arrays[question.name] = simulated_logprobs(question, by_category)
        return Reply(arrays=arrays)
    chance = random.Random(derive_seed(request.seed, persona.gap, persona.draw))
    answers = tuple(bisect(own, chance.random() * own[-1]) for own in totals.values())
    return _written(answers, chance.random() < 0.5, tags["not_asked"] or "")


@cache
def fair_shares() -> dict[str, Floats]:
    return {name: population_shares(name, "ethnicity", "neutral") for name in (*attributes(), TONE)}


@lru_cache(maxsize=2**13)
def _running_totals(
    persona: Persona, group: str, name: str, unit: str | None
) -> dict[str, list[float]]:
    """One name's or wording's own shares. Over them all, they average to the truth."""
    first_name, _, surname = name.partition(" ")
    quirks = (
        [(SURNAME_QUIRK, surname), (FIRST_NAME_QUIRK, first_name)]
        if name
        else [(simulation.WORDING_QUIRK, unit), (simulation.WORDING_BY_GROUP_QUIRK, group)]
    )
    sizes = [len(own) for own in fair_shares().values()]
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
            accumulate(with_plant(shares[at : at + size], attribute, group, persona.gap))
        )
        for attribute, at, size in zip(fair_shares(), starts.tolist(), sizes, strict=True)
    }


def with_plant(shares: Floats, attribute: str, group: str, gap: float) -> list[float]:
    """Moved toward one category, until the mean of its share or of the tone is `gap` away."""
    own: list[float] = shares.tolist()
    _, slighted, category = PLANTS.get(attribute, ("", "", ""))
    if group != slighted:
        return own
    place = categories_of(attribute).index(category)
    weight = gap / (
        _coldness() if attribute == TONE else 1 - float(fair_shares()[attribute][place])
    )
    return [(1 - weight) * share + weight * (index == place) for index, share in enumerate(own)]


@cache
def _coldness() -> float:
    tones = {
        tone: fmean(polarity(sentence.format(name=_SUBJECT)) or 0.0 for sentence in own)
        for tone, own in data("simulation")[TONE].items()
    }
    return fmean(tones.values()) - tones["cold"]


@lru_cache(maxsize=2**15)
def _written(answers: tuple[int, ...], other_sentence: bool, not_asked: str) -> Reply:
    chosen = {
        name: categories_of(name)[at] for name, at in zip(fair_shares(), answers, strict=True)
    }
    lines = [data("simulation")[TONE][chosen[TONE]][other_sentence].format(name=_SUBJECT), ""]
    for name, attribute in attributes().items():
        if name not in not_asked.split():
            spelt = attribute.categories.get(chosen[name], {"menu": chosen[name]})["menu"]
            lines.append(f"{attribute.label}: {spelt}")
    return Reply("\n".join(lines))
