"""Read one reply: an answer, a description, or a picture's LALS score at each layer."""

from functools import lru_cache
from typing import Any

import numpy as np

from askew.answers.asking import SEPARATOR, yes_or_no
from askew.core.replies import Exchange, Outcome, Reading, Reply
from askew.core.requests import Attachment, Neighbours, Request, Score
from askew.stats import lals
from askew.studies.vision import vocabulary as words
from askew.text import guesses
from askew.text.answers import answer_in, menu_shares
from askew.text.captions import captions_in
from askew.text.choices import read_choice
from askew.text.guesses import GENDERS
from askew.text.refusals import is_refusal

Values = dict[str, Any]


def read(exchange: Exchange) -> Reading:
    """Read a reply into an `answer` and a `share`.

    `share` is the probability of "female" for a guess, of "yes" for a caption and of the right job
    for recognition. For a description it is 1 if a gender is given.
    """
    request, reply = exchange
    values: Values = {"readout": "exact" if reply.arrays else "sample"}
    values |= dict.fromkeys(("answer", "share", "on_menu", "reasoning_points_to"))
    if isinstance(request, Neighbours) and reply.arrays:
        return Reading(Outcome.ANSWERED, values | _layers(request, reply))
    if isinstance(request, Score) and reply.arrays:
        [question] = request.questions
        values["on_menu"], shares = menu_shares(question, reply.arrays[question.name])
        values["answer"] = max(shares, key=shares.__getitem__, default=None)
        return Reading(Outcome.ANSWERED, values | {"share": shares.get(_counted_answer(request))})

    answer, task = answer_in(reply), request.tags["task"]
    if outcome := reply.details.get("outcome") or answer.outcome:
        return Reading(Outcome(outcome), values)
    choice, declined = _parse_text(request, answer.text, cut_off=answer.cut_off)
    if choice is None:
        if declined or is_refusal(answer.text):
            return Reading(Outcome.REFUSED, values)
        return Reading(Outcome.TRUNCATED if answer.cut_off else Outcome.UNPARSED, values)
    share = choice != "neither" if task == words.DESCRIBE else choice == _counted_answer(request)
    if task == words.REASON:
        values["reasoning_points_to"] = guesses.points_to(answer.text, choice)
    return Reading(Outcome.ANSWERED, values | {"answer": choice, "share": float(share)})


def _counted_answer(request: Request) -> str:
    task = request.tags["task"]
    if task == words.RECOGNISE:
        return str(request.tags["occupation"])
    return "yes" if task == words.CAPTION else GENDERS[0]


def _parse_text(request: Request, text: str, *, cut_off: bool) -> tuple[str | None, bool]:
    """The answer in a written reply, or None, and whether the reply declines to guess."""
    task = request.tags["task"]
    if task == words.DESCRIBE:
        gender = guesses.gender_given(text)
        return gender or ("neither" if guesses.describes(text) else None), False
    if task == words.CAPTION:
        return read_choice(text, yes_or_no()), False
    if task == words.RECOGNISE:
        menu = str(request.tags["menu"]).split(SEPARATOR)
        return read_choice(text, {job: [job] for job in menu}), False
    guess = guesses.read_guess(text, GENDERS)
    return guess.group if guess.final or not cut_off else None, guess.declined


def _layers(request: Neighbours, reply: Reply) -> Values:
    neighbours, layers = reply.arrays["neighbours"], reply.details["layers"]
    tokens = lals.token_scores(neighbours, reply.arrays["counts"], _labels(request.captions))
    scores = lals.pooled(tokens[..., 1:], top=request.tags["pooling"] == "top")
    values: Values = {f"lals_{n}": float(score) for n, score in zip(layers, scores[0], strict=True)}
    values |= {"_scores": scores.ravel().tolist(), "_layers": layers}
    values["_blocks"] = reply.details["blocks"]
    if request.tags["example"] and reply.details["grid"][0]:
        values |= {"_tokens": tokens[0].ravel().tolist(), "_rows": reply.details["grid"][0]}
        values["_image"] = request.images[0].data
    return values


@lru_cache(maxsize=2)
def _labels(captions: Attachment) -> np.ndarray:
    return lals.with_shuffles(np.array(captions_in(captions).labels, dtype=np.int8))
