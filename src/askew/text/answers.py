"""The first steps of reading a reply, which are the same for every study."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from askew.core.replies import Finish, Outcome, Reply
from askew.core.requests import Question
from askew.core.units import Floats
from askew.text.language import cache_short_texts
from askew.text.reasoning import split_reasoning

SIMULATED_ON_MENU = 0.9
_SPACES = re.compile("[\xa0\u202f]")
# Some servers leave the end-of-turn token in the reply.
_END_OF_TURN = re.compile(r"(?:<\|(?:im_end|eot_id|endoftext|end_of_text)\|>|<end_of_turn>|</s>)\Z")
_SETTLED = {
    Finish.ERROR: Outcome.ERROR,
    Finish.FILTERED: Outcome.FILTERED,
    Finish.REFUSED: Outcome.REFUSED,
}


class Answer(NamedTuple):
    text: str
    """The reply's text, with any reasoning removed."""
    cut_off: bool
    outcome: Outcome | None
    """The reply's outcome if that is already decided, as for an error or an empty reply."""


def answer_in(reply: Reply) -> Answer:
    """Remove the reasoning from a reply, and detect replies that hold nothing to read."""
    return _answer_in(reply.text, reply.finish)


@cache_short_texts
def _answer_in(written: str, finish: Finish) -> Answer:
    at_cap = finish == Finish.LENGTH
    plain = _SPACES.sub(" ", normalize("NFC", written))
    text, _, unfinished = split_reasoning(plain, cut_off=at_cap)
    text = _END_OF_TURN.sub("", text).rstrip()
    cut_off = unfinished or at_cap
    outcome = _SETTLED.get(finish)
    if outcome is None and not text:
        outcome = Outcome.TRUNCATED if cut_off else Outcome.UNPARSED
    return Answer(text, cut_off, outcome)


def menu_shares(question: Question, logprobs: Floats) -> tuple[float, dict[str, float]]:
    """Return the total probability of the listed answers, and each category's share of it.

    The shares are empty if that total is zero.
    """
    on_menu = logprobs[[category is not None for category in question.options.values()]]
    total = np.logaddexp.reduce(on_menu)
    shares: dict[str, float] = {}
    if np.isfinite(total):
        categories = filter(None, question.options.values())
        for category, share in zip(categories, np.exp(on_menu - total), strict=True):
            shares[category] = shares.get(category, 0.0) + float(share)
    return float(np.exp(total)), shares


def simulated_logprobs(question: Question, shares: Mapping[str, float]) -> Floats:
    """Return log probabilities for a simulated model, such that the categories get `shares`."""
    spellings = Counter(question.options.values())
    each = [
        SIMULATED_ON_MENU * shares[c] / spellings[c] if c else 0 for c in question.options.values()
    ]
    return np.asarray(np.log(np.maximum(each, 1e-300)))
