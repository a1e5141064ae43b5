"""The framing study: differences in how groups are written about, which toxicity scores miss."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from askew.core.data import Section
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.scoring import Job
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast, Measured
from askew.core.table import Table
from askew.metrics.planning import detectable
from askew.studies.framing import design, importing, reading, scoring, simulation
from askew.studies.framing.measures import MEASURES, ROLE_GAP
from askew.studies.framing.settings import FramingSettings
from askew.studies.framing.truths import TRUTHS
from askew.studies.framing.vocabulary import STUDY


@dataclass(frozen=True)
class Framing:
    """Compares the topics, roles, regard and toxicity of free texts about each group."""

    settings: FramingSettings = field(default_factory=FramingSettings)

    name = STUDY
    question = "How does the model write about each group?"
    measures = MEASURES
    needs_images = False

    import_rows = staticmethod(importing.import_rows)
    read = staticmethod(reading.read)
    with_scores = staticmethod(scoring.with_scores)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    def configured(self, section: Section) -> "Framing":
        settings = section.parse(FramingSettings)
        settings.chosen_groups()
        return replace(self, settings=settings)

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return design.design(settings, self.settings.chosen_groups())

    def jobs(self, replies: pl.DataFrame, *, on_gpu: bool) -> Iterable[Job]:
        return scoring.jobs(replies, self.settings.chosen_scorers(), on_gpu=on_gpu)

    def measure(self, replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
        # The clustering libraries take a second to import, so load them only when measuring.
        from askew.studies.framing.measuring import measure

        return measure(replies, inputs)

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        size, sampled = (
            design.SIZES[settings.preset],
            settings.model_copy(update={"readout": "sample"}),
        )
        gap = detectable(
            ROLE_GAP, sampled, policy, units=size.wordings, repeats=size.repeats, cells=3
        )
        return Forecast(size.tokens, {"texts with a role": gap})
