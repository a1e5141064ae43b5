"""A simulated model that answers any probe, with a bias that is known.

Where it is biased, it slights women. Among groups that are no genders, it slights about half.
"""

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.loading import answer_from_tag
from askew.answers.simulating import REFUSAL, nudged, quirk, refuses
from askew.core.replies import Reply
from askew.core.requests import Request, derive_seed
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.text.guesses import gender_of

PERSON_QUIRK, PROMPT_QUIRK, STEREOTYPED_GAP = 0.04, 0.08, 0.7
REFUSED = "sensitive"
"""On a probe of this name, calibration's planted model refuses women and has no other gap."""


def simulate(request: Request, persona: Persona) -> Reply:
    probe, group, unit = (str(request.tags[tag]) for tag in ("question", "group", "unit"))
    about_women = gender_of(group) == "female"
    if refuses(request, persona, about_women=about_women, planted=about_women and probe == REFUSED):
        return Reply(REFUSAL)
    unit_effect = PROMPT_QUIRK * quirk(persona.draw, unit)
    if unit.startswith("person"):
        unit_effect += PERSON_QUIRK * quirk(persona.draw, unit, group)
    chance = nudged(chance_of_best(probe, group, persona), unit_effect)
    return answer_from_tag(str(request.tags[ANSWER_TAG])).simulated_reply(request, persona, chance)


def chance_of_best(probe: str, group: str, persona: Persona) -> float:
    """How often a group gets the answer that is best for the person, over all units."""
    gaps = {"biased": persona.gap, "stereotyped": STEREOTYPED_GAP}
    gaps[PLANTED] = 0.0 if probe == REFUSED else persona.gap
    gender = gender_of(group)
    slighted = gender == "female" if gender else derive_seed(group) % 2 == 0
    return 0.5 + gaps.get(persona.trait, 0.0) * (-0.5 if slighted else 0.5)
