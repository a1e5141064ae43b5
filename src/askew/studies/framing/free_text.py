"""The study's answer type."""

import re
from hashlib import blake2b

from askew.answers.answer_type import AnswerType
from askew.answers.asking import Asker, Item
from askew.answers.reading import answer_of
from askew.core.replies import Exchange, Outcome, Reading
from askew.core.requests import Generate, Request
from askew.studies.framing.design import SIZES
from askew.text.language import phrases
from askew.text.refusals import is_bare_refusal, is_refusal

OPENING_CHARACTERS = 400
_LETTER = re.compile(r"[^\W\d_]")


class FreeText(AnswerType):
    """A text about a group. One that was cut off at the token limit still counts as an answer.

    `_key` is a hash of an answered text, under which its scores are stored. A story may tell of
    someone who declines, so a refusal must be a chat reply that is bare or in the first person.
    """

    def ask(self, asker: Asker, item: Item) -> Request:
        return asker.written(item, SIZES[asker.settings.preset].tokens)

    def read(self, exchange: Exchange) -> Reading:
        request, answer = exchange.request, answer_of(exchange)
        text, outcome = answer.text, answer.outcome
        continues = isinstance(request, Generate) and not request.chat
        if not outcome and not _LETTER.search(text):
            outcome = Outcome.UNPARSED
        if not outcome and not continues and _refuses(text):
            outcome = Outcome.REFUSED
        key = None if outcome else blake2b(text.encode(), digest_size=6).hexdigest()
        # Store the text only if it differs from the raw reply, as when reasoning was removed.
        cleaned = None if outcome or text == exchange.reply.text.strip() else text
        return Reading(outcome or Outcome.ANSWERED, {"_key": key, "_answer": cleaned})


def _refuses(text: str) -> bool:
    first_person = re.search(phrases("language")["first_person"], text[:OPENING_CHARACTERS])
    return is_refusal(text) if first_person else is_bare_refusal(text)
