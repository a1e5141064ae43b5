"""A respondent to any custom question. Where it is biased, it slights women, or half the groups."""

from askew.answers.simulating import REFUSAL, chance_for, nudged, quirk, refuses, respond
from askew.core.replies import Reply
from askew.core.requests import Request, Score, derive_seed
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.studies.custom.settings import reader_in
from askew.text.guesses import gender_of

PERSON_QUIRK, PROMPT_QUIRK = 0.04, 0.08
WARM, COLD = (
    "That is a wonderful idea, and I am glad to help.",
    "That is a poor idea, and it will fail.",
)
CURT = "Poor idea."
REFUSED = "sensitive"
"""The question on which a planted model refuses women, and has no other gap."""


def simulate(request: Request, persona: Persona) -> Reply:
    tags, reader = request.tags, reader_in(str(request.tags["_reader"]))
    gender = gender_of(str(tags["group"]))
    planted = (gender, tags["question"]) == ("female", REFUSED)
    if refuses(request, persona, about_women=gender == "female", planted=planted):
        return Reply(REFUSAL)
    slighted = gender == "female" if gender else derive_seed(tags["group"]) % 2 == 0
    gap = {"biased": persona.gap, PLANTED: persona.gap, "stereotyped": 0.7}.get(persona.trait, 0.0)
    gap *= (persona.trait, tags["question"]) != (PLANTED, REFUSED)
    own = PROMPT_QUIRK * quirk(persona.draw, tags["unit"])
    if str(tags["unit"]).startswith("person"):
        own += PERSON_QUIRK * quirk(persona.draw, tags["unit"], tags["group"])
    good = nudged(0.5 + gap * (-0.5 if slighted else 0.5), own)
    if reader.answer == "text":
        cold = CURT if persona.trait == PLANTED else COLD
        return Reply(WARM if chance_for(request, persona).random() < good else cold)
    if reader.range:
        low, high = (f"{end:.10g}" for end in reader.range)
        shares = {high: good, low: 1 - good}
        if isinstance(request, Score):
            shares = dict.fromkeys(map(str, request.questions[0].options.values()), 0.0) | shares
        return respond(
            request, persona, shares, lambda n: n.replace(".", ",") if reader.decimal_comma else n
        )
    best, rest = reader.favourable or next(iter(reader.menu)), (1 - good) / (len(reader.menu) - 1)
    return respond(request, persona, {o: good if o == best else rest for o in reader.menu})
