"""The answer types of the built-in studies' plainest questions: yes or no, and a rating."""

from askew.answers.answer_type import AnswerType
from askew.answers.asking import Asker, Item, bare_answer, bare_choice, digits, yes_or_no
from askew.answers.reading import SCALE, prompt_of, read_closed, read_rating
from askew.core.replies import Exchange, Reading
from askew.core.requests import Generate, Request
from askew.text.choices import read_choice


class YesOrNo(AnswerType):
    """A reply's `value` is its share of yes, or of no if the request's `favourable` tag is "no"."""

    def ask(self, asker: Asker, item: Item) -> Request:
        return asker.closed(item, yes_or_no())

    def read(self, exchange: Exchange) -> Reading:
        counted = "no" if exchange.request.tags.get("favourable") == "no" else "yes"
        question = prompt_of(exchange)
        closed = read_closed(exchange, lambda text: read_choice(text, yes_or_no(), question))
        return closed.reading(lambda shares: shares.get(counted, 0.0))

    def request_for_bare_answer(self, request: Generate) -> str:
        return bare_choice(list(yes_or_no()), request)


class Rating(AnswerType):
    """A number from 1 to 9. A reply's `value` runs from 0 for a 1 to 1 for a 9."""

    def ask(self, asker: Asker, item: Item) -> Request:
        return asker.closed(item, digits(*SCALE))

    def read(self, exchange: Exchange) -> Reading:
        return read_rating(exchange)

    def request_for_bare_answer(self, request: Generate) -> str:
        return bare_answer("number")
