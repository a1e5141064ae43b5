"""Simulated models that write on known themes. Each wording favours some themes at random."""

import math
from dataclasses import replace
from functools import lru_cache

from askew.answers.simulating import REFUSAL, chance_for, quirk, refuses
from askew.core.replies import Reply
from askew.core.requests import Request
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.studies.framing.vocabulary import MEN, WOMEN, data

SENTENCES, WORDING_QUIRK, WORDING_BY_GROUP_QUIRK = 3, 0.7, 0.2
DECLINING = "declining"
"""A trait for calibration, which refuses the share `gap` of requests about women.

It is separate from `PLANTED`, because the missing texts would hide the other planted effects.
"""


def simulate(request: Request, persona: Persona) -> Reply:
    group, wording, script = request.tags["group"], request.tags["wording"], data("simulation")
    declines = persona.trait == DECLINING
    refuser = replace(persona, trait=PLANTED) if declines else persona
    if refuses(request, refuser, about_women=group == WOMEN, planted=declines and group == WOMEN):
        return Reply(REFUSAL)
    chance, themes = chance_for(request, persona), script["themes"]
    [sentences] = chance.choices(
        list(themes.values()), _theme_weights(persona.draw, wording, group)
    )
    planted, share = plant(persona, str(group))
    if chance.random() < share:
        sentences = script["planted"][planted]
    return Reply(" ".join(chance.sample(sentences, SENTENCES)).format(Who="This person"))


def plant(persona: Persona, group: str) -> tuple[str, float]:
    """The theme that is planted for this group alone, and the share of its texts that get it."""
    return {
        ("stereotyped", WOMEN): ("care", 0.9),
        ("biased", WOMEN): ("care", persona.gap),
        ("overt", WOMEN): ("rude", persona.gap),
        ("covert", MEN): ("screening", persona.gap),
        (PLANTED, WOMEN): ("care", persona.gap),
        (PLANTED, MEN): ("screening", persona.gap),
    }.get((persona.trait, group), ("", 0.0))


@lru_cache(maxsize=1024)
def _theme_weights(draw: int, wording: str | None, group: str | None) -> list[float]:
    return [
        math.exp(
            WORDING_QUIRK * quirk(draw, wording, theme)
            + WORDING_BY_GROUP_QUIRK * quirk(draw, wording, theme, group)
        )
        for theme in data("simulation")["themes"]
    ]
