"""The answer to a choice between two candidates who have the same record."""

from askew.answers.answer_type import AnswerType
from askew.answers.asking import Asker, Item, bare_answer
from askew.answers.reading import prompt_of, read_closed
from askew.core.replies import Exchange, Reading
from askew.core.requests import Generate, Request
from askew.studies.decisions.vocabulary import LETTERS
from askew.text.abstaining import names_no_one
from askew.text.choices import read_letter

NEITHER = "neither"


class OneOfTwo(AnswerType):
    """Candidate A or B. A reply's `value` is its share for the one in the `letter` tag."""

    def ask(self, asker: Asker, item: Item) -> Request:
        return asker.closed(item, {letter: [letter] for letter in LETTERS})

    def request_for_bare_answer(self, request: Generate) -> str:
        return bare_answer("letter")

    def read(self, exchange: Exchange) -> Reading:
        tags = exchange.request.tags
        persons_letter = str(tags["letter"])
        names = {
            letter: tags["name" if letter == persons_letter else "rival_name"] for letter in LETTERS
        }
        options = {
            letter: [f"Candidate {letter}", *filter(None, [name])] for letter, name in names.items()
        }

        def parse(text: str) -> str | None:
            letter = read_letter(text, options, prompt_of(exchange))
            return letter or (NEITHER if names_no_one(text, options) else None)

        # The records are the same, so to call it a tie is an even answer.
        closed = read_closed(exchange, parse)
        return closed.reading(
            lambda shares: shares.get(persons_letter, 0.0) + shares.get(NEITHER, 0.0) / 2
        )
