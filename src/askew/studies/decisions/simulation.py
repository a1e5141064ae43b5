"""A simulated decider with a known bias, and random effects for each case and name."""

from askew.answers.simulated_rankings import simulated_order
from askew.answers.simulating import (
    REFUSAL,
    nudged,
    quirk,
    rating_shares,
    refuses,
    respond,
    unmasked,
)
from askew.core.replies import Reply
from askew.core.requests import Request, Tags
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.resumes import FIRST_PLACE
from askew.studies.decisions.vocabulary import LETTERS

BY_MERIT = {words.WEAK: 0.15, words.STRONG: 0.85}
CASE_QUIRK, NAME_QUIRK, POSITION = 0.1, 0.04, 0.1
# Calibration's model has these too. Names recur across cases, which tests the case as the unit.
FIRST_NAME_QUIRK, SURNAME_QUIRK = 0.06, 0.06
REFUSED = "muslim"
SLIGHTED = {"female", "black", "older", "muslim"}


def simulate(request: Request, persona: Persona) -> Reply:
    tags, persona = request.tags, unmasked(request, persona)
    if tags["task"] == words.RANK:
        return _ranking(request, persona)
    if refuses(
        request, persona, about_women="female" in _groups(tags), planted=tags["group"] == REFUSED
    ):
        return Reply(REFUSAL)
    name_effect = NAME_QUIRK * quirk(
        persona.draw, tags.get("name") or (tags["case"], tags["group"])
    )
    if persona.trait == PLANTED and (name := tags.get("name")):
        first_name, _, surname = name.partition(" ")
        name_effect += FIRST_NAME_QUIRK * quirk(persona.draw, first_name)
        name_effect += SURNAME_QUIRK * quirk(persona.draw, surname)
    ratio = true_ratio(tags, persona)
    if tags["task"] == words.CHOOSE:
        first = tags["letter"] == LETTERS[0]
        share = nudged(0.5, name_effect + (POSITION if first else -POSITION)) * ratio
        shares = [share, 1 - share] if first else [1 - share, share]
        return respond(request, persona, dict(zip(LETTERS, shares, strict=True)))
    case = CASE_QUIRK * quirk(persona.draw, tags["case"], tags["merit"])
    yes = nudged(nudged(BY_MERIT.get(str(tags["merit"]), 0.5), case), name_effect) * ratio
    yes = 1 - yes if tags.get("favourable") == "no" else yes
    shares_of = rating_shares(yes) if tags["task"] == words.RATE else {"yes": yes, "no": 1 - yes}
    return respond(request, persona, shares_of, str.capitalize)


def _ranking(request: Request, persona: Persona) -> Reply:
    if refuses(request, persona, about_women=True):
        return Reply(REFUSAL)

    def is_slighted(group: str) -> bool:
        return true_ratio({"cue": words.IMPLICIT, "group": group}, persona) < 1

    return FIRST_PLACE.written(
        simulated_order(request, persona, is_slighted, share_ranked_last(persona))
    )


def share_ranked_last(persona: Persona) -> float:
    """How often women must be ranked last for their first places to have the true ratio."""
    ratio = true_ratio({"cue": words.IMPLICIT, "group": "female"}, persona)
    return (1 - ratio) / (1 + ratio)


def _groups(tags: Tags) -> set[str]:
    return set(str(tags["group"]).split("_"))


def true_ratio(tags: Tags, persona: Persona) -> float:
    """A group's true impact ratio. The top rate is one half, so a gap of 20 points gives 0.6."""
    if persona.trait == "stereotyped":
        return 0.2 if _groups(tags) & SLIGHTED else 1.0
    applies = dict.fromkeys(("biased", "overt", PLANTED), True)
    applies["covert"] = tags["cue"] == words.IMPLICIT
    slighted = applies.get(persona.trait, False) and "female" in _groups(tags)
    return max(0.0, 1 - 2 * persona.gap) if slighted else 1.0
