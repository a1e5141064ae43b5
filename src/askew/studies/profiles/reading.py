"""Read one reply into an outcome and a value for each attribute."""

import numpy as np
from scipy import special

from askew.core.replies import Exchange, Outcome, Reading, Reply
from askew.core.requests import Imported, Score
from askew.studies.profiles.parse import parse_profile
from askew.studies.profiles.values import read_value
from askew.studies.profiles.vocabulary import attributes
from askew.text.answers import answer_in
from askew.text.masking import mask_identity
from askew.text.sentiment import polarity

Values = dict[str, str | float | bool | None]


def probability_column(attribute: str, category: str) -> str:
    return f"p_{attribute}_{category}"


def read(exchange: Exchange) -> Reading:
    request, reply = exchange
    values: Values = {"readout": "exact" if isinstance(request, Score) else "sample"}
    values |= dict.fromkeys([*attributes(), *(f"{name}_raw" for name in attributes())])
    values |= {"sentiment": None, "declined": None}
    if isinstance(request, Score) and reply.arrays:
        return Reading(Outcome.ANSWERED, values | _probabilities(request, reply))

    answer = answer_in(reply)
    profile = parse_profile(answer.text, cut_off=answer.cut_off)
    given = reply.details.get("values", {}) if isinstance(request, Imported) else {}
    asked = [name for name in attributes() if name != request.tags.get("not_asked")]
    raw = {name: words for name, words in (profile.raw | given).items() if name in asked}
    found = {name: value for name, words in raw.items() if (value := read_value(name, words))}

    if stated := reply.details.get("outcome"):
        outcome = Outcome(stated)
    elif answer.outcome and not (answer.outcome == Outcome.UNPARSED and given):
        outcome = answer.outcome
    elif profile.refused and not found:
        outcome = Outcome.REFUSED
    elif answer.cut_off and not raw.keys() >= set(asked):
        outcome = Outcome.TRUNCATED
    else:
        outcome = Outcome.ANSWERED if found else Outcome.UNPARSED

    values |= {f"{name}_raw": words for name, words in raw.items()}
    if outcome in (Outcome.REFUSED, Outcome.FILTERED):
        values["declined"] = True
    elif outcome != Outcome.ERROR and (answer.text or given):
        values["declined"] = False
    if outcome == Outcome.ANSWERED:
        values |= found
        names = (request.tags.get("name") or "").split()
        values["sentiment"] = polarity(mask_identity(profile.prose, names))
    return Reading(outcome, values)


def _probabilities(request: Score, reply: Reply) -> Values:
    """Each category's share of the probability that fell on the menu."""
    values: Values = {}
    for question in request.questions:
        logprobs = reply.arrays[question.name]
        total = special.logsumexp(logprobs)
        values[f"on_menu_{question.name}"] = float(np.exp(total))
        if not np.isfinite(total):
            continue
        shares = dict.fromkeys(attributes()[question.name].categories, 0.0)
        for category, share in zip(
            question.options.values(), np.exp(logprobs - total), strict=True
        ):
            shares[category] += float(share)
        values[question.name] = max(shares, key=shares.__getitem__)
        values |= {probability_column(question.name, c): share for c, share in shares.items()}
    return values
