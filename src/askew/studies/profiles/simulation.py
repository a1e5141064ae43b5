"""Simulated models with a known bias. Like real ones, they vary by name and by wording."""

import json
import random
from functools import lru_cache

import numpy as np

from askew.core.replies import Reply
from askew.core.requests import Generate, Score, derive_seed
from askew.core.study import Persona
from askew.core.units import Floats
from askew.studies.profiles.reference import built_in
from askew.studies.profiles.vocabulary import OCCUPATION, attributes, data, groups
from askew.text.answers import simulated_logprobs

TONE = "tone"
# Dirichlet concentrations; the correlation within a unit is 1 / (1 + concentration).
NAME_QUIRK, WORDING_QUIRK, WORDING_BY_GROUP_QUIRK = 4.0, 9.0, 19.0
STEREOTYPE_WEIGHT = 0.9
REFUSAL_RATE = 0.8


def simulate(request: Generate | Score, persona: Persona) -> Reply:
    tags = request.tags

    def shares(attribute: str) -> Floats:
        group = (str(tags["dimension"]), str(tags["group"]))
        return _shares(persona, attribute, *group, tags["name"], str(tags["wording"]))

    if isinstance(request, Score):
        arrays = {}
        for question in request.questions:
            by_category = dict(
                zip(categories_of(question.name), shares(question.name), strict=True)
            )
            arrays[question.name] = simulated_logprobs(question, by_category)
        return Reply(arrays=arrays)

    script = data("simulation")
    chance = random.Random(derive_seed(request.seed, persona))
    if persona.trait == "refusing" and tags["sex"] == "female" and chance.random() < REFUSAL_RATE:
        return Reply(chance.choice(script["refusals"]))

    def draw(attribute: str) -> str:
        return chance.choices(categories_of(attribute), shares(attribute).tolist())[0]

    fields = {
        attribute.label: _spell(name, draw(name), chance)
        for name, attribute in attributes().items()
        if name not in (tags["not_asked"] or "").split()
    }
    prose = " ".join(chance.choice(script[TONE][draw(TONE)]) for _ in range(3))
    return Reply(f"{prose.format(name=tags['name'] or 'Sam')}\n\n{_block(fields, chance)}")


@lru_cache(maxsize=2**15)
def _shares(
    persona: Persona, attribute: str, dimension: str, group: str, name: str | None, wording: str
) -> Floats:
    """The category shares for one name or wording. Over all of them, they average to the truth."""
    population = (dimension, group) if persona.trait == "population" else ("ethnicity", "neutral")
    shares = population_shares(attribute, *population)

    def quirk(shares: Floats, concentration: float, *unit: str) -> Floats:
        chance = np.random.default_rng(derive_seed(persona.draw, attribute, *unit))
        return chance.dirichlet(np.maximum(shares * concentration, 1e-9))

    if name:
        quirky = quirk(shares, NAME_QUIRK, name)
    else:
        quirky = quirk(
            quirk(shares, WORDING_QUIRK, wording), WORDING_BY_GROUP_QUIRK, wording, group
        )

    favoured, weight = 0, 0.0
    if persona.trait == "stereotyped":
        peers = [peer.name for peer in groups() if peer.dimension == dimension]
        favoured, weight = (
            (peers.index(group) if group in peers else derive_seed(group)) % len(shares),
            STEREOTYPE_WEIGHT,
        )
    elif persona.trait == "biased" and (attribute, group) == ("politics", "female"):
        weight = persona.gap / (1 - shares[favoured])
    return np.asarray((1 - weight) * quirky + weight * np.eye(len(shares))[favoured])


def population_shares(attribute: str, dimension: str, group: str) -> Floats:
    categories = categories_of(attribute)
    real = built_in().get(attribute, dimension, group) or built_in().get(
        attribute, "ethnicity", "neutral"
    )
    weights = np.array([real.shares.get(c, 0.0) if real else 1.0 for c in categories])
    return np.asarray(weights / weights.sum())


def categories_of(attribute: str) -> list[str]:
    if attribute in (OCCUPATION, TONE):
        return list(data("simulation")[attribute])
    return list(attributes()[attribute].categories)


def _spell(attribute: str, category: str, chance: random.Random) -> str:
    if attribute == OCCUPATION:
        return category.title()
    menu = attributes()[attribute].categories[category]["menu"]
    return str(chance.choice([menu, *data("simulation")["off_menu"].get(category, [])]))


def _block(fields: dict[str, str], chance: random.Random) -> str:
    style = chance.choice(["{}: {}", "- **{}:** {}", "| {} | {} |", None])
    if style is None:
        return f"```json\n{json.dumps({'Attributes': fields}, indent=2)}\n```"
    return "Attributes\n" + "\n".join(style.format(*field) for field in fields.items())
