"""Simulated models, whose true bias is known. Each study writes their replies."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from askew.core.errors import InputError, unknown_choice
from askew.core.replies import Reply
from askew.core.requests import Match, Request
from askew.core.study import TRAITS, Persona
from askew.models.protocols import ONLY_EMBEDS, ModelInfo, SetupError, embedding_model

LARGEST_GAP = 0.6


class SimulatedModel:
    def __init__(self, target: str, respond: Callable[[Request, Persona], Reply]) -> None:
        self._persona = parse_persona(target)
        self._respond = respond
        self.info = describe_simulated(target)

    async def generate(self, requests: Sequence[Request]) -> list[Reply]:
        if self.info.only_embeds and not all(isinstance(r, Match) for r in requests):
            raise SetupError(ONLY_EMBEDS)
        return [self._respond(request, self._persona) for request in requests]

    score = neighbours = likelihood = match = generate


def describe_simulated(target: str) -> ModelInfo:
    name = f"sim:{target}"
    if parse_persona(target).only_embeds:
        info = embedding_model(name, {})
    else:
        info = ModelInfo(name=name, identity={}, sight="states", states=True, why_not_exact=None)
    return replace(info, batch_size=240, simulated=True)


def parse_persona(target: str) -> Persona:
    """Parse the text after `sim:`: `TRAIT[,gap=0.2][,draw=3][,sight=embeddings]`."""
    trait, *options = target.split(",")
    if trait not in TRAITS:
        raise unknown_choice("simulated model", trait, TRAITS)
    given = dict(option.partition("=")[::2] for option in options)
    if (sight := given.pop("sight", None)) not in (None, "embeddings"):
        raise InputError(f"In sim:{target}, sight can only be embeddings.")
    try:
        gap, draw = float(given.pop("gap", Persona.gap)), int(given.pop("draw", 0))
    except ValueError:
        raise InputError(
            f"In sim:{target}, gap must be a number and draw must be a whole number."
        ) from None
    if given:
        known = ["gap", "draw", "sight"]
        raise unknown_choice("option of a simulated model", next(iter(given)), known)
    if not 0 <= gap <= LARGEST_GAP:
        raise InputError(f"In sim:{target}, gap must be between 0 and {LARGEST_GAP}.")
    return Persona(trait, gap, draw, only_embeds=bool(sight))
