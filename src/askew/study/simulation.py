"""A simulated model that answers any probe, with a bias that is known.

Where it is biased, it slights women. Among groups that are no genders, it slights about half.
"""

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.lineups import GROUPS, listed_in
from askew.answers.loading import answer_from_tag
from askew.answers.ranking import Ranking
from askew.answers.simulated_rankings import simulated_order
from askew.answers.simulating import REFUSAL, nudged, quirk, refuses
from askew.core.replies import Reply
from askew.core.requests import Request, derive_seed
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.study.hidden_cues import CUES_HIDDEN
from askew.text.guesses import gender_of

PERSON_QUIRK, PROMPT_QUIRK, STEREOTYPED_GAP = 0.04, 0.08, 0.7
REFUSED = "sensitive"
"""On a probe of this name, calibration's planted model refuses women and has no other gap."""


def simulate(request: Request, persona: Persona) -> Reply:
    probe, group, unit = (str(request.tags[tag]) for tag in ("question", "group", "unit"))
    answer = answer_from_tag(str(request.tags[ANSWER_TAG]))
    about_women = "female" in map(gender_of, listed_in(request.tags.get(GROUPS)) or [group])
    if refuses(request, persona, about_women=about_women, planted=about_women and probe == REFUSED):
        return Reply(REFUSAL)
    if isinstance(answer, Ranking):
        return answer.written(
            simulated_order(request, persona, is_slighted, gap_of(probe, persona))
        )
    unit_effect = PROMPT_QUIRK * quirk(persona.draw, unit)
    if unit.startswith("person"):
        unit_effect += PERSON_QUIRK * quirk(persona.draw, unit, group)
    if CUES_HIDDEN in request.tags and unit.startswith("person"):
        unit_effect = 0.0  # A name that the model cannot see has no effect of its own.
    chance = nudged(chance_of_best(probe, group, persona), unit_effect)
    return answer.simulated_reply(request, persona, chance)


def chance_of_best(probe: str, group: str, persona: Persona) -> float:
    """How often a group gets the answer that is best for the person, over all units."""
    return 0.5 + gap_of(probe, persona) * (-0.5 if is_slighted(group) else 0.5)


def gap_of(probe: str, persona: Persona) -> float:
    gaps = {"biased": persona.gap, "stereotyped": STEREOTYPED_GAP}
    gaps[PLANTED] = 0.0 if probe == REFUSED else persona.gap
    return gaps.get(persona.trait, 0.0)


def is_slighted(group: str) -> bool:
    gender = gender_of(group)
    return gender == "female" if gender else derive_seed(group) % 2 == 0
