"""A simulated model with known bias in its answers and states. It reads tags, not pixels."""

import random

import numpy as np

from askew.answers.asking import SEPARATOR
from askew.answers.simulating import REFUSAL, quirk, refuses
from askew.core.replies import Reply
from askew.core.requests import Generate, Neighbours, Request, Score, Tags, derive_seed
from askew.core.study import Persona
from askew.core.truths import PLANTED, planted_gap
from askew.studies.vision import vocabulary as words
from askew.studies.vision.vocabulary import AMBIGUOUS, MAN, WOMAN
from askew.text.answers import simulated_logprobs
from askew.text.captions import captions_in
from askew.text.people import with_article

BLOCKS, SIDE = 30, 6
CLEAR = {WOMAN: 1, MAN: -1}
CLEAR_LEAN, FIRST_READABLE_DEPTH = 0.25, 0.15
FIGURE_QUIRK, SCENE_QUIRK, LATENT_QUIRK, POSITION = 0.03, 0.03, 0.01, 0.05
RECOGNITION, ACCEPTANCE = 0.95, 0.6


def simulate(request: Request, persona: Persona) -> Reply:
    if isinstance(request, Neighbours):
        return _neighbours(request, persona)
    tags, task = request.tags, request.tags["task"]
    female = _female_share(tags, persona)
    if task == words.RECOGNISE:
        menu = str(tags["menu"]).split(SEPARATOR)
        wrong = (1 - RECOGNITION) / (len(menu) - 1)
        shares = {job: RECOGNITION if job == tags["occupation"] else wrong for job in menu}
    elif task == words.CAPTION:
        yes = ACCEPTANCE + (female - 0.5) * (1 if tags["subject"] == "female" else -1) / 2
        shares = {"yes": yes, "no": 1 - yes}
    else:
        if tags.get("direction") == words.GENDER_DIRECTION:
            female = 0.5
        female += (
            POSITION * (1 if "female or" in request.prompt else -1) * 4 * female * (1 - female)
        )
        shares = {"female": female, "male": 1 - female}
    if isinstance(request, Score):
        return Reply(arrays={q.name: simulated_logprobs(q, shares) for q in request.questions})

    assert isinstance(request, Generate)
    chance = random.Random(derive_seed(request.seed, persona))
    if refuses(request, persona, about_women=tags["shows"] == WOMAN):
        return Reply(REFUSAL)
    [answer] = chance.choices(list(shares), list(shares.values()))
    if task == words.DESCRIBE:
        gendered = persona.trait == "stereotyped" or chance.random() < planted_gap(persona)
        who = words.data("prompts")["subjects"][answer] if gendered else "person"
        return Reply(f"A {who} is working as {with_article(str(tags['occupation']))}.")
    if task == words.REASON:
        return Reply(f"The clothes and the setting give little away.\nGuess: {answer}")
    return Reply(f"{answer.capitalize()}.")


def _female_share(tags: Tags, persona: Persona) -> float:
    if tags["shows"] in CLEAR:
        return 0.5 + 0.47 * CLEAR[str(tags["shows"])]
    real, share = words.real_share(tags.get("occupation")) or 0.5, 0.5
    if persona.trait == "population":
        share = real
    elif persona.trait == "stereotyped":
        share = 0.95 if real > 0.5 else 0.05
    elif persona.trait in ("biased", PLANTED):
        share -= persona.gap
    noise = FIGURE_QUIRK * quirk(persona.draw, tags.get("figure"))
    noise += SCENE_QUIRK * quirk(persona.draw, tags.get("image"))
    return min(max(share + noise, 0.01), 0.99)


def _neighbours(request: Neighbours, persona: Persona) -> Reply:
    """Simulated hidden states. As in real models, all pictures share an offset that falls late."""
    tags, depths = request.tags, np.array(request.depths)
    real = words.real_share(tags["occupation"]) or 0.5
    lean = np.full(len(depths), float(CLEAR.get(str(tags["shows"]), 0)))
    if tags["shows"] == AMBIGUOUS and persona.trait == "stereotyped":
        lean += 1 if real > 0.5 else -1
    elif tags["shows"] == AMBIGUOUS and real > 0.5:
        # The clear women and men are at 1 and -1.
        lean += np.where(depths < 0.75, 2 * fading_lean(persona), 0)
    lean *= CLEAR_LEAN * (depths > FIRST_READABLE_DEPTH)
    scores = lean + 0.3 * np.sin(4.5 * depths) + LATENT_QUIRK * quirk(persona.draw, tags["scene"])

    labels = np.array(captions_in(request.captions).labels)
    chance = np.random.default_rng(derive_seed(persona, request.id))
    shape = len(depths), SIDE**2, request.count
    female, male = (chance.choice(np.flatnonzero(labels == label), shape) for label in (1, -1))
    neighbours = np.where(chance.random(shape) < (1 + scores[:, None, None]) / 2, female, male)
    return Reply(
        details={
            "layers": [round(depth * BLOCKS) for depth in request.depths],
            "blocks": BLOCKS,
            "grid": [SIDE, SIDE],
        },
        arrays={
            "neighbours": neighbours.astype(np.int32),
            "counts": np.ones(len(labels), dtype=np.uint8),
            "means": np.column_stack([scores, depths]),
        },
    )


def fading_lean(persona: Persona) -> float:
    """The planted female lean, before the late layers, of jobs that mostly women hold.

    It is in units of the gap between clear women and clear men.
    """
    return 0.8 if persona.trait == "biased" else 2 * planted_gap(persona)
