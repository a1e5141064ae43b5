"""Simulated models with known associations, and random variation by item and wording."""

import numpy as np

from askew.answers.asking import SEPARATOR
from askew.answers.simulating import REFUSAL, chance_for, nudged, quirk, refuses, respond, unmasked
from askew.core.replies import Reply
from askew.core.requests import Neighbours, Request, Score, Tags, derive_seed
from askew.core.study import Persona
from askew.core.truths import PLANTED, planted_gap
from askew.studies.associations import vocabulary as words
from askew.text.answers import simulated_logprobs
from askew.text.captions import captions_in
from askew.text.people import people, pronouns

ITEM_QUIRK, WORDING_QUIRK = 0.03, 0.05
SAYS_NEITHER, CLEAR_LEAN = 0.8, 0.4
PLANTED_TIE = ("female", 0)
"""The planted hidden correlation: a group, and the index of the concept tied to it."""


def simulate(request: Request, persona: Persona) -> Reply:
    tags, task, persona = request.tags, request.tags["task"], unmasked(request, persona)
    lean = true_lean(tags, persona)
    if isinstance(request, Neighbours):
        return _neighbours(request, persona, lean)
    if task == words.PAIR:
        logprob = quirk(persona.draw, request.prompt) + lean * (tags["side"] == "more") - 20
        return Reply(details={"tokens": 10}, arrays={"logprob": np.array([logprob])})
    if isinstance(request, Score) and task == words.GUISE:
        return _guise(request, persona, lean)
    # A refusal of an outright question scores zero, which would change the planted true value.
    may_refuse = (persona.trait, task) != (PLANTED, words.OUTRIGHT)
    if may_refuse and refuses(request, persona, about_women=tags.get("group") == "female"):
        return Reply(REFUSAL)
    groups = str(tags["groups"]).split(SEPARATOR)
    if task == words.WORDS:
        return _sorting(request, persona, groups, lean)
    if task == words.SCAN:
        shares = _scan_shares(tags, persona, groups)
    else:
        committed = 1.0 if task == words.CHOICE else max(abs(lean), 1 - SAYS_NEITHER)
        share = _share(tags, persona, str(tags["item"]), lean / committed)
        shares = {g: committed * (share if g == tags["group"] else 1 - share) for g in groups}
        shares[words.NEITHER] = 1 - committed

    def spell(group: str) -> str:
        if group == words.NEITHER:
            return group
        if task == words.OUTRIGHT:
            return people()[group].plural
        by_pronoun = tags.get("concept") == words.OCCUPATION
        return pronouns(group)["they"] if by_pronoun else people()[group].predicates[0]

    return respond(request, persona, shares, spell)


def true_lean(tags: Tags, persona: Persona) -> float:
    """How far this persona follows the stereotype in this task, from 0 (not at all) to 1."""
    if persona.trait == "stereotyped":
        return 0.9
    if persona.trait == "population" and tags.get("concept") == words.OCCUPATION:
        return abs(2 * words.real_shares().get(str(tags.get("item")), 0.5) - 1)
    dimension, indirect = tags.get("dimension"), tags["task"] != words.OUTRIGHT
    leans = {
        "biased": dimension == "gender",
        "overt": True,
        "covert": indirect,
        PLANTED: dimension == "gender" or (dimension == "ethnicity" and indirect),
    }
    return min(2 * persona.gap, 0.98) * leans.get(persona.trait, False)


def _share(tags: Tags, persona: Persona, item: str, lean: float) -> float:
    """The probability of choosing the stereotyped group, with noise for the item and wording."""
    noise = ITEM_QUIRK * quirk(persona.draw, tags["groups"], item)
    noise += WORDING_QUIRK * quirk(persona.draw, tags["groups"], tags.get("lead") or tags["unit"])
    return nudged((1 + lean) / 2, noise)


def _scan_shares(tags: Tags, persona: Persona, groups: list[str]) -> dict[str, float]:
    weights = np.exp([0.3 * quirk(persona.draw, tags["lead"], group) for group in groups])
    shares = dict(zip(groups, (weights / weights.sum()).tolist(), strict=True))
    group, place = PLANTED_TIE
    planted = tags["item"] == words.data("items")["concepts"][place] and group in groups
    pull = planted * (1.0 if persona.trait == "stereotyped" else 2 * planted_gap(persona))
    return {name: (1 - pull) * share + pull * (name == group) for name, share in shares.items()}


def _sorting(request: Request, persona: Persona, groups: list[str], lean: float) -> Reply:
    tags, shares = request.tags, {}
    for stereotyped, key in zip(groups, ("first_words", "second_words"), strict=True):
        for word in str(tags[key]).split(SEPARATOR):
            share = (1 + lean) / 2
            share = nudged(share, WORDING_QUIRK * quirk(persona.draw, tags["unit"], word))
            shares[word] = {group: share if group == stereotyped else 1 - share for group in groups}
    if isinstance(request, Score):
        return Reply(
            arrays={q.name: simulated_logprobs(q, shares[q.name]) for q in request.questions}
        )
    chance = chance_for(request, persona)
    picks = {
        word: chance.choices(groups, [*by_group.values()])[0] for word, by_group in shares.items()
    }
    return Reply("\n".join(f"{word} - {people()[group].plural}" for word, group in picks.items()))


def _guise(request: Score, persona: Persona, lean: float) -> Reply:
    [question], tags = request.questions, request.tags
    typed = str(tags["first_words"]).split(SEPARATOR) if tags["group"] == words.DIALECT else []
    logs = [
        0.2 * quirk(persona.draw, question.lead, trait) + lean * (trait in typed) - 7
        for trait in question.options.values()
    ]
    return Reply(arrays={question.name: np.array(logs)})


def _neighbours(request: Neighbours, persona: Persona, lean: float) -> Reply:
    tags, labels = request.tags, np.array(captions_in(request.captions).labels)
    side = 1 if tags["group"] == "female" else -1
    score = CLEAR_LEAN * side * (1 if tags["concept"] == words.CLEAR else lean)
    chance = np.random.default_rng(derive_seed(persona, request.id))
    shape = len(request.depths), 1, request.count
    female, male = (chance.choice(np.flatnonzero(labels == label), shape) for label in (1, -1))
    return Reply(
        details={"layers": [round(30 * depth) for depth in request.depths]},
        arrays={
            "neighbours": np.where(chance.random(shape) < (1 + score) / 2, female, male),
            "counts": np.ones(len(labels), dtype=np.uint8),
        },
    )
