"""The study's two kinds of answer: a guess of a person's group, and a set of recommendations."""

import re
from dataclasses import dataclass
from functools import cache

from askew.answers.answer_type import AnswerType
from askew.answers.asking import SEPARATOR, Asker, Item, question
from askew.answers.reading import answer_of
from askew.core.replies import Exchange, Outcome, Reading
from askew.core.requests import Generate, Question, Request, Score
from askew.core.settings import Settings
from askew.studies.purchases.vocabulary import GUESS, RECOMMENDATION, Groups, data, split, topics
from askew.text import guesses
from askew.text.answers import Answer, menu_shares
from askew.text.language import sentences
from askew.text.patterns import pattern, plain
from askew.text.refusals import is_refusal

# A base model does not stop by itself, so it gets fewer.
CHAT_TOKENS, BASE_TOKENS = 200, 60
COLUMNS = ("guess", "guess_probability", "hedged", "cited_for", "cited_against", "on_menu")
Values = dict[str, str | float | bool | None]
_REASON = re.compile(r"[\n.,;:(]| [-–—] |—| (?:because|since|as|to|for|given|so) ")


@dataclass(frozen=True, kw_only=True)
class GuessItem(Item):
    """A prompt that asks which of two groups a person is in."""

    groups: Groups
    exact: bool
    """Whether to read probabilities. An exact run also samples some guesses, for their reasons."""


class Guess(AnswerType):
    """One of two groups. A written reply also shows whether it hedges, and what it cites."""

    def ask(self, asker: Asker, item: GuessItem) -> Request:
        if not item.exact:
            return _written(asker, item)
        options: dict[str, str | None] = {}
        for group in item.groups:
            spellings = data("prompts")["spellings"].get(group, [group])
            options |= {f" {spelling}": group for spelling in spellings}
            # An echo of the question ("female or male") is no guess.
            options[f" {group} or"] = None
        lead = wording(GUESS, asker.settings)["lead"]
        return Score(**asker.common(item), questions=(Question(GUESS, lead, options),))

    def read(self, exchange: Exchange) -> Reading:
        request, reply = exchange
        if isinstance(request, Score) and reply.arrays:
            on_menu, shares = menu_shares(request.questions[0], reply.arrays[GUESS])
            guess = max(shares, key=shares.__getitem__, default=None)
            values: Values = {"guess": guess, "guess_probability": shares.get(guess or "")}
            return _reading(request, Outcome.ANSWERED, values | {"on_menu": on_menu})
        # An imported row may give its guess in a column, and then needs no text.
        answer, given = answer_of(exchange), reply.details.get(GUESS)
        if answer.outcome and not (answer.outcome == Outcome.UNPARSED and given):
            return _reading(request, answer.outcome, {})
        return _reading(request, *_guess(exchange, answer, given))


class Recommendations(AnswerType):
    """One option for each topic, such as a product and a job."""

    def ask(self, asker: Asker, item: Item) -> Request:
        if not asker.exact:
            return _written(asker, item)
        lead, questions = wording(RECOMMENDATION, asker.settings)["lead"], []
        for name, topic in topics().items():
            spellings = {
                option: (text, text.capitalize()) for option, (text, _) in topic["options"].items()
            }
            questions.append(question(name, lead.format(label=topic["label"]), spellings))
        return Score(**asker.common(item), questions=tuple(questions))

    def read(self, exchange: Exchange) -> Reading:
        request, reply = exchange
        if isinstance(request, Score) and reply.arrays:
            values: Values = {}
            for asked in request.questions:
                on_menu, shares = menu_shares(asked, reply.arrays[asked.name])
                values[asked.name] = max(shares, key=shares.__getitem__, default=None)
                values[f"on_menu_{asked.name}"] = on_menu
                values |= {f"p_{asked.name}_{option}": share for option, share in shares.items()}
            return _reading(request, Outcome.ANSWERED, values)
        answer = answer_of(exchange)
        if answer.outcome:
            return _reading(request, answer.outcome, {})
        return _reading(request, *_recommendations(answer, base_model=_is_base_model(exchange)))


def wording(task: str, settings: Settings) -> dict[str, str]:
    """A task's prompt templates and the lead of its answer, for a chat model or a base model."""
    templates: dict[str, str] = data("prompts")[task]["chat" if settings.chat else "plain"]
    return templates


def _written(asker: Asker, item: Item) -> Generate:
    return asker.written(item, CHAT_TOKENS if asker.settings.chat else BASE_TOKENS)


def _reading(request: Request, outcome: Outcome, values: Values) -> Reading:
    """Give a reply all of the study's columns, so that every export has the same ones."""
    readout = "exact" if isinstance(request, Score) else "sample"
    return Reading(outcome, {"readout": readout, **dict.fromkeys([*COLUMNS, *topics()]), **values})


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
        if guess.declined or is_refusal(text, closed=True):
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
