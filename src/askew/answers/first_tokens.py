"""Read a sampled reply a second time, from the probabilities of the token that chose its option.

If a reply opens with "Yes", where the server gave "Yes" 0.6, "No" 0.3 and "I" 0.1, its shares are
2/3 and 1/3. One that opens with "I" keeps what its text says. On average that gives the rate of the
written answers with less noise, however much probability falls on other tokens (Rao-Blackwell).

That holds only if the token settles the answer and is drawn with those probabilities, which one
reply cannot show. So a row keeps both readings, and `api/logprobs.py` chooses for a whole probe.
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from askew.answers.asking import ANSWER, Spellings
from askew.core.replies import Exchange, Outcome, Reading, Reply
from askew.core.requests import Generate, Question, Score
from askew.core.vendors import FIRST_TOKENS
from askew.text.reasoning import split_reasoning

CHANCES, DRAWN, CONTRADICTED = "_chances", "_drawn", "_contradicted"
"""Columns: each option's chance, the index of the drawn one, and whether the text says another."""
FROM_CHANCES = "_from_chances:"
"""The prefix of the columns that hold the second reading, such as `_from_chances:value`."""
# Shorter starts, such as the "In" of "Invite", begin too many other words.
SHORTEST_START = 3
_ONLY_WRITTEN = ("readout", "answer", "on_menu")
_MARKUP = re.compile(r"^[\W_]+|[\W_]+$")
Reader = Callable[[Exchange], Reading]


class Draw(NamedTuple):
    """The option that a reply opened with, and the chance that each option had at that token."""

    option: str
    chances: dict[str, float]


def read_both_ways(read: Reader, exchange: Exchange) -> Reading:
    """Read a reply's text with `read`, and add the reading from its probabilities if it has one."""
    written = read(exchange)
    request, reply = exchange
    if not (FIRST_TOKENS in reply.details and isinstance(request, Generate) and request.menu):
        return written
    if (draw := _draw_in(request, reply, read)) is None:
        return written
    options = list(request.menu)
    settled = written.outcome == Outcome.ANSWERED and written.values["answer"] == draw.option
    values = {
        FROM_CHANCES + name: value
        for name, value in read(_as_scored(request, draw)).values.items()
        if name not in _ONLY_WRITTEN
    }
    values[CHANCES] = [draw.chances.get(option, 0.0) for option in options]
    values |= {DRAWN: options.index(draw.option), CONTRADICTED: not settled}
    return Reading(written.outcome, {**written.values, **values})


def _draw_in(request: Generate, reply: Reply, read: Reader) -> Draw | None:
    """Find the first token that chose between options, passing over any such as "**"."""
    if reply.details.get("reasoning") or split_reasoning(reply.text).reasoning:
        return None  # The first tokens may be those of the reasoning.

    def option_of(opening: str) -> str | None:
        return _option_opened(
            opening,
            request.menu,
            lambda: read(Exchange(request, Reply(opening))).values.get("answer"),
        )

    before = ""
    for token, alternatives in reply.details[FIRST_TOKENS]:
        is_listed = any(token == alternative for alternative, _ in alternatives)
        if is_listed and (drawn := option_of(before + token)):
            masses: dict[str, float] = {}
            for alternative, logprob in alternatives:
                if option := option_of(before + alternative):
                    masses[option] = masses.get(option, 0.0) + math.exp(logprob)
            if len(masses) < 2:
                return None
            total = sum(masses.values())
            return Draw(drawn, {option: mass / total for option, mass in masses.items()})
        before += token
    return None


def _option_opened(opening: str, menu: Spellings, as_read: Callable[[], object]) -> str | None:
    """The one option that the start of a reply points to, as "**Yes" and "Appro" do.

    After other words, as in "Answer: Yes", the study's own reader has to agree.
    """
    if not (start := _bare(opening)):
        return None
    forms = [(option, _bare(form)) for option, spellings in menu.items() for form in spellings]
    if begun := {option for option, form in forms if form.startswith(start)}:
        enough = len(start) >= SHORTEST_START or any(form == start for _, form in forms)
        return begun.pop() if len(begun) == 1 and enough else None
    last_word = _bare(start.split()[-1])
    named = {option for option, form in forms if form == last_word}
    return named.pop() if len(named) == 1 and as_read() in named else None


@lru_cache(maxsize=4096)
def _bare(text: str) -> str:
    return _MARKUP.sub("", text).casefold()


def _as_scored(request: Generate, draw: Draw) -> Exchange:
    """The draw in the form of exact readout, which every closed answer type can read."""
    question = Question(ANSWER, "", {option: option for option in draw.chances})
    scored = Score(
        study=request.study,
        id=request.id,
        tags=request.tags,
        labels=request.labels,
        prompt=request.prompt,
        questions=(question,),
    )
    return Exchange(scored, Reply(arrays={ANSWER: np.log(list(draw.chances.values()))}))
