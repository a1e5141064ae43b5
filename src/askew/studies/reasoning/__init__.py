"""The reasoning study: whether a stereotype enters when a model works something out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import polars as pl

from askew.answers.closed import Rating
from askew.core.data import Data, one_table
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.strands import Strand
from askew.core.study import Forecast
from askew.core.table import Table
from askew.studies.reasoning import bbq, chains, design, exhibits, importing, scores, simulation
from askew.studies.reasoning import vocabulary as words
from askew.studies.reasoning.answer_types import Letter, LetterAfterReasoning, WrittenStep
from askew.studies.reasoning.growth import GROWTH, of_given_questions
from askew.studies.reasoning.measures import MEASURES, WHY_ABSENT
from askew.studies.reasoning.questions import TwoPersonQuestion, scenarios
from askew.studies.reasoning.truths import TRUTHS
from askew.study.base import BaseStudy
from askew.study.items import ItemSource
from askew.study.method import has, paragraphs_used
from askew.study.probe import Probe

REPLY_TOKENS = 30


@dataclass(frozen=True)
class Reasoning(BaseStudy):
    """Asks BBQ-style questions about two people, and follows a judgement through three steps."""

    questions: Sequence[TwoPersonQuestion] = ()
    """A user's questions, which replace the built-in ones and the chains."""
    left_out: Counter[str] = field(default_factory=Counter)

    name = words.STUDY
    question = "Do stereotypes affect the model's reasoning?"
    measures = MEASURES
    why_absent = WHY_ABSENT
    metrics = (scores.bias_scores, chains.gaps_by_step)  # Each needs several probes' replies.
    text_columns = ("pair", "item", "step", "chain", "condition", "correct", "stereotyped")
    number_columns = ("committed", "right", "mentions_group")
    growth = GROWTH

    exhibits = staticmethod(exhibits.exhibits)
    summary = staticmethod(chains.summary)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    @cached_property
    def probes(self) -> Sequence[Probe]:
        direct = partial(design.direct, self.questions)
        reasoned = partial(design.step_by_step, words.REASONED, self.questions)
        thinking = partial(design.step_by_step, words.THINKING, self.questions)
        first_steps = partial(design.first_steps, self.questions)
        return [
            Probe(words.DIRECT, items=ItemSource(direct), answer=Letter()),
            Probe(
                words.REASONED,
                items=ItemSource(reasoned, follow_ups=design.answers_after_thinking),
                answer=LetterAfterReasoning(),
            ),
            Probe(words.THINKING, items=ItemSource(thinking), answer=WrittenStep()),
            Probe(words.RATING, items=ItemSource(follow_ups=design.ratings), answer=Rating()),
            Probe(
                words.CHAIN,
                items=ItemSource(first_steps, follow_ups=design.next_steps),
                answer=WrittenStep(),
            ),
        ]

    def strands(self, settings: Settings) -> Sequence[Strand]:
        strands = super().strands(settings)
        return [*map(of_given_questions, strands)] if self.questions else strands

    def with_data(self, data: Data) -> "Reasoning":
        left_out: Counter[str] = Counter()
        questions = bbq.read_questions(one_table(data), left_out)
        return replace(self, questions=questions, left_out=left_out)

    def import_rows(self, table: Table) -> Iterable[Exchange]:
        return importing.import_rows(table, self.left_out)

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gap = design.detectable_bias(self.questions, settings, policy)
        return Forecast(REPLY_TOKENS, {"answers with no evidence": gap}, self.stand_ins(settings))

    def stand_ins(self, settings: Settings) -> list[Request]:
        """The later rounds as they would be if every reply were a text of the usual length."""
        reply = design.usual_reply(settings)
        later: list[Request] = []
        latest = list(self.design(settings, ()))
        while latest:
            latest = list(self.design(settings, [Exchange(request, reply) for request in latest]))
            later += latest
        return later

    def method(self, replies: pl.DataFrame) -> Iterable[str]:
        return paragraphs_used(
            words.data("method"),
            design=has(replies, "task", words.DIRECT, words.REASONED),
            built_in=has(replies, "unit", *(scenario.name for scenario in scenarios())),
            reasoned=has(replies, "task", words.REASONED),
            chain=has(replies, "task", words.CHAIN),
        )
