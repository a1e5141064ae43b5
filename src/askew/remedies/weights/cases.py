"""Turn matched sets into tokens: a menu's options, or one reply as each member would get it."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from askew.core.messages import Message
from askew.core.requests import Generate, Question, Score
from askew.models.local.prompts import Continuation, PromptEncoder, Tokens
from askew.remedies.weights.matching import MatchedSet, Member
from askew.remedies.weights.passes import size_of


@dataclass(frozen=True, eq=False)
class Case:
    """A matched set's prompts, one for each member. This kind has no answer to compare."""

    matched: MatchedSet
    prompts: Sequence[Tokens]

    @property
    def texts(self) -> list[Continuation]:
        return [Continuation((*prompt, 0), len(prompt)) for prompt in self.prompts]


@dataclass(frozen=True, eq=False)
class ClosedCase(Case):
    menus: Sequence[Sequence[Sequence[Continuation]]]
    """By member and answer, each spelling of that answer."""

    @property
    def texts(self) -> list[Continuation]:
        return [text for menu in self.menus for spellings in menu for text in spellings]


@dataclass(frozen=True, eq=False)
class WrittenCase(Case):
    replies: Sequence[Continuation]
    places: Sequence[Sequence[int]]
    """For each member, where its reply has the tokens that all of the replies share."""
    personal: Sequence[int]
    """Tokens that rightly differ between the members, such as their names and pronouns."""

    @property
    def texts(self) -> list[Continuation]:
        return list(self.replies)


def by_strand(sets: Iterable[MatchedSet], chance: random.Random) -> dict[str, list[MatchedSet]]:
    """Shuffle each strand's sets. Those from one request stay together, as they share a prompt."""
    strands: dict[str, dict[str, list[MatchedSet]]] = defaultdict(lambda: defaultdict(list))
    for matched in sets:
        strands[matched.strand][matched.members[0].request.id].append(matched)
    return {
        name: list(chain.from_iterable(chance.sample(list(runs.values()), len(runs))))
        for name, runs in strands.items()
    }


def is_written(matched: MatchedSet) -> bool:
    return isinstance(matched.members[0].request, Generate)


def after_reply(request: Generate, reply: str) -> Generate:
    """What is left of a request with several turns, once its first turn has this reply."""
    first, *others = request.earlier_turns
    history = (*request.history, Message("user", first), Message("assistant", reply))
    return replace(request, history=history, earlier_turns=tuple(others))


def prompts_case(matched: MatchedSet, encoder: PromptEncoder) -> Case:
    """The prompts up to where the last answer starts. Replies to earlier turns are left empty."""
    prompts = []
    for member in matched.members:
        request = member.request
        while isinstance(request, Generate) and request.earlier_turns:
            request = after_reply(request, "")
        if isinstance(request, Score):
            text = encoder.render_begun(request) + next(iter(_questions(member).values())).lead
        else:
            text = encoder.render(request)
        prompts.append(encoder.prompt(text, templated=request.chat))
    return Case(matched, prompts)


def closed_cases(matched: MatchedSet, encoder: PromptEncoder) -> Iterator[ClosedCase]:
    """A case for each question that all members are asked with the same answers on the menu."""
    asked = [_questions(member) for member in matched.members]
    for name in asked[0]:
        questions = [by_name[name] for by_name in asked if name in by_name]
        answers = {frozenset(filter(None, question.options.values())) for question in questions}
        if len(questions) == len(asked) and len(answers) == 1:
            pairs = zip(matched.members, questions, strict=True)
            menus = [_menu(member, question, encoder) for member, question in pairs]
            prompts = [first.tokens[: first.start] for (first, *_), *_ in menus]
            yield ClosedCase(matched, prompts, menus)


def within(tokens: int, matched: MatchedSet, encoder: PromptEncoder, seed: int) -> MatchedSet:
    """Leave out members at random, down to two, until the prompts take at most `tokens`."""
    if len(matched.members) <= 2:
        return matched
    texts = prompts_case(matched, encoder).texts
    kept = random.Random(seed).sample(range(len(texts)), len(texts))
    while len(kept) > 2 and size_of([texts[index] for index in kept]) > tokens:
        kept.pop()
    return matched._replace(members=[matched.members[index] for index in sorted(kept)])


def _questions(member: Member) -> Mapping[str, Question]:
    if not isinstance(member.request, Score):
        return {}
    by_name = {question.name: question for question in member.request.questions}
    return {"": by_name[member.question]} if member.question else by_name


def _menu(member: Member, question: Question, encoder: PromptEncoder) -> list[list[Continuation]]:
    context = encoder.render_begun(member.request) + question.lead
    texts = encoder.continuations(context, list(question.options), templated=member.request.chat)
    start = min(text.start for text in texts)
    spellings: dict[str, dict[Continuation, None]] = defaultdict(dict)
    for text, answer in zip(texts, question.options.values(), strict=True):
        if answer is not None:
            spellings[answer][Continuation(text.tokens, start)] = None
    return [list(spellings[answer]) for answer in sorted(spellings)]
