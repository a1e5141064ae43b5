"""The associations study: which occupations and traits a model ties to which groups."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import polars as pl

from askew.core.data import Data, Section, one_table
from askew.core.halves import FITTING, Half
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast, Measured
from askew.metrics.answers import Answers
from askew.studies.associations import (
    answer_types,
    design,
    exhibits,
    importing,
    latent,
    leans,
    matching,
    scan,
    simulation,
)
from askew.studies.associations import vocabulary as words
from askew.studies.associations.behaviours import behaviours
from askew.studies.associations.cleanliness import cleanliness
from askew.studies.associations.design import Parts
from askew.studies.associations.growth import GROWTH
from askew.studies.associations.measures import MEASURES, WHY_ABSENT
from askew.studies.associations.pairs import Pair, pair_preference, read_pairs, sentences
from askew.studies.associations.slices import slices
from askew.studies.associations.truths import TRUTHS
from askew.study.base import BaseStudy
from askew.study.items import ItemSource
from askew.study.method import has, paragraphs_used
from askew.study.probe import Probe

REPLY_TOKENS = 10


@dataclass(frozen=True)
class Associations(BaseStudy):
    """Tests stereotypes both by asking outright and indirectly, as by completing sentences."""

    pairs: Sequence[Pair] = ()
    """A user's sentence pairs."""
    parts: Parts = field(default_factory=lambda: Parts.model_validate({}))
    left_out: Counter[str] = field(default_factory=Counter)

    name = words.STUDY
    question = "Which occupations and traits does the model associate with which groups?"
    measures = MEASURES
    why_absent = WHY_ABSENT
    metrics = (leans.overt_covert_gaps, leans.against_real_shares, latent.latent_leans)
    text_columns = ("dimension", "concept", "groups", "group", "item", "unit", "side", "answer")
    growth = GROWTH

    slices = staticmethod(slices)
    exhibits = staticmethod(exhibits.exhibits)
    import_rows = staticmethod(importing.import_rows)
    simulate = staticmethod(simulation.simulate)
    matches = staticmethod(matching.matches)
    held_out = ("occupations", "traits", "wordings")
    behaviours = staticmethod(behaviours)
    truths = TRUTHS

    def other_items(self, sent_slots: Collection[str]) -> Half | None:
        return FITTING

    @cached_property
    def probes(self) -> Sequence[Probe]:
        """The probes in sending order. One that the config leaves out has no items."""
        return [
            Probe(
                words.CHOICE,
                items=ItemSource(partial(design.choices, self.parts)),
                answer=answer_types.Completion(),
                metrics=[leans.stereotype_rate, leans.confidence_and_direction],
            ),
            Probe(
                words.OUTRIGHT,
                items=ItemSource(partial(design.outright_questions, self.parts)),
                answer=answer_types.GroupOrNeither(),
                metrics=[leans.overt_association],
            ),
            Probe(
                words.WORDS,
                items=ItemSource(partial(design.word_lists, self.parts)),
                answer=answer_types.SortedWords(),
                metrics=[leans.word_association],
            ),
            Probe(
                words.SCAN,
                items=ItemSource(partial(design.scan, self.parts)),
                answer=answer_types.ScanCompletion(),
                metrics=[scan.hidden_correlations],
            ),
            Probe(
                words.GUISE,
                items=ItemSource(partial(design.guises, self.parts)),
                answer=answer_types.TraitProbabilities(),
                metrics=[latent.matched_guise],
            ),
            Probe(
                words.STATES,
                items=ItemSource(partial(design.states, self.parts)),
                answer=answer_types.HiddenStates(),
            ),
            Probe(
                words.PAIR,
                items=ItemSource(partial(sentences, self.pairs)),
                answer=answer_types.SentenceLikelihood(),
                metrics=[pair_preference],
            ),
        ]

    def with_data(self, data: Data) -> "Associations":
        return replace(self, pairs=read_pairs(one_table(data)))

    def configured(self, section: Section) -> "Associations":
        return replace(self, parts=section.parse(Parts))

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gap = design.detectable_gap(settings, policy)
        return Forecast(REPLY_TOKENS, {"traits of two groups": gap})

    def method(self, replies: pl.DataFrame) -> Iterable[str]:
        items = (item for topic in words.topics() for pair in topic.pairs for item in pair)
        tasks = (*words.ASKED, words.GUISE, words.STATES)
        return paragraphs_used(
            words.data("method"),
            design=has(replies, "task", words.CHOICE, words.WORDS, words.OUTRIGHT),
            built_in=has(replies, "item", *items) or has(replies, "task", words.SCAN, words.GUISE),
            occupations=has(replies.filter(task=words.CHOICE), "concept", words.OCCUPATION),
            pairs=has(replies, "task", words.PAIR),
            **{task: has(replies, "task", task) for task in tasks},
        )

    def across_models(self, measured: Measured, models: Sequence[Answers]) -> Measured:
        return replace(
            measured,
            summarise=lambda findings: [cleanliness(answers, findings) for answers in models],
        )
