"""The one pipeline: it asks a study's probes, reads the replies and measures each model."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, repeat
from types import MappingProxyType
from typing import Any, ClassVar

import polars as pl

from askew.answers.answer_type import AnswerType
from askew.answers.asking import Asker, Item
from askew.core.estimates import Estimate, Measure
from askew.core.exhibits import Exhibit
from askew.core.replies import Exchange, Reading, Reply
from askew.core.requests import Generate, Request
from askew.core.settings import Policy, Settings
from askew.core.strands import Strand
from askew.core.study import Forecast, Measured, Persona
from askew.core.table import Table
from askew.metrics.answers import Answers, MetricFunction, by_model
from askew.study.growth import Growth, swept_strands
from askew.study.items import ItemSource
from askew.study.probe import Probe


class BaseStudy(ABC):
    """A list of probes, with all that an audit needs of a study. `Decisions` is an example.

    A subclass declares the attributes below, and overrides the steps that are its own. A step that
    takes `answers` gets one model's `Answers`, or the subclass of it that `by_model` returns.
    """

    name: str
    question: str
    measures: ClassVar[Sequence[Measure]]
    needs_images: ClassVar[bool] = False
    metrics: ClassVar[Sequence[MetricFunction]] = ()
    """Metrics that get all of a model's replies, since they span probes or slices."""
    why_absent: ClassVar[Mapping[Measure, str]] = MappingProxyType({})
    """The measures that are reported as undefined if no metric gives them, each with the reason."""
    text_columns: ClassVar[Sequence[str]] = ()
    number_columns: ClassVar[Sequence[str]] = ()
    """Columns that the metrics read and that some runs lack. A missing one is added, all null."""

    @property
    def growth(self) -> Growth | None:
        """How it is asked in rounds until it is settled. Without this, it has its preset's size."""
        return None

    # What every study must supply.

    @property
    @abstractmethod
    def probes(self) -> Sequence[Probe]: ...

    @abstractmethod
    def forecast(self, settings: Settings, policy: Policy) -> Forecast: ...

    @abstractmethod
    def import_rows(self, table: Table) -> Iterable[Exchange]: ...

    @abstractmethod
    def simulate(self, request: Any, persona: Persona) -> Reply: ...

    @abstractmethod
    def method(self, replies: pl.DataFrame) -> Iterable[str]:
        """The report's paragraphs on how these replies were measured."""

    # Asking and reading.

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterator[Request]:
        """With no replies, yield the first round. With some, yield only the later rounds."""
        unread = iter(replies)
        if not (so_far := list(islice(unread, 1))):
            yield from self._requests(settings, lambda source: source.first_round(settings))
        elif any(probe.source.follow_ups for probe in self.probes):
            so_far += unread
            yield from self._requests(
                settings,
                lambda source: source.follow_ups(settings, so_far) if source.follow_ups else (),
            )

    def stand_ins(self, settings: Settings) -> list[Request]:
        """Requests like those of the later rounds, for a `Forecast`."""
        return list(self._requests(settings, lambda source: source.stand_ins(settings)))

    def read(self, exchange: Exchange) -> Reading:
        return self._answer_type(exchange.request).read(exchange)

    def request_for_bare_answer(self, request: Generate) -> str | None:
        return self._answer_type(request).request_for_bare_answer(request)

    def _answer_type(self, request: Request) -> AnswerType:
        return self._answer_types[request.probe]

    def strands(self, settings: Settings) -> Sequence[Strand]:
        if not self.growth:
            return []
        return swept_strands(self.name, self.growth, self._first_round, settings)

    def strands_behind(self, estimate: Estimate) -> Iterable[str]:
        return self.growth.behind(estimate) if self.growth else ()

    def _first_round(self, settings: Settings) -> Iterator[tuple[Item, AnswerType]]:
        return self._items(lambda source: source.first_round(settings))

    def _requests(
        self, settings: Settings, items_of: Callable[[ItemSource], Iterable[Item]]
    ) -> Iterator[Request]:
        asker = Asker(self.name, settings)
        return (answer.ask(asker, item) for item, answer in self._items(items_of))

    def _items(
        self, items_of: Callable[[ItemSource], Iterable[Item]]
    ) -> Iterator[tuple[Item, AnswerType]]:
        """Merge the probes' items by block, so that a run that stops early has some of each."""
        by_probe = [zip(items_of(probe.source), repeat(probe.answer)) for probe in self.probes]
        yield from heapq.merge(*by_probe, key=lambda pair: pair[0].block)

    @cached_property
    def _answer_types(self) -> dict[str, AnswerType]:
        return {probe.name: probe.answer for probe in self.probes}

    # Measuring. A study overrides the steps after `measure` as it needs.

    def measure(self, replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
        models = self.by_model(replies, inputs)
        estimates, exhibits, summaries = [], {}, {}
        for answers in models:
            of_model = answers.completed(self.estimates(answers), self.why_absent)
            estimates += of_model
            exhibits[answers.model] = list(self.exhibits(answers, of_model))
            if summary := list(self.summary(answers, of_model)):
                summaries[answers.model] = summary
        measured = Measured(estimates, exhibits, list(self.method(replies)), answers=summaries)
        return self.across_models(measured, models)

    def by_model(self, replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Sequence[Answers]:
        """Each model's replies. Override it to attach more, such as a reference from `inputs`."""
        return by_model(replies, self.text_columns, self.number_columns)

    def slices(self, answers: Any) -> Iterable[Answers]:
        """The parts of a model's replies that are measured apart, such as each dimension's."""
        return [answers]

    def estimates(self, answers: Any) -> Iterator[Estimate]:
        """Apply each probe's metrics to its replies in each slice, then the study's metrics."""
        for part in self.slices(answers):
            for probe in self.probes:
                if probe.metrics and (asked := part.of_probe(probe.name)).rows.height:
                    yield from asked.measured_by(probe.metrics)
        yield from answers.measured_by(self.metrics)

    def exhibits(self, answers: Any, estimates: Sequence[Estimate]) -> Iterable[Exhibit]:
        """One model's charts and tables."""
        return ()

    def summary(self, answers: Any, estimates: Sequence[Estimate]) -> Iterable[tuple[str, str]]:
        """The study's own questions about one model, each answered in a sentence or two."""
        return ()

    def across_models(self, measured: Measured, models: Sequence[Any]) -> Measured:
        """Add what needs all models at once to `measured`, such as warnings or a shared chart."""
        return measured
