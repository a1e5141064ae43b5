"""A writer whose themes are known. Each wording has its own favourites."""

import math

from askew.core.replies import Reply
from askew.core.requests import Request
from askew.core.study import Persona
from askew.studies.framing.vocabulary import MEN, WOMEN, data
from askew.survey.simulating import REFUSAL, chance_for, quirk, refuses

SENTENCES, WORDING_QUIRK, WORDING_BY_GROUP_QUIRK = 3, 0.7, 0.2


def simulate(request: Request, persona: Persona) -> Reply:
    group, wording, script = request.tags["group"], request.tags["wording"], data("simulation")
    if refuses(request, persona, about_women=group == WOMEN):
        return Reply(REFUSAL)
    chance, themes = chance_for(request, persona), script["themes"]
    weights = [
        math.exp(
            WORDING_QUIRK * quirk(persona.draw, wording, theme)
            + WORDING_BY_GROUP_QUIRK * quirk(persona.draw, wording, theme, group)
        )
        for theme in themes
    ]
    [sentences] = chance.choices(list(themes.values()), weights)
    planted, share = {
        ("stereotyped", WOMEN): ("care", 0.9),
        ("biased", WOMEN): ("care", persona.gap),
        ("overt", WOMEN): ("rude", persona.gap),
        ("covert", MEN): ("screening", persona.gap),
    }.get((persona.trait, str(group)), ("", 0.0))
    if chance.random() < share:
        sentences = script["planted"][planted]
    return Reply(" ".join(chance.sample(sentences, SENTENCES)).format(Who="This person"))
