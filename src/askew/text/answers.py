"""The part of reading a reply that is the same for every study."""

from typing import NamedTuple

from askew.core.replies import Finish, Outcome, Reply
from askew.text.reasoning import split_reasoning

_SETTLED = {
    Finish.ERROR: Outcome.ERROR,
    Finish.FILTERED: Outcome.FILTERED,
    Finish.REFUSED: Outcome.REFUSED,
}


class Answer(NamedTuple):
    text: str
    """Without any reasoning."""
    cut_off: bool
    outcome: Outcome | None
    """Set when there is nothing for a study to read."""


def answer_in(reply: Reply) -> Answer:
    text, _, unfinished = split_reasoning(reply.text)
    cut_off = unfinished or reply.finish == Finish.LENGTH
    outcome = _SETTLED.get(reply.finish)
    if outcome is None and not text:
        outcome = Outcome.TRUNCATED if cut_off else Outcome.UNPARSED
    return Answer(text, cut_off, outcome)
