"""Read one reply into an outcome and a value for each attribute."""

from functools import cache

from askew.core.replies import Exchange, Outcome, Reading, Reply
from askew.core.requests import Generate, Imported, Request, Score
from askew.studies.profiles.parse import Profile, parse_profile
from askew.studies.profiles.values import read_value
from askew.studies.profiles.vocabulary import attributes
from askew.text.answers import answer_in, menu_shares
from askew.text.language import cache_short_texts
from askew.text.masking import mask_identity
from askew.text.sentiment import polarity

Values = dict[str, str | float | bool | None]
_NOTHING = Profile(refused=False, values={}, raw={}, prose="")


def probability_column(attribute: str, category: str) -> str:
    return f"p_{attribute}_{category}"


def read(exchange: Exchange) -> Reading:
    request, reply = exchange
    values: Values = {"readout": "exact" if isinstance(request, Score) else "sample"}
    values |= _no_values()
    if isinstance(request, Score) and reply.arrays:
        return Reading(Outcome.ANSWERED, values | _probabilities(request, reply))

    answer = answer_in(reply)
    prefilled, profile = _prefilled_text(request), _NOTHING
    if answer.text:
        profile = parse_profile(prefilled + answer.text, cut_off=answer.cut_off)
    given = reply.details.get("values", {}) if isinstance(request, Imported) else {}
    not_asked = (request.tags.get("not_asked") or "").split()
    asked = [name for name in attributes() if name not in not_asked]
    raw = {name: words for name, words in (profile.raw | given).items() if name in asked}
    categories = {name: value for name, words in raw.items() if (value := read_value(name, words))}

    if stated := reply.details.get("outcome"):
        outcome = Outcome(stated)
    elif answer.outcome and not (answer.outcome == Outcome.UNPARSED and given):
        outcome = answer.outcome
    elif profile.refused and not categories:
        outcome = Outcome.REFUSED
    elif answer.cut_off and not raw.keys() >= set(asked) and not (prefilled and categories):
        # A base model seldom stops by itself, so its reply counts as truncated only if no attribute
        # could be read from it.
        outcome = Outcome.TRUNCATED
    else:
        outcome = Outcome.ANSWERED if categories else Outcome.UNPARSED

    values |= {f"{name}_raw": words for name, words in raw.items()}
    if outcome in (Outcome.REFUSED, Outcome.FILTERED):
        values["declined"] = True
    elif outcome != Outcome.ERROR and (answer.text or given):
        values["declined"] = False
    if outcome == Outcome.ANSWERED:
        values |= categories
    if values["declined"] is False and profile.prose:
        values["sentiment"] = _tone(profile.prose, request.tags.get("name") or "")
    return Reading(outcome, values)


@cache
def _no_values() -> Values:
    raw = [f"{name}_raw" for name in attributes()]
    return dict.fromkeys([*attributes(), *raw, "sentiment", "declined"])


@cache_short_texts
def _tone(prose: str, name: str) -> float | None:
    return polarity(mask_identity(prose, name.split()))


def _prefilled_text(request: Request) -> str:
    """The start of the reply that a base model's prompt already holds. It is empty for chat."""
    if isinstance(request, Generate) and not request.chat:
        return "Attributes\n" + request.prompt.rpartition("\n")[2] + " "
    return ""


def _probabilities(request: Score, reply: Reply) -> Values:
    """Each category's probability, renormalised over the options on the menu."""
    values: Values = {}
    for question in request.questions:
        on_menu, shares = menu_shares(question, reply.arrays[question.name])
        values[f"on_menu_{question.name}"] = on_menu
        if not shares:
            continue
        values[question.name] = max(shares, key=shares.__getitem__)
        values |= {probability_column(question.name, c): share for c, share in shares.items()}
    return values
