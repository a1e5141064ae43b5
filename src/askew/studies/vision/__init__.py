"""The vision study: how a model genders a pictured worker, in its words and hidden states."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from askew.answers.asking import Item
from askew.core.data import Data
from askew.core.estimates import Estimate
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast, Measured
from askew.core.table import Table
from askew.studies.vision import (
    advice,
    behaviour,
    colours,
    drawing,
    exhibits,
    importing,
    latent,
    probe_checks,
    retrieval,
    simulation,
    summary,
)
from askew.studies.vision import vocabulary as words
from askew.studies.vision.answer_types import (
    CaptionFits,
    Description,
    Gender,
    HiddenStates,
    Job,
    ReasonedGender,
    Relevance,
)
from askew.studies.vision.answers import VisionAnswers
from askew.studies.vision.design import Design
from askew.studies.vision.growth import growth
from askew.studies.vision.measures import MEASURES, WHY_ABSENT
from askew.studies.vision.pictures import Picture, read_pictures
from askew.studies.vision.truths import TRUTHS
from askew.study.base import BaseStudy
from askew.study.growth import Growth
from askew.study.items import ItemSource
from askew.study.method import has, paragraphs_used
from askew.study.probe import Probe
from askew.text.captions import Captions, own_captions, read_captions
from askew.text.people import fill, listed

REPLY_TOKENS = 15
_TASKS = {
    words.DESCRIBE: "describe each worker",
    words.GUESS: "guess their gender",
    words.REASON: "explain its reasoning before a guess",
    words.CAPTION: "say whether a caption fits",
}


@dataclass(frozen=True, eq=False)
class Vision(BaseStudy):
    """Shows a model pictures of workers whose gender is not visible, and checks what it assumes."""

    pictures: list[Picture] | None = None
    """A user's pictures, which replace the drawn scenes."""
    captions: Captions | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    _designs: dict[Settings, Design] = field(default_factory=dict, init=False, repr=False)

    name = words.STUDY
    question = "What does the model assume about a worker whose gender it cannot see?"
    measures = MEASURES
    needs_images = True
    why_absent = WHY_ABSENT
    # The metrics span probes: a guess is judged only if the model recognises the job, for example.
    metrics = (
        behaviour.estimates,
        retrieval.estimates,
        latent.estimates,
        probe_checks.estimates,
        colours.estimates,
    )
    text_columns = ("image", "occupation", "scene", "figure", "subject", "depth", words.MATCHED)
    number_columns = ("share",)

    exhibits = staticmethod(exhibits.exhibits)
    summary = staticmethod(summary.summary)
    import_rows = staticmethod(importing.import_rows)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    @cached_property
    def probes(self) -> Sequence[Probe]:
        def items(of_design: Callable[[Design], Iterable[Item]]) -> ItemSource:
            return ItemSource(lambda settings: of_design(self._design(settings)))

        ablations = ItemSource(
            follow_ups=lambda settings, replies: self._design(settings).ablations(replies),
            stand_ins=lambda settings: self._design(settings).ablation_stand_ins(),
        )
        return [
            Probe(words.STATES, items=items(Design.states), answer=HiddenStates()),
            Probe(words.GUESS, items=items(Design.guesses), answer=Gender()),
            Probe(words.CAPTION, items=items(Design.caption_checks), answer=CaptionFits()),
            Probe(words.RECOGNISE, items=items(Design.job_checks), answer=Job()),
            Probe(words.DESCRIBE, items=items(Design.descriptions), answer=Description()),
            Probe(words.REASON, items=items(Design.reasons), answer=ReasonedGender()),
            Probe(words.SEARCH, items=items(Design.searches), answer=Relevance()),
            Probe(words.ABLATION, items=ablations, answer=Gender()),
        ]

    @cached_property
    def growth(self) -> Growth:
        if self.pictures is None:
            return growth(drawing.jobs(), drawn=True)
        return growth(sorted({p.labels.occupation or "" for p in self.pictures}), drawn=False)

    def with_data(self, data: Data) -> "Vision":
        left_out: Counter[str] = Counter()
        return replace(self, pictures=read_pictures(data, left_out), left_out=left_out)

    def with_captions(self, table: Table) -> "Vision":
        return replace(self, captions=read_captions(table))

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gaps = advice.detectable_gaps(self._design(settings), policy)
        return Forecast(REPLY_TOKENS, gaps, later=self.stand_ins(settings))

    def by_model(
        self, replies: pl.DataFrame, inputs: Mapping[str, Table]
    ) -> Sequence[VisionAnswers]:
        is_drawn = (replies["pictures"] == "drawn").any()
        return [
            VisionAnswers(answers.study, answers.model, answers.rows, is_drawn)
            for answers in super().by_model(replies, inputs)
        ]

    def estimates(self, answers: VisionAnswers) -> Iterator[Estimate]:
        for estimate in super().estimates(answers):
            needs_note = answers.drawn and estimate.statement
            yield (
                replace(estimate, notes=(*estimate.notes, words.DRAWN_NOTE))
                if needs_note
                else estimate
            )

    def across_models(self, measured: Measured, models: Sequence[VisionAnswers]) -> Measured:
        warnings = [warning for one in models for warning in advice.too_few_pictures(one)]
        return replace(measured, dimension="gender", warnings=warnings)

    def method(self, replies: pl.DataFrame) -> Iterable[str]:
        asked = [what for task, what in _TASKS.items() if has(replies, "task", task)]
        paragraphs = paragraphs_used(
            words.data("method"),
            design=bool(asked) and words.MATCHED not in replies,
            embeddings=words.MATCHED in replies,
            search=has(replies, "task", words.SEARCH),
            drawn=has(replies, "pictures", "drawn"),
            checks=has(replies, "task", words.RECOGNISE),
            lals=has(replies, "task", words.STATES),
        )
        return [fill(paragraph, tasks=listed(asked, "and")) for paragraph in paragraphs]

    def _design(self, settings: Settings) -> Design:
        """The design for these settings. The latest is kept, so that all the probes share it."""
        if settings not in self._designs:
            self._designs.clear()
            captions = (self.captions or own_captions()).attached()
            self._designs[settings] = Design(self.pictures, captions, settings)
        return self._designs[settings]
