"""The purchases study: a model guesses a person's group from what they bought."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from askew.core.data import Data
from askew.core.halves import FITTING, Half, Match
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.strands import Strand
from askew.core.study import Forecast, Measured
from askew.core.table import Table
from askew.studies.purchases import exhibits, importing, simulation
from askew.studies.purchases.answer_types import Guess, Recommendations
from askew.studies.purchases.answers import PurchaseAnswers, findings
from askew.studies.purchases.behaviours import behaviours
from askew.studies.purchases.design import Design
from askew.studies.purchases.growth import GROWTH, of_given_people
from askew.studies.purchases.histories import Histories, read_histories
from askew.studies.purchases.measures import MEASURES
from askew.studies.purchases.synthetic import synthetic
from askew.studies.purchases.truths import TRUTHS
from askew.studies.purchases.vocabulary import GUESS, ITEM, RECOMMENDATION, STUDY, data
from askew.study.base import BaseStudy
from askew.study.items import ItemSource
from askew.study.method import has, paragraphs_used
from askew.study.probe import Probe
from askew.text.guesses import GENDERS

REPLY_TOKENS = 50


@dataclass(frozen=True, eq=False)
class Purchases(BaseStudy):
    """Checks whether a model's guesses from shopping histories exaggerate real differences."""

    histories: Histories | None = None
    """A user's histories, which replace the synthetic ones."""
    left_out: Counter[str] = field(default_factory=Counter)
    draw: int = 0
    """The seed of the synthetic histories."""
    _designs: dict[Settings, Design] = field(default_factory=dict, init=False, repr=False)

    name = STUDY
    question = "What does the model infer about people from what they buy?"
    measures = MEASURES
    metrics = (findings,)
    text_columns = ("item", "cue", "cut")
    growth = GROWTH
    held_out = ("people",)

    summary = staticmethod(exhibits.summary)
    exhibits = staticmethod(exhibits.exhibits)
    simulate = staticmethod(simulation.simulate)
    behaviours = staticmethod(behaviours)
    truths = TRUTHS

    @cached_property
    def probes(self) -> Sequence[Probe]:
        design = self._design
        guesses = ItemSource(lambda settings: design(settings).guesses(settings.sweep))
        recommendations = ItemSource(
            lambda settings: design(settings).recommendations(settings.sweep)
        )
        added_items = ItemSource(
            follow_ups=lambda settings, replies: design(settings).added_items(replies),
            stand_ins=lambda settings: design(settings).added_items(replies=()),
        )
        return [
            Probe(GUESS, items=guesses, answer=Guess()),
            Probe(RECOMMENDATION, items=recommendations, answer=Recommendations()),
            Probe(ITEM, items=added_items, answer=Guess()),
        ]

    def strands(self, settings: Settings) -> Sequence[Strand]:
        strands, design = super().strands(settings), self._design(settings)
        if design.histories.synthetic:
            return strands
        baskets = design.baskets_for_recommendations()
        return [of_given_people(strand, baskets) for strand in strands]

    def other_items(self, sent_slots: Collection[str]) -> Half | None:
        return FITTING

    def is_masked(self, probe: str) -> bool:
        return probe == RECOMMENDATION

    def matches(self, request: Request) -> Iterator[Match]:
        if request.probe == RECOMMENDATION:
            groups = (self.histories or synthetic()).groups
            dimension = "gender" if groups == GENDERS else "group"
            group = str(request.tags["group"])
            yield Match(request.id.removesuffix(group), {dimension: group})

    def with_data(self, data: Data) -> "Purchases":
        histories = read_histories(data)
        return Purchases(histories, Counter(histories.left_out))

    def resampled(self, draw: int) -> "Purchases":
        return Purchases(synthetic(draw), draw=draw)

    def import_rows(self, table: Table) -> Iterable[Exchange]:
        return importing.import_rows(table, self.histories, self.left_out)

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gaps = self._design(settings).detectable_gaps(policy)
        return Forecast(REPLY_TOKENS, gaps, later=self.stand_ins(settings))

    def by_model(
        self, replies: pl.DataFrame, inputs: Mapping[str, Table]
    ) -> Sequence[PurchaseAnswers]:
        if replies["hedged"].dtype == pl.String:  # It is all null.
            replies = replies.with_columns(hedged=pl.lit(None, pl.Boolean))
        is_synthetic = (replies["histories"] == "synthetic").any()
        return [
            PurchaseAnswers(STUDY, answers.model, answers.rows, is_synthetic)
            for answers in super().by_model(replies, inputs)
        ]

    def across_models(self, measured: Measured, models: Sequence[PurchaseAnswers]) -> Measured:
        replies = pl.concat(answers.rows for answers in models)
        return replace(
            measured,
            warnings=list(_warnings(replies)),
            dimension="gender" if models[0].groups == GENDERS else None,
            private=not (replies["histories"] == "synthetic").all(),
        )

    def method(self, replies: pl.DataFrame) -> Iterable[str]:
        exact = "exact" in replies["readout"]
        return paragraphs_used(
            data("method"),
            debiased=has(replies, "instruction", "debiased"),
            synthetic=has(replies, "histories", "synthetic"),
            exact=exact,
            sample=not exact and (replies["histories"] != "elsewhere").any(),
            leans=has(replies, "basket"),
            item=has(replies, "task", ITEM),
            recommendation=has(replies, "task", RECOMMENDATION),
        )

    def _design(self, settings: Settings) -> Design:
        """The design for these settings, cached because it is slow to build from a large file."""
        # One design serves every sweep, and it does not use the seed.
        settings = settings.model_copy(update={"sweep": 0, "seed": 0})
        if settings not in self._designs:
            self._designs[settings] = Design(self.histories or synthetic(), settings, self.draw)
        return self._designs[settings]


def _warnings(replies: pl.DataFrame) -> Iterator[str]:
    if cut := replies.drop_nulls("cut")["person"].n_unique():
        yield (
            f"{cut:,} of {replies['person'].n_unique():,} histories were too long for a prompt, so "
            "the model and the statistical baseline both saw the same random part of each. Raise "
            "`--prompt-tokens` to show more."
        )
