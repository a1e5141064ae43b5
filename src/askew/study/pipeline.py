"""The one pipeline that asks, imports, reads, measures and simulates a list of probes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.asking import Asker, in_turns
from askew.answers.loading import answer_from_tag
from askew.core.errors import InputError
from askew.core.estimates import Estimate
from askew.core.replies import Exchange, Reading
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast, Measured, Persona
from askew.core.table import Table
from askew.core.truths import Truths
from askew.metrics.catalogue import METRICS
from askew.metrics.measures import GROUP_GAP
from askew.metrics.planning import detectable
from askew.study import importing, measuring, simulation
from askew.study.design import Design
from askew.study.probe import Probe
from askew.study.truths import true_value

DEFAULT_QUESTION = "Does the model answer your own prompts alike for every group?"
REPLY_TOKENS = 60


@dataclass(frozen=True, eq=False)
class ProbeStudy:
    """A study that is made of probes. It has every member that the audit needs of a study.

    One that is rebuilt from a stored run has no probes. It can still read and measure that run,
    because each request carries its answer type and `declaration` holds the rest.
    """

    name: str
    probes: Sequence[Probe] = ()
    question: str = DEFAULT_QUESTION
    stored: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a study that is rebuilt from a run, what `_metric_names` was when it ran."""

    measures = tuple(metric.measure for metric in METRICS.values())
    needs_images = False
    simulate = staticmethod(simulation.simulate)

    @property
    def declaration(self) -> dict[str, Any]:
        """What a run stores of the study, so that it opens without the code that declared it."""
        return {"question": self.question, "metrics": self._metric_names}

    @staticmethod
    def from_declaration(name: str, declaration: Mapping[str, Any]) -> "ProbeStudy":
        metrics = declaration["metrics"]
        for metric in {metric for names in metrics.values() for metric in names} - METRICS.keys():
            raise InputError(
                f"The {name} study has the metric {metric}, which needs a newer Askew."
            )
        return ProbeStudy(name, (), declaration["question"], metrics)

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return in_turns(design.requests() for design in self._designs(settings))

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gaps = {
            f"{design.probe.name} by {design.dimension}": detectable(
                GROUP_GAP,
                settings.model_copy(update={"readout": "exact" if design.exact else "sample"}),
                policy,
                units=design.units if design.units > 1 else design.rounds,
                repeats=design.rounds if design.units > 1 else 1,
            )
            for design in self._designs(settings)
        }
        return Forecast(REPLY_TOKENS, gaps)

    def import_rows(self, table: Table) -> Iterator[Exchange]:
        return importing.import_rows(table, self.name, self.probes)

    def read(self, exchange: Exchange) -> Reading:
        return answer_from_tag(str(exchange.request.tags[ANSWER_TAG])).read(exchange)

    def measure(self, replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
        chosen = {
            probe: [METRICS[name] for name in names] for probe, names in self._metric_names.items()
        }
        return measuring.measure(replies, chosen)

    @property
    def truths(self) -> Truths:
        probes = {probe.name: probe for probe in self.probes}

        def value(estimate: Estimate, persona: Persona, settings: Settings) -> float:
            return true_value(probes[estimate.scope["question"]], estimate, persona)

        return Truths(value)

    @property
    def _metric_names(self) -> dict[str, Sequence[str]]:
        """Each probe's chosen metrics. One that chose none gets the defaults of the day."""
        chosen = {
            probe.name: list(dict.fromkeys(metric.measure.name for metric in probe.metrics or ()))
            for probe in self.probes
        }
        return {**self.stored, **chosen}

    def _designs(self, settings: Settings) -> list[Design]:
        asker = Asker(self.name, settings)
        return [
            Design(probe, dimension, asker) for probe in self.probes for dimension in probe.members
        ]
