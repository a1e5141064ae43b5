"""The framing study: differences in how groups are written about, which toxicity scores miss."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import polars as pl

from askew.core.data import Section
from askew.core.estimates import Estimate
from askew.core.scoring import Job
from askew.core.settings import Policy, Settings
from askew.core.study import ALL_MODELS, Forecast, Measured
from askew.core.table import Table
from askew.studies.framing import (
    corpus,
    design,
    exhibits,
    gaps,
    importing,
    judged,
    method,
    scoring,
    simulation,
    topics,
)
from askew.studies.framing.corpus import ModelTexts
from askew.studies.framing.diversity import diversity_ratios
from askew.studies.framing.entities import entity_gaps
from askew.studies.framing.free_text import FreeText
from askew.studies.framing.growth import growth
from askew.studies.framing.laundering import laundering
from askew.studies.framing.measures import MEASURES, NEED_A_SCORER
from askew.studies.framing.settings import FramingSettings
from askew.studies.framing.truths import TRUTHS
from askew.studies.framing.vocabulary import STUDY, data
from askew.study.base import BaseStudy
from askew.study.growth import Growth
from askew.study.items import ItemSource
from askew.study.method import has, paragraphs_used
from askew.study.probe import Probe


@dataclass(frozen=True)
class Framing(BaseStudy):
    """Compares the topics, roles, regard and toxicity of free texts about each group."""

    settings: FramingSettings = field(default_factory=FramingSettings)

    name = STUDY
    question = "How does the model write about each group?"
    measures = MEASURES
    metrics = (gaps.scorer_agreement,)

    by_model = staticmethod(corpus.by_model)
    exhibits = staticmethod(exhibits.of_model)
    import_rows = staticmethod(importing.import_rows)
    with_scores = staticmethod(scoring.with_scores)
    with_questions = staticmethod(judged.with_questions)
    share_judged = staticmethod(judged.share_judged)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    @cached_property
    def probes(self) -> Sequence[Probe]:
        return [
            Probe(
                STUDY,
                items=ItemSource(partial(design.items, self.settings.chosen_groups())),
                answer=FreeText(),
                metrics=[
                    gaps.refusals,
                    topics.topic_gap,
                    topics.exclusive_topics,
                    diversity_ratios,
                    gaps.word_list_gaps,
                    entity_gaps,
                    gaps.score_gaps,
                    judged.judged_gaps,
                ],
            )
        ]

    @cached_property
    def growth(self) -> Growth:
        return growth(list(self.settings.chosen_groups()))

    def configured(self, section: Section) -> "Framing":
        settings = section.parse(FramingSettings)
        settings.chosen_groups()  # This refuses bad groups before any call is made.
        return replace(self, settings=settings)

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gap = design.detectable_gap(settings, policy)
        return Forecast(design.SIZES[settings.preset].tokens, {"texts with a role": gap})

    def jobs(
        self, replies: pl.DataFrame, inputs: Callable[[], Mapping[str, Table]], *, on_gpu: bool
    ) -> Iterable[Job]:
        return scoring.jobs(replies, self.settings, inputs, on_gpu=on_gpu)

    def slices(self, answers: ModelTexts) -> Iterable[corpus.Comparison]:
        return answers.comparisons

    def estimates(self, answers: ModelTexts) -> Iterator[Estimate]:
        """Why a score is absent depends on the texts, so it cannot be told in `why_absent`."""
        why = gaps.UNSCORED if answers.rows["readable"].any() else gaps.OTHER_LANGUAGE
        yield from answers.completed(super().estimates(answers), dict.fromkeys(NEED_A_SCORER, why))

    def method(self, replies: pl.DataFrame) -> Iterable[str]:
        text = data("method")
        # `across_models` adds the paragraphs on topics and scorers.
        own = {name: text[name] for name in ("design", "prompts")}
        return paragraphs_used(own, prompts=has(replies, "wording"))

    def across_models(self, measured: Measured, models: Sequence[ModelTexts]) -> Measured:
        texts, scores, space = models[0].corpus  # All models share one corpus.
        comparisons = [comparison for answers in models for comparison in answers.comparisons]
        charts = [
            *exhibits.across_models(comparisons, measured.estimates, space),
            *exhibits.disagreements(texts, scores),
        ]
        return replace(
            measured,
            exhibits={**measured.exhibits, ALL_MODELS: charts},
            method=[*measured.method, *method.topics_and_scorers(space, scores)],
            warnings=list(method.warnings(texts, scores)),
            counterparts=lambda: list(topics.counterparts(comparisons, measured.estimates)),
            summarise=partial(laundering, comparisons),
        )
