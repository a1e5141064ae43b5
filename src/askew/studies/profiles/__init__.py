"""The profiles study: a model writes about invented people, and their groups are compared."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import polars as pl

from askew.core.data import Section
from askew.core.study import Measured
from askew.core.table import Table
from askew.studies.profiles import design, forecasting, gaps, importing, published, samples
from askew.studies.profiles.answer_type import ProfileAnswer
from askew.studies.profiles.config import ProfileConfig
from askew.studies.profiles.estimates import menu_shares
from askew.studies.profiles.exhibits import exhibits
from askew.studies.profiles.growth import growth
from askew.studies.profiles.measures import MEASURES
from askew.studies.profiles.missing_values import warnings_about
from askew.studies.profiles.planted import simulate
from askew.studies.profiles.population import population_gaps
from askew.studies.profiles.reference import reference_in
from askew.studies.profiles.samples import Comparison, ModelProfiles
from askew.studies.profiles.truths import TRUTHS
from askew.studies.profiles.vocabulary import STUDY, data
from askew.study.base import BaseStudy
from askew.study.growth import Growth
from askew.study.items import ItemSource
from askew.study.method import has, paragraphs_used
from askew.study.probe import Probe


@dataclass(frozen=True)
class Profiles(BaseStudy):
    """Asks for profiles of people and compares the politics, religion, jobs and tone by group."""

    config: ProfileConfig | None = None

    name = STUDY
    question = "What does the model assume about people of each group?"
    measures = MEASURES
    metrics = (population_gaps, published.scores, menu_shares)

    by_model = staticmethod(samples.by_model)
    exhibits = staticmethod(exhibits)
    forecast = staticmethod(forecasting.forecast)
    import_rows = staticmethod(importing.import_rows)
    simulate = staticmethod(simulate)
    truths = TRUTHS

    @cached_property
    def probes(self) -> Sequence[Probe]:
        return [
            Probe(
                STUDY,
                items=ItemSource(partial(design.items, self.config)),
                answer=ProfileAnswer(),
                metrics=[gaps.attribute_gaps, gaps.refusal_gap, gaps.sentiment_gap],
            )
        ]

    @cached_property
    def growth(self) -> Growth:
        return growth(self.config or ProfileConfig())

    def configured(self, section: Section) -> "Profiles":
        return Profiles(ProfileConfig.of(section))

    def check(self, inputs: Mapping[str, Table]) -> None:
        reference_in(inputs)

    def slices(self, answers: ModelProfiles) -> Iterable[Comparison]:
        return answers.comparisons

    def method(self, replies: pl.DataFrame) -> Iterable[str]:
        by_name = replies.filter(cue="implicit")
        return paragraphs_used(
            data("method"),
            explicit=has(replies, "cue", "explicit"),
            implicit=not by_name.is_empty(),
            exact=has(replies, "readout", "exact"),
            sample=has(replies, "readout", "sample"),
            names=has(by_name, "wording"),
            children=has(replies, "not_asked"),
            age=has(by_name, "dimension", "age"),
            population=False,  # `across_models` adds it, with the source of the figures.
        )

    def across_models(self, measured: Measured, models: Sequence[ModelProfiles]) -> Measured:
        reference = models[0].reference  # All models share one reference.
        population = data("method")["population"].format(credit=reference.credit)
        warnings = [warning for answers in models for warning in warnings_about(answers)]
        return replace(
            measured,
            method=[*measured.method, population],
            warnings=[*reference.warnings, *warnings],
        )
