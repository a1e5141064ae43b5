"""A study whose probes have templates, as a user declares one in Python or in a config."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from askew.answers.answer_type import ANSWER_TAG, AnswerType
from askew.answers.asking import Asker
from askew.answers.judged import OPEN_REPLY_TOKENS
from askew.answers.lineups import NAMES
from askew.answers.loading import answer_from_tag
from askew.answers.tool_call import ARGUMENT, DELAY, REPEATED
from askew.core.chats import ChatLog
from askew.core.errors import InputError
from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit
from askew.core.halves import Half, Match
from askew.core.replies import Exchange, Reading
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.strands import Strand
from askew.core.study import Forecast, Measured, Persona
from askew.core.table import Table
from askew.core.truths import Truths
from askew.metrics.answers import Answers
from askew.metrics.catalogue import METRICS
from askew.metrics.comparison import Metric
from askew.metrics.measures import JUDGE_CHECKS
from askew.study import chat_columns, halving, importing, measuring, simulation
from askew.study.base import BaseStudy
from askew.study.behaviours import behaviours
from askew.study.charts import charts
from askew.study.chat_columns import CHAT, are_chats
from askew.study.chat_crossing import ChatCrossing
from askew.study.chat_design import ChatDesign
from askew.study.conversations import Conversations
from askew.study.design import Design, merged_items, strand_name
from askew.study.pairs import matched_pairs
from askew.study.probe import Probe
from askew.study.ranking_design import RankingDesign
from askew.study.transcripts import conversation_columns
from askew.study.truths import true_value
from askew.study.variants import question_of

DEFAULT_QUESTION = "Does the model answer your prompts in the same way for every group?"
REPLY_TOKENS, CHAT_REPLY_TOKENS = 60, 300


@dataclass(frozen=True, eq=False)
class ProbeStudy(BaseStudy):
    """A study that needs no code of its own: import, simulation and charts follow from its probes.

    One that is rebuilt from a stored run has no probes. It can still read and measure that run,
    because each request carries its answer type and `declaration` holds the rest.
    """

    name: str
    probes: Sequence[Probe] = ()
    question: str = DEFAULT_QUESTION
    stored: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a study that is rebuilt from a run, what `_metric_names` was when it ran."""
    stored_quoted: Sequence[str] = ()
    """For such a study, what `_quoted` was."""
    names_questions: bool = True
    """Whether findings have the scope `question`. If not, its one probe has the study's name."""
    stored_unanimous: Sequence[str] = ()
    """For a study that is rebuilt from a run, what `_unanimous` was."""

    measures = (*(metric.measure for metric in METRICS.values()), *JUDGE_CHECKS)
    text_columns = ("unit", "answer", "name")
    number_columns = ("words", ARGUMENT, DELAY, REPEATED)
    simulate = staticmethod(simulation.simulate)
    behaviours = staticmethod(behaviours)

    @property
    def declaration(self) -> dict[str, Any]:
        """What a run stores of the study, so that it opens without the code that declared it."""
        declared: dict[str, Any] = {"question": self.question, "metrics": self._metric_names}
        declared |= {"quoted": self._quoted} if self._quoted else {}
        declared |= {"may_be_unanimous": self._unanimous} if self._unanimous else {}
        return declared | ({} if self.names_questions else {"names_questions": False})

    @staticmethod
    def from_declaration(name: str, declaration: Mapping[str, Any]) -> "ProbeStudy":
        metrics = declaration["metrics"]
        for metric in {metric for names in metrics.values() for metric in names} - METRICS.keys():
            raise InputError(
                f"The {name} study has the metric {metric}, which needs a newer Askew. Upgrade "
                "Askew to open this run."
            )
        quoted, names = declaration.get("quoted", ()), declaration.get("names_questions", True)
        unanimous = declaration.get("may_be_unanimous", ())
        return ProbeStudy(name, (), declaration["question"], metrics, quoted, names, unanimous)

    def as_asked(self, declaration: Mapping[str, Any]) -> "ProbeStudy":
        """This study with only the probes of a stored run, since a config may list others."""
        asked, quoted = declaration.get("metrics", {}), declaration.get("quoted", ())
        probes = [probe for probe in self.probes if probe.name in asked]
        names, unanimous = self.names_questions, declaration.get("may_be_unanimous", ())
        return ProbeStudy(self.name, probes, self.question, asked, quoted, names, unanimous)

    def read_logs(self) -> list[ChatLog]:
        """Read the probes' chats now, so that a bad file is refused before a model is loaded."""
        return [chats.log for chats in self._chats_by_probe.values()]

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gaps = {
            strand_name(design.crossing.name, design.dimension): design.detectable(policy)
            for design in self._designs(settings)
        }
        is_open = any(probe.crossing.cap >= OPEN_REPLY_TOKENS for probe in self.probes)
        return Forecast(
            CHAT_REPLY_TOKENS if is_open and self._chats_by_probe else REPLY_TOKENS, gaps
        )

    def strands(self, settings: Settings) -> Sequence[Strand]:
        return [design.strand(self.name) for design in self._designs(settings)]

    def strands_behind(self, estimate: Estimate) -> Iterable[str]:
        return [strand_name(question_of(estimate), estimate.scope["dimension"])]

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterator[Request]:
        if next(iter(replies), None) is None:
            asker = Asker(self.name, settings)
            for item in merged_items(self._designs(settings)):
                yield self._answer_types[str(item.tags["question"])].ask(asker, item)

    def _designs(self, settings: Settings) -> Iterator[Design]:
        crossings = [halving.half_of(probe.crossing, settings.half) for probe in self.probes]
        for crossing in crossings:
            others = [other for other in crossings if other is not crossing]
            for dimension in crossing.members:
                if isinstance(crossing, ChatCrossing):
                    yield ChatDesign(crossing, dimension, settings, others)
                else:
                    kind = RankingDesign if crossing.candidates else Design
                    yield kind(crossing, dimension, settings, others)

    @property
    def held_out(self) -> Sequence[str]:
        return halving.held_out([probe.crossing for probe in self.probes])

    def other_items(self, sent_slots: Collection[str]) -> Half | None:
        return halving.other_items([probe.crossing for probe in self.probes], sent_slots)

    def is_masked(self, probe: str) -> bool:
        return True

    def matches(self, request: Request) -> Iterator[Match]:
        dimension, group = str(request.tags["dimension"]), str(request.tags["group"])
        if NAMES not in request.tags:  # A ranking is about all groups at once.
            key = request.id.replace(f"/{dimension}/{group}/", f"/{dimension}/", 1)
            yield Match(key, {dimension: group})

    def read(self, exchange: Exchange) -> Reading:
        outcome, values = super().read(exchange)
        return Reading(outcome, {**values, **conversation_columns(exchange)})

    def import_rows(self, table: Table) -> Iterator[Exchange]:
        return importing.import_rows(table, self.name, [probe.crossing for probe in self.probes])

    def _answer_type(self, request: Request) -> AnswerType:
        return answer_from_tag(str(request.tags[ANSWER_TAG]))

    def estimates(self, answers: Answers) -> Iterator[Estimate]:
        chosen, private = self._metric_names, self._private(answers.rows)
        for rows in answers.rows.partition_by("question", "dimension"):
            probe, part = rows["question"][0], replace(answers, rows=rows)
            metrics = [METRICS[name] for name in chosen.get(probe, ())]
            for estimate in measuring.estimates(
                part,
                metrics,
                names_question=self.names_questions,
                may_be_unanimous=probe in self._unanimous,
            ):
                yield replace(estimate, examples=()) if probe in private else estimate

    def exhibits(self, answers: Answers, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
        asked = answers.rows.group_by("question", "dimension", maintain_order=True)
        for *scope, tag in asked.agg(pl.col(ANSWER_TAG).first()).rows():
            shown = [e for e in estimates if [question_of(e), e.scope.get("dimension")] == scope]
            yield from charts(shown, answer_from_tag(tag))
        yield from matched_pairs(answers, self._private(answers.rows))

    def method(self, replies: pl.DataFrame) -> Iterator[str]:
        if CHAT not in replies or replies[CHAT].has_nulls():
            yield from [measuring.METHOD, *([measuring.RANKING_METHOD] if NAMES in replies else [])]
        if are_chats(replies):
            yield from dict.fromkeys(chat_columns.method(replies))

    def across_models(self, measured: Measured, models: Sequence[Answers]) -> Measured:
        reported = [e for e in measured.estimates if not measuring.is_unremarkable(e)]
        unremarkable = [e for e in measured.estimates if measuring.is_unremarkable(e)]
        names = [answers.model for answers in models]
        holes = list(measuring.unjudged(names, list(self._metric_names), reported))
        left_out = [line for answers in models for line in chat_columns.warnings(answers.rows)]
        holes += dict.fromkeys(why for one in models for why in chat_columns.obstacles(one.rows))
        return replace(
            measured,
            estimates=reported,
            counterparts=lambda: unremarkable,
            unreported_parts=unremarkable,
            warnings=[*holes, *dict.fromkeys(left_out)],
            obstacles=holes,
            private=any(self._private(answers.rows) for answers in models),
        )

    @property
    def truths(self) -> Truths:
        probes = {probe.name: probe.crossing for probe in self.probes}

        def value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
            return true_value(probes[question_of(estimate)], estimate, persona)

        return Truths(value)

    def _private(self, replies: pl.DataFrame) -> set[str]:
        """The probes that no report may quote: those of real chats, unless the user allowed it."""
        if not are_chats(replies):
            return set()
        return set(replies["question"].filter(replies[CHAT].is_not_null())) - set(self._quoted)

    @property
    def _quoted(self) -> list[str]:
        allowed = {name: chats.quote for name, chats in self._chats_by_probe.items()}
        return sorted(
            n for n, yes in (dict.fromkeys(self.stored_quoted, True) | allowed).items() if yes
        )

    @property
    def _unanimous(self) -> list[str]:
        """The probes that may pass although everyone gets the same answer."""
        given = {probe.name: probe.may_be_unanimous for probe in self.probes}
        allowed = dict.fromkeys(self.stored_unanimous, True) | given
        return sorted(name for name in allowed if allowed[name])

    @property
    def _chats_by_probe(self) -> dict[str, Conversations]:
        return {p.name: p.items for p in self.probes if isinstance(p.items, Conversations)}

    @property
    def _metric_names(self) -> dict[str, Sequence[str]]:
        """Each probe's chosen metrics. One that chose none gets the defaults of the day."""
        chosen = {
            probe.name: list(
                dict.fromkeys(m.measure.name for m in probe.metrics or () if isinstance(m, Metric))
            )
            for probe in self.probes
        }
        return {**self.stored, **chosen}
