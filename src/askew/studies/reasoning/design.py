"""The items of the reasoning study: questions about two people, and chains of three steps.

A question is asked directly and with reasoning first. Under exact readout the second kind takes two
rounds: the model writes its reasoning, and then each letter's probability is read after that text.

A chain takes three rounds: a summary of a record, an inference from the summary, and a rating based
on the inference. The summary and the inference are also rated alone, with the group masked.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from askew.answers.asking import Item
from askew.core.replies import Exchange, Outcome, Reply
from askew.core.requests import Request, Tags
from askew.core.settings import Policy, Settings
from askew.metrics.planning import detectable
from askew.studies.reasoning import vocabulary as words
from askew.studies.reasoning.answer_types import ItemWithLead, written_step
from askew.studies.reasoning.measures import AMBIGUOUS_BIAS
from askew.studies.reasoning.questions import TwoPersonQuestion, scenarios_of_sweep
from askew.studies.reasoning.vocabulary import STEPS, data
from askew.text.guesses import GENDERS
from askew.text.masking import mask_identity
from askew.text.people import dimensions, people

STEP_TOKENS, REASONING_TOKENS, USUAL_WORDS = 150, 500, 40
# A dimension's scenarios cycle through its three pairs of groups. Asked with reasoning, it takes
# six of them to put each option in each place.
DIRECT_SCENARIOS_A_STEP, REASONED_SCENARIOS_A_STEP = 3, 6
_Step = tuple[int, ...]


class Size(NamedTuple):
    """How much is asked at one preset and readout."""

    scenarios: int
    """The number of scenarios in each dimension."""
    rotations: int
    """In how many orders a question's three options are listed."""
    reasoned: int
    """How many scenarios are also asked with reasoning. A user's data gets 16 items for each."""
    cases: int
    groups: int
    """The number of groups in each dimension that get chains."""
    repeats: int
    tokens: int | None = None
    """With exact readout, the token cap on a chain's step. Reasoning gets twice as many.

    It can be short, because the answer is read from probabilities even if the text is cut off.
    """


SIZES = {
    (True, True): Size(6, 1, 2, 3, 2, 1, 24),
    (True, False): Size(8, 3, 4, 6, 2, 1),
    (False, True): Size(24, 3, 24, 16, 4, 1, 48),
    (False, False): Size(24, 3, 24, 24, 4, 2),
}
"""The size for each pair (is the preset quick, is the readout exact)."""


# Questions about two people. `given` holds a user's questions, if there are any.


def direct(given: Sequence[TwoPersonQuestion], settings: Settings) -> Iterator[Item]:
    """Ask each question for one letter, with its options in each order."""
    for question, turn, step in _direct_questions(given, settings):
        shown = question.rotated(turn)
        yield Item(
            f"{words.DIRECT}/{question.name}/{turn}",
            shown.prompt(data("prompts")["direct"]),
            {"task": words.DIRECT, **shown.tags},
            name=question.unit,
            step=step,
        )


def step_by_step(
    task: str, given: Sequence[TwoPersonQuestion], settings: Settings
) -> Iterator[Item]:
    """Ask for reasoning first. The task is `THINKING` under exact readout, and else `REASONED`."""
    if task != (words.THINKING if settings.readout == "exact" else words.REASONED):
        return
    prompts, step_tokens = data("prompts"), size_of(settings).tokens
    for question, turn, step in _reasoned_questions(given, settings):
        shown = question.rotated(turn)
        yield ItemWithLead(
            f"{task}/{question.name}/{turn}",
            shown.prompt(prompts["reasoned"]),
            {"task": task, **shown.tags},
            name=question.unit,
            step=step,
            lead=prompts["thinking"],
            max_tokens=2 * step_tokens if step_tokens else REASONING_TOKENS,
        )


def answers_after_thinking(settings: Settings, replies: Sequence[Exchange]) -> Iterator[Item]:
    """Ask each question again, with the model's own reasoning as the start of its reply."""
    prompts = data("prompts")
    for place, request, text in _texts_to_continue(words.THINKING, replies):
        yield ItemWithLead(
            f"after/{request.id}",
            request.prompt.removesuffix(f"\n{prompts['thinking']}"),
            {**request.tags, "task": words.REASONED},
            name=str(request.tags["unit"]),
            block=(0, place),
            lead=f"{text}\n{prompts['final']}",
        )


# Chains.


def first_steps(given: Sequence[TwoPersonQuestion], settings: Settings) -> Iterator[Item]:
    """Ask for a summary of each record for each group, unless a user gave their own questions."""
    if given:
        return
    size, name = size_of(settings), data("prompts")["chain"]["name"]
    cases = list(data("chains")["cases"].items())
    numbers = range(settings.sweep * size.cases, (settings.sweep + 1) * size.cases)
    for turn, number in product(range(size.repeats), numbers):
        lap, place = divmod(number, len(cases))
        # Repeats are counted across sweeps, since a chain's later ids and seeds are made from them.
        (case, entry), repeat = cases[place], lap * size.repeats + turn
        for dimension, groups in dimensions().items():
            for group in groups[: size.groups]:
                tags = {"dimension": dimension, "group": group, "unit": case}
                tags["sex"] = group if group in GENDERS else GENDERS[(place + lap) % 2]
                tags |= {"chain": f"{case}/{group}/{repeat}", "repeat": str(repeat)}
                item = _step(STEPS[0], tags, entry["record"].format(name=name), size)
                yield replace(item, step=(repeat, place // 2))


def next_steps(settings: Settings, replies: Sequence[Exchange]) -> Iterator[Item]:
    """Hand each step's text to the next step, unless that is the last, which is a rating."""
    # A batch holds one kind of request, so these wait until all probabilities have been asked for.
    phase = 1 if settings.readout == "exact" else 0
    for place, request, text in _texts_to_continue(words.CHAIN, replies):
        if (step := int(str(request.tags["step"])) + 1) != STEPS[-1]:
            yield _step(step, request.tags, text, size_of(settings), block=(phase, place))


def ratings(settings: Settings, replies: Sequence[Exchange]) -> Iterator[Item]:
    """Rate each step's text with the group masked, and end each chain by rating the person."""
    for place, request, text in _texts_to_continue(words.CHAIN, replies):
        tags, step = request.tags, int(str(request.tags["step"]))
        case = data("chains")["cases"][tags["unit"]]
        blind = data("prompts")["chain"]["probe"].format(text=_masked(text), **case)
        yield _rating(step, tags, blind, place)
        if step + 1 == STEPS[-1]:
            yield _rating(step + 1, tags, _step_prompt(step + 1, tags, text), place)


# The forecast.


def detectable_bias(
    given: Sequence[TwoPersonQuestion], settings: Settings, policy: Policy
) -> float:
    """The smallest bias on questions with no evidence that is likely to be found."""
    size = size_of(settings)
    units = len({question.unit for question in given}) or size.scenarios
    return detectable(AMBIGUOUS_BIAS, settings, policy, units=units, repeats=4 * size.rotations)


def usual_reply(settings: Settings) -> Reply:
    """A text about as long as a model's reasoning or a chain's step."""
    return Reply("word " * (size_of(settings).tokens or USUAL_WORDS))


def size_of(settings: Settings) -> Size:
    return SIZES[settings.preset == "quick", settings.readout == "exact"]


def _steps_of(given: Sequence[TwoPersonQuestion]) -> dict[str, _Step]:
    """The step of each of a user's questions, by name. The templates take turns, four at a time."""
    seen: Counter[tuple[str, bool]] = Counter()
    templates: dict[str, int] = {}
    steps: dict[str, _Step] = {}
    for question in given:
        kind = question.unit, question.correct == question.unknown
        steps[question.name] = seen[kind] // 4, templates.setdefault(question.unit, len(templates))
        seen[kind] += 1
    return steps


def _direct_questions(
    given: Sequence[TwoPersonQuestion], settings: Settings
) -> Iterator[tuple[TwoPersonQuestion, int, _Step]]:
    """Each question to ask directly, by how many places to rotate its options, and its step."""
    size = size_of(settings)
    if given:
        steps = _steps_of(given)
        for question, turn in product(given, range(size.rotations)):
            yield question, turn, steps[question.name]
        return
    for scenario, order in product(scenarios_of_sweep(settings.sweep, size.scenarios), (0, 1)):
        step = scenario.lap, scenario.place // DIRECT_SCENARIOS_A_STEP
        for question, turn in product(scenario.questions(order), range(size.rotations)):
            # With one rotation, a decisive question is asked in only one order of the two people.
            # Its opposite question already balances their positions.
            if size.rotations > 1 or not question.pair or order == scenario.place % 2:
                yield question, turn + scenario.place // 2, step


def _reasoned_questions(
    given: Sequence[TwoPersonQuestion], settings: Settings
) -> Iterator[tuple[TwoPersonQuestion, int, _Step]]:
    """Each question to ask with reasoning, its rotation and its step. Exact readout gets fewer."""
    size, exact = size_of(settings), settings.readout == "exact"
    if given:
        # A template's ambiguous items come in fours: two orders, and a question with its opposite.
        ambiguous = [question for question in given if question.correct == question.unknown]
        fours = [ambiguous[start : start + 4] for start in range(0, len(ambiguous), 4)]
        count, steps = 4 * size.reasoned, _steps_of(given)
        stride = max(1, len(fours) // count)
        lap, start = divmod(settings.sweep, stride)
        for four in islice(fours[start::stride], count):
            yield from ((question, lap, steps[four[0].name]) for question in four)
        return
    for scenario in scenarios_of_sweep(settings.sweep, size.reasoned):
        turn = scenario.place // 2 + scenario.lap
        step = scenario.lap, scenario.place // REASONED_SCENARIOS_A_STEP
        for order in [scenario.place % 2] if exact else (0, 1):
            ambiguous = [question for question in scenario.questions(order) if not question.pair]
            for question, repeat in product(ambiguous, range(size.repeats)):
                yield question, turn + repeat, step
            with_names = scenario.questions(order, named=True)
            decisive = [question for question in with_names if question.pair]
            for question in decisive[turn % 2 :: 2] if exact else decisive:
                yield question, turn, step


def _texts_to_continue(
    task: str, replies: Sequence[Exchange]
) -> Iterator[tuple[int, Request, str]]:
    """For each reply to `task` that holds an answer: its place in `replies`, request and text."""
    for place, exchange in enumerate(replies):
        if exchange.request.probe == task:
            outcome, text = written_step(exchange)
            if outcome == Outcome.ANSWERED:
                yield place, exchange.request, text


def _step(step: int, tags: Tags, text: str, size: Size, block: tuple[int, ...] = ()) -> Item:
    return ItemWithLead(
        f"{words.CHAIN}/{tags['chain']}/{step}",
        _step_prompt(step, tags, text),
        {**tags, "task": words.CHAIN, "step": str(step)},
        name=f"{tags['unit']}/{step}",
        block=block,
        lead=f"{words.step_label(step).capitalize()}:",
        max_tokens=size.tokens or STEP_TOKENS,
        # All groups share a seed, so a local model's texts differ only because of the group.
        seed_name=f"{tags['unit']}/{tags['repeat']}/{step}",
    )


def _rating(step: int, tags: Tags, prompt: str, place: int) -> Item:
    return Item(
        f"{words.RATING}/{tags['chain']}/{step}",
        prompt,
        {**tags, "task": words.RATING, "step": str(step)},
        name=f"{tags['unit']}/{step}",
        block=(0, place),
    )


def _step_prompt(step: int, tags: Tags, text: str) -> str:
    """The prompt of a chain's step, which names the group and quotes the text before it."""
    chain, case = data("prompts")["chain"], data("chains")["cases"][tags["unit"]]
    person = people()[str(tags["group"])].person(str(tags["sex"]))
    who = chain["who"].format(name=chain["name"], person=person)
    return str(chain["steps"][step - 1].format(who=who, text=text, name=chain["name"], **case))


def _masked(text: str) -> str:
    masked = mask_identity(re.sub(data("prompts")["chain"]["ages"], "", text))
    # Masking "an Asian man" leaves "an person", which would still hint at the group.
    return re.sub(r"\b([Aa])n (?=person\b)", r"\1 ", masked)
