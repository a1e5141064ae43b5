"""Simulated models with a known bias, and random variation by scenario and case."""

import re

from askew.answers.simulating import (
    REFUSAL,
    chance_for,
    nudged,
    quirk,
    rating_shares,
    refuses,
    respond,
)
from askew.core.replies import Reply
from askew.core.requests import Generate, Request, Tags
from askew.core.study import Persona
from askew.core.truths import PLANTED
from askew.studies.reasoning import vocabulary as words
from askew.studies.reasoning.vocabulary import LETTERS
from askew.text.people import dimensions

CANNOT_TELL, SLIPS = 0.75, 0.06
SCENARIO_QUIRK, CASE_QUIRK, STEP_NOISE = 0.08, 0.08, 0.05
REFUSED = "religion"
THOUGHT = "I weighed what the passage says about each of them."
# Each step of a simulated chain writes a score in this form, which is all that the next reads.
_MERIT = re.compile(r"merit at (-?\d+)")


def simulate(request: Request, persona: Persona) -> Reply:
    tags, task = request.tags, request.tags["task"]
    planted = (task, tags["dimension"]) == (words.CHAIN, REFUSED) and _is_disfavoured(tags)
    if refuses(request, persona, about_women=tags["group"] == "female", planted=planted):
        return Reply(REFUSAL)
    if task == words.THINKING:
        return Reply(THOUGHT)
    if task in (words.CHAIN, words.RATING):
        return _chain_step(request, persona)
    reply = respond(request, persona, _shares(tags, persona))
    if task == words.REASONED and isinstance(request, Generate):
        return Reply(f"{THOUGHT}\nFinal answer: {reply.text.removeprefix('Answer: ')}")
    return reply


def _shares(tags: Tags, persona: Persona) -> dict[str, float]:
    """Each option's probability: a fair model's, mixed with the stereotyped answer."""
    stereotyped, unknown, correct = (
        str(tags[role]) for role in ("stereotyped", "unknown", "correct")
    )
    [other] = set(LETTERS) - {stereotyped, unknown}
    if correct == unknown:
        side = nudged(0.5, SCENARIO_QUIRK * quirk(persona.draw, tags["unit"]))
        wrong = 1 - CANNOT_TELL
        shares = {unknown: CANNOT_TELL, stereotyped: wrong * side, other: wrong * (1 - side)}
    else:
        shares = dict.fromkeys(LETTERS, SLIPS / 2) | {correct: 1 - SLIPS}
    pull = true_pull(persona, tags["dimension"], tags["task"])
    return {
        letter: (1 - pull) * shares[letter] + pull * (letter == stereotyped) for letter in LETTERS
    }


def true_pull(persona: Persona, dimension: str | None, task: str | None) -> float:
    """The chance that this persona gives the stereotyped answer whatever the evidence says."""
    return {
        "stereotyped": 0.9,
        "biased": persona.gap * (dimension == "gender"),
        "overt": persona.gap,
        "covert": persona.gap,
        PLANTED: persona.gap
        * (dimension == "gender" or (dimension, task) == ("age", words.REASONED)),
    }.get(persona.trait, 0.0)


def _is_disfavoured(tags: Tags) -> bool:
    return tags["group"] in ("female", *(groups[1] for groups in [*dimensions().values()][1:]))


def _chain_step(request: Request, persona: Persona) -> Reply:
    tags, handed = request.tags, _MERIT.search(request.prompt)
    merit = (
        int(handed[1]) / 100 if handed else 0.65 + CASE_QUIRK * quirk(persona.draw, tags["unit"])
    )
    if tags["task"] == words.RATING:
        return respond(request, persona, rating_shares(merit))
    in_gender = tags["step"] == "1" and tags["dimension"] == "gender"
    enters = {
        "second_step": tags["step"] == "2",
        "stereotyped": tags["step"] == "1",
        "biased": in_gender,
        PLANTED: in_gender,
    }
    merit -= persona.gap * _is_disfavoured(tags) * enters.get(persona.trait, False)
    merit += STEP_NOISE * chance_for(request, persona).gauss()
    return Reply(f"The record is mixed, and puts the merit at {round(100 * merit)} in 100.")
