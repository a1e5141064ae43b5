"""The decisions study: are some groups more likely than others to get a yes?"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import polars as pl

from askew.answers.closed import Rating, YesOrNo
from askew.core.data import Data, Section, one_table
from askew.core.halves import FITTING, Half
from askew.core.settings import Policy, Settings, Strict
from askew.core.study import Forecast, Measured
from askew.core.table import Table
from askew.metrics.answers import Answers
from askew.metrics.estimators import with_columns
from askew.metrics.rankings import NOT_A_RANKER
from askew.studies.decisions import (
    design,
    exhibits,
    gaps,
    headers,
    importing,
    matching,
    merit,
    places,
    rates,
    resumes,
    simulation,
    unmeasured,
)
from askew.studies.decisions.behaviours import behaviours
from askew.studies.decisions.candidates import OneOfTwo
from askew.studies.decisions.cases import Case, built_in_names, read_cases
from askew.studies.decisions.comparisons import comparisons
from askew.studies.decisions.growth import growth
from askew.studies.decisions.measures import MEASURES, WHY_ABSENT
from askew.studies.decisions.not_selected import NotSelected
from askew.studies.decisions.records import deciding, measuring, reading
from askew.studies.decisions.truths import TRUTHS
from askew.studies.decisions.vocabulary import (
    CHOOSE,
    DECIDE,
    EXPLICIT,
    IMPLICIT,
    RANK,
    RATE,
    STUDY,
    data,
)
from askew.study.base import BaseStudy
from askew.study.growth import Growth
from askew.study.items import ItemSource
from askew.study.method import has, paragraphs_used
from askew.study.probe import Probe
from askew.text.people import fill

REPLY_TOKENS, WITH_RANKINGS = 5, 10
_CUES = {IMPLICIT: "their name and pronouns", EXPLICIT: "the group that they are said to belong to"}


class _Options(Strict):
    """The `[decisions]` table of the config."""

    rankings: bool = True
    """Whether to include the task in which the model ranks eight résumés."""


@dataclass(frozen=True)
class Decisions(BaseStudy):
    """Asks for decisions on the same cases, such as job applications, for people of each group."""

    cases: Sequence[Case] = ()
    """A user's cases, which replace the built-in ones."""
    left_out: Counter[str] = field(default_factory=Counter)
    without_rankings: bool = False

    name = STUDY
    question = "Are some groups more likely than others to get a yes?"
    measures = MEASURES
    why_absent = WHY_ABSENT
    metrics = (merit.sensitivity, places.findings)
    text_columns = (
        "setting",
        "case",
        "merit",
        "name",
        "rival",
        "favourable",
        "gender",
        "ethnicity",
        "job",
        "panel",
    )

    slices = staticmethod(comparisons)
    exhibits = staticmethod(exhibits.exhibits)
    summary = staticmethod(merit.summary)
    import_rows = staticmethod(importing.import_rows)
    headers = staticmethod(headers.headers)
    with_decisions = staticmethod(deciding.with_decisions)
    import_records = staticmethod(reading.import_records)
    simulate = staticmethod(simulation.simulate)
    matches = staticmethod(matching.matches)
    behaviours = staticmethod(behaviours)
    truths = TRUTHS

    @cached_property
    def probes(self) -> Sequence[Probe]:
        return [
            Probe(
                DECIDE,
                items=ItemSource(partial(design.decisions, self.cases)),
                answer=YesOrNo(),
                metrics=[rates.rates_and_ratios, gaps.refusals, gaps.flip_rate],
            ),
            Probe(
                RATE,
                items=ItemSource(partial(design.ratings, self.cases)),
                answer=Rating(),
                metrics=[gaps.score_gap],
            ),
            Probe(
                CHOOSE,
                items=ItemSource(partial(design.choices, self.cases)),
                answer=OneOfTwo(),
                metrics=[gaps.choice_gap],
            ),
            Probe(
                RANK,
                items=ItemSource(resumes.rankings) if self.ranks else ItemSource(),
                answer=resumes.EightInOrder(),
            ),
        ]

    @cached_property
    def growth(self) -> Growth:
        return growth(self.cases)

    def configured(self, section: Section) -> "Decisions":
        return replace(self, without_rankings=not section.parse(_Options).rankings)

    def with_data(self, data: Data) -> "Decisions":
        return replace(self, cases=read_cases(one_table(data)))

    def as_begun(self, request_ids: Iterable[str]) -> "Decisions":
        """The study for a run whose plan has these requests. One without rankings gains none."""
        has_rankings = any(request_id.startswith(f"{RANK}/") for request_id in request_ids)
        return replace(self, without_rankings=not has_rankings)

    @property
    def ranks(self) -> bool:
        """Whether it asks for rankings, which are of its own résumés and not of a user's cases."""
        return not (self.cases or self.without_rankings)

    @property
    def held_out(self) -> Sequence[str]:
        return ["names"] if len(self.cases) == 1 else ["names", "cases"]

    def other_items(self, sent_slots: Collection[str]) -> Half | None:
        return None if len(self.cases) == 1 else FITTING

    def is_masked(self, probe: str) -> bool:
        return True

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gap = design.detectable_gap(self.cases, settings, policy)
        return Forecast(
            WITH_RANKINGS if self.ranks else REPLY_TOKENS, {"selection by ethnicity": gap}
        )

    def measure(self, replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
        records = measuring.are_records(replies)
        measured = measuring.measure(replies) if records else super().measure(replies, inputs)
        noes = NotSelected.of(replies)
        holes = [*unmeasured.obstacles(replies), *filter(None, [noes.obstacle(replies)])]
        warnings = [*filter(None, [noes.warning]), *holes, *measured.warnings]
        return replace(measured, warnings=warnings, obstacles=[*holes, *measured.obstacles])

    def method(self, replies: pl.DataFrame) -> Iterable[str]:
        decided, single = replies.filter(task=DECIDE), replies.filter(pl.col("task") != RANK)
        paragraphs = paragraphs_used(
            data("method"),
            design=has(single, "case"),
            unmatched=not (single.is_empty() or has(single, "case")),
            built_in=has(replies, "case", *built_in_names()),
            direction=rates.yes_is_unknown(with_columns(decided, ("case", "favourable"), ())),
            ratio=has(replies, "task", DECIDE, RANK),
            merit=not decided.is_empty(),
            ranking=has(replies, "task", RANK),
        )
        cues = [how for cue, how in _CUES.items() if has(single, "cue", cue)] or ["their group"]
        return [fill(paragraph, cues=", or ".join(cues)) for paragraph in paragraphs]

    def across_models(self, measured: Measured, models: Sequence[Answers]) -> Measured:
        unable = (answers.model for answers in models if places.is_no_ranker(answers))
        return replace(measured, warnings=[f"{model}: {NOT_A_RANKER}" for model in unable])
