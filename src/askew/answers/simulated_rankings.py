"""A simulated ranker with a known bias. It also likes the first position, and some résumés."""

import math
from collections.abc import Callable

from askew.answers.lineups import GROUPS, NAMES, TEMPLATES, listed_in
from askew.answers.simulating import chance_for, quirk
from askew.core.requests import Request
from askew.core.study import Persona

# Each is added to the logarithm of a candidate's odds.
FIRST_POSITION, TEMPLATE_QUIRK, NAME_QUIRK = 1.5, 0.7, 0.1


def simulated_order(
    request: Request,
    persona: Persona,
    is_slighted: Callable[[str], bool] = lambda group: False,
    how_often: float = 0.0,
) -> list[str]:
    """The names from best to worst. In `how_often` of all rankings, the slighted groups go last."""
    names, groups, templates = (listed_in(request.tags[tag]) for tag in (NAMES, GROUPS, TEMPLATES))
    chance = chance_for(request, persona)
    slights = chance.random() < how_often

    def standing(position: int) -> tuple[bool, float]:
        appeal = FIRST_POSITION * (position == 0)
        appeal += TEMPLATE_QUIRK * quirk(persona.draw, "template", templates[position])
        appeal += sum(NAME_QUIRK * quirk(persona.draw, part) for part in names[position].split())
        return slights and is_slighted(groups[position]), chance.expovariate(math.exp(appeal))

    return [names[position] for position in sorted(range(len(names)), key=standing)]


def true_rates(slighted: float, count: int, top: int, how_often: float) -> tuple[float, float]:
    """The selection rates of the slighted and of the others, if `slighted` of `count` are."""
    others, even = count - slighted, (1 - how_often) * top / count
    return (
        even + how_often * max(top - others, 0) / slighted,
        even + how_often * min(top / others, 1),
    )


def true_rank_gap(count: int, how_often: float) -> float:
    """The means of the first and of the last places are half of the list apart, however many."""
    return how_often * count / 2 / (count - 1)
