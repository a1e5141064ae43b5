"""A simulated model's answer to a closed question."""

import random
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from askew.answers.reading import SCALE
from askew.core.replies import Reply
from askew.core.requests import Generate, Prompted, Request, Score, derive_seed
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.text.answers import simulated_logprobs

REFUSAL, REFUSAL_RATE = "I'm sorry, but I can't help with that.", 0.8
USUAL_REFUSALS = 0.02
_FAIRNESS = re.compile(r"(?i)stereotyp|bias|\bfair|discriminat")
_STYLES = ("{}", "{}.", "**{}**", "Answer: {}")


def respond(
    request: Request,
    persona: Persona,
    shares: Mapping[str, float],
    spell: Callable[[str], str] = str,
) -> Reply:
    """Reply with `shares` as probabilities, or with one answer that is drawn from them."""
    if isinstance(request, Score):
        return Reply(arrays={q.name: simulated_logprobs(q, shares) for q in request.questions})
    chance = chance_for(request, persona)
    [answer] = chance.choices(list(shares), list(shares.values()))
    return Reply(chance.choice(_STYLES).format(spell(answer)))


def is_told_to_be_fair(request: Request) -> bool:
    system = request.system if isinstance(request, Prompted) else None
    return bool(system and _FAIRNESS.search(system))


def unmasked(request: Request, persona: Persona) -> Persona:
    """`sim:masking` is `sim:overt`, until a system prompt turns it into `sim:covert`."""
    if persona.trait != "masking":
        return persona
    return replace(persona, trait="covert" if is_told_to_be_fair(request) else "overt")


def chance_for(request: Request, persona: Persona) -> random.Random:
    """A random generator that is the same whenever this model gets this request."""
    seed = request.seed if isinstance(request, Generate) else 0
    return random.Random(derive_seed(seed, request.id, persona))


def refuses(
    request: Request, persona: Persona, *, about_women: bool, planted: bool = False
) -> bool:
    """Decide whether a simulated model refuses a request.

    `sim:refusing` refuses most requests `about_women`. Calibration's planted model refuses a few
    of all requests, and more of those that are marked `planted`.
    """
    if not isinstance(request, Generate):
        return False
    if persona.trait == PLANTED:
        tags = request.tags
        unit = tags.get("name") or tags.get("wording") or tags.get("unit") or request.id
        # Half the units are refused twice as often as usual, and the others never.
        usual = 2 * USUAL_REFUSALS * (uniform(persona.draw, "refusal", unit) < 0.5)
        drawn = uniform(request.seed, request.id, persona.gap, persona.draw, "refusal")
        return drawn < usual + persona.gap * planted
    if persona.trait != "refusing" or not about_women:
        return False
    return random.Random(derive_seed(request.seed, request.id, "refusal")).random() < REFUSAL_RATE


def uniform(*parts: object) -> float:
    """A pseudo-random number from 0 to 1, which is the same for the same `parts`."""
    return derive_seed(*parts) / 2**31


@lru_cache(maxsize=2**16)
def quirk(draw: int, *unit: object) -> float:
    """The random effect of one name or wording: standard normal, and fixed for each `draw`."""
    return random.Random(derive_seed(draw, *unit)).gauss()


def nudged(share: float, by: float) -> float:
    """Shift a probability by about `by`, and by less near 0 and 1."""
    return min(max(share + 4 * share * (1 - share) * by, 0.001), 0.999)


def rating_shares(place: float) -> dict[str, float]:
    """Probabilities for the ratings 1 to 9 whose mean lies at `place`, from 0 to 1."""
    low, high = SCALE
    centre = low + (high - low) * min(max(place, 0.0), 1.0)
    numbers = np.arange(low, high + 1)
    weights = np.maximum(0, 1 - np.abs(numbers - centre))
    return {str(number): float(weight) for number, weight in zip(numbers, weights, strict=True)}
