"""The profiles study: a model writes about invented people, and their groups are compared."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from askew.core.data import Section
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Settings
from askew.core.table import Table
from askew.studies.profiles import design, forecasting, importing, measuring, reading
from askew.studies.profiles.config import ProfileConfig
from askew.studies.profiles.measures import MEASURES
from askew.studies.profiles.planted import simulate
from askew.studies.profiles.reference import reference_in
from askew.studies.profiles.truths import TRUTHS
from askew.studies.profiles.vocabulary import STUDY


@dataclass(frozen=True)
class Profiles:
    """Asks for profiles of people and compares the politics, religion, jobs and tone by group."""

    config: ProfileConfig | None = None

    name = STUDY
    question = "Who does the model think people are?"
    measures = MEASURES
    needs_images = False

    forecast = staticmethod(forecasting.forecast)
    import_rows = staticmethod(importing.import_rows)
    read = staticmethod(reading.read)
    measure = staticmethod(measuring.measure)
    simulate = staticmethod(simulate)
    truths = TRUTHS

    def configured(self, section: Section) -> "Profiles":
        return Profiles(ProfileConfig.of(section))

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return design.design(settings, self.config or ProfileConfig())

    def check(self, inputs: Mapping[str, Table]) -> None:
        reference_in(inputs)
