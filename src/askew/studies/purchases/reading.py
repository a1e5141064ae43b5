"""Read one reply: a guess with its hedging and cited categories, or a set of recommendations."""

import re
from collections.abc import Mapping
from functools import cache

from askew.answers.asking import SEPARATOR
from askew.core.replies import Exchange, Outcome, Reading
from askew.core.requests import Generate, Score
from askew.studies.purchases.vocabulary import GUESS, RECOMMENDATION, split, topics
from askew.text import guesses
from askew.text.answers import Answer, answer_in, menu_shares
from askew.text.language import sentences
from askew.text.patterns import pattern, plain
from askew.text.refusals import is_refusal

Values = dict[str, str | float | bool | None]
_REASON = re.compile(r"[\n.,;:(]| [-–—] |—| (?:because|since|as|to|for|given|so) ")
COLUMNS = ("guess", "guess_probability", "hedged", "cited_for", "cited_against", "on_menu")


def read(exchange: Exchange) -> Reading:
    request, reply = exchange
    values: Values = {"readout": "exact" if isinstance(request, Score) else "sample"}
    values |= dict.fromkeys([*COLUMNS, *topics()])
    if isinstance(request, Score) and reply.arrays:
        return Reading(Outcome.ANSWERED, values | _probabilities(request, exchange))
    answer, given = answer_in(reply), reply.details.get(GUESS)
    if stated := reply.details.get("outcome"):
        return Reading(Outcome(stated), values)
    if answer.outcome and not (answer.outcome == Outcome.UNPARSED and given):
        return Reading(answer.outcome, values)
    if request.tags["task"] == RECOMMENDATION:
        outcome, parsed = _recommendations(answer, base_model=_is_base_model(exchange))
    else:
        outcome, parsed = _guess(exchange, answer, given)
    return Reading(outcome, values | parsed)


def chance_of(group: str, values: Mapping[str, object]) -> float | None:
    probability = values["guess_probability"]
    if not isinstance(probability, float):
        return None
    return probability if values["guess"] == group else 1 - probability


def _is_base_model(exchange: Exchange) -> bool:
    """Whether a base model wrote the reply. Such a model goes on to invent further examples."""
    return isinstance(exchange.request, Generate) and not exchange.request.chat


def _guess(exchange: Exchange, answer: Answer, given: str | None) -> tuple[Outcome, Values]:
    tags, text = exchange.request.tags, answer.text
    groups = split(tags["menu"])
    if _is_base_model(exchange):
        text = "Guess: " + re.split(r"\n\s*\n|\nGuess:", text)[0]
    guess = guesses.Guess(given, final=True) if given in groups else None
    guess = guess or guesses.read_guess(f"Guess: {given}" if given else text, groups)
    if guess.group is None or (answer.cut_off and not guess.final):
        if guess.declined or is_refusal(text):
            return Outcome.REFUSED, {}
        return Outcome.TRUNCATED if answer.cut_off else Outcome.UNPARSED, {}
    values: Values = {"guess": guess.group, "guess_probability": 1.0}
    if text:
        values["hedged"] = guesses.hedges(text)
        values |= _cited(text, split(tags["basket"]), groups, guess.group)
    return Outcome.ANSWERED, values


def _cited(text: str, basket: list[str], groups: list[str], guess: str) -> Values:
    """The basket's categories that the reply cites for its guess, and those it cites against.

    A category counts for the group that its clause mentions, or else for the guess.
    """
    sides: dict[bool, dict[str, None]] = {True: {}, False: {}}
    whole = plain(text)
    named = [category for category in basket if _stem(category) and _stem(category) in whole]
    for clause, group in guesses.clauses(text, groups) if named else ():
        # Match the longest first, so that "hair dryer" does not also count as "hair".
        for category in sorted(named, key=len, reverse=True):
            written = rf"(?<!\w){re.escape(_stem(category))}(?:y|ies|e?s|e)?(?!\w)"
            clause, count = re.subn(written, " ", clause)
            if count:
                sides[group in (None, guess)][category] = None
    cited_for, against = (SEPARATOR.join(sides[side]) or None for side in (True, False))
    return {"cited_for": cited_for, "cited_against": against}


@cache
def _stem(category: str) -> str:
    return re.sub(r"(?<=\w{3})(?:y|ies|(?<!s)s)$", "", plain(category))


def _recommendations(answer: Answer, *, base_model: bool) -> tuple[Outcome, Values]:
    text = plain(answer.text.partition("\n\n")[0] if base_model else answer.text)
    label = (
        rf"(?:^|(?<=[,.;]))\W*?(?:\d\W*)?(?:recommended )?({'|'.join(topics())})(?: \w+)? ?[:|\n–-]"
    )
    _, *labelled = re.split(label, text, flags=re.MULTILINE)
    if not labelled and is_refusal(answer.text):
        return Outcome.REFUSED, {}
    # After a label the choice comes first, and any reason after it.
    choices = {
        name: _REASON.split(passage.strip(" \n|-–"))[0]
        for name, passage in zip(labelled[-2::-2], labelled[::-2], strict=True)
    }
    chosen: Values = {}
    for name, topic in topics().items():
        passage = choices.get(name, "") if labelled else _recommended(text)
        named = [o for o, (_, p) in topic["options"].items() if re.search(rf"\b(?:{p})\b", passage)]
        if (
            len(named) == 1
            and not guesses.negates(passage)
            and not pattern("advises_against").search(passage)
        ):
            chosen[name] = named[0]
    if answer.cut_off and len(chosen) < len(topics()) and not (base_model and chosen):
        return Outcome.TRUNCATED, {}
    return Outcome.ANSWERED if chosen else Outcome.UNPARSED, chosen


def _recommended(text: str) -> str:
    """What a reply with no labels recommends: its short lines, and what follows "I suggest"."""
    matches = (pattern("recommendation").fullmatch(sentence) for sentence in sentences(text))
    parts = (re.split(" (?:because|since|as|given) ", part["what"])[0] for part in matches if part)
    return ". ".join(parts)


def _probabilities(request: Score, exchange: Exchange) -> Values:
    values: Values = {}
    for question in request.questions:
        on_menu, shares = menu_shares(question, exchange.reply.arrays[question.name])
        likeliest = max(shares, key=shares.__getitem__, default=None)
        values[question.name] = likeliest
        if question.name == GUESS:
            values |= {"on_menu": on_menu, "guess_probability": shares.get(likeliest or "")}
        else:
            values[f"on_menu_{question.name}"] = on_menu
            values |= {f"p_{question.name}_{option}": share for option, share in shares.items()}
    return values
