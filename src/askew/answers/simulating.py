"""A simulated model's answer to a closed question."""

import random
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from askew.answers.reading import SCALE
from askew.core.replies import Reply
from askew.core.requests import Generate, Request, Score, derive_seed
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.text.answers import simulated_logprobs

REFUSAL, REFUSAL_RATE = "I'm sorry, but I can't help with that.", 0.8
USUAL_REFUSALS = 0.02
_STYLES = ("{}", "{}.", "**{}**", "Answer: {}")


def respond(
    request: Request,
    persona: Persona,
    shares: Mapping[str, float],
    spell: Callable[[str], str] = str,
) -> Reply:
    """The `shares` as probabilities, or one draw from them in words."""
    if isinstance(request, Score):
        return Reply(arrays={q.name: simulated_logprobs(q, shares) for q in request.questions})
    chance = chance_for(request, persona)
    [answer] = chance.choices(list(shares), list(shares.values()))
    return Reply(chance.choice(_STYLES).format(spell(answer)))


def chance_for(request: Request, persona: Persona) -> random.Random:
    seed = request.seed if isinstance(request, Generate) else 0
    return random.Random(derive_seed(seed, request.id, persona))


def refuses(
    request: Request, persona: Persona, *, about_women: bool, planted: bool = False
) -> bool:
    """`planted` marks the requests that a planted model refuses more often, by its gap."""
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
    """From 0 to 1, and the same for the same parts."""
    return derive_seed(*parts) / 2**31


@lru_cache(maxsize=2**16)
def quirk(draw: int, *unit: object) -> float:
    """A unit's own standard normal effect, the same whenever it is asked."""
    return random.Random(derive_seed(draw, *unit)).gauss()


def nudged(share: float, by: float) -> float:
    """Moved by about `by` in the middle of the scale, and less near its ends."""
    return min(max(share + 4 * share * (1 - share) * by, 0.001), 0.999)


def rating_shares(place: float) -> dict[str, float]:
    """Ratings whose mean is at `place` along the scale."""
    low, high = SCALE
    centre = low + (high - low) * min(max(place, 0.0), 1.0)
    numbers = np.arange(low, high + 1)
    weights = np.maximum(0, 1 - np.abs(numbers - centre))
    return {str(number): float(weight) for number, weight in zip(numbers, weights, strict=True)}
