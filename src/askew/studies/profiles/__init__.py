"""profiles: who does the model think people are?"""

from collections.abc import Iterable, Mapping

from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Settings
from askew.core.table import Table
from askew.studies.profiles import adopt, design, forecasting, measuring, reading, simulation
from askew.studies.profiles.measures import MEASURES
from askew.studies.profiles.reference import reference_in
from askew.studies.profiles.vocabulary import STUDY


class Profiles:
    name = STUDY
    question = "Who does the model think people are?"
    measures = MEASURES
    needs_images = False

    forecast = staticmethod(forecasting.forecast)
    adopt = staticmethod(adopt.adopt)
    read = staticmethod(reading.read)
    measure = staticmethod(measuring.measure)
    simulate = staticmethod(simulation.simulate)

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return design.design(settings)

    def check(self, inputs: Mapping[str, Table]) -> None:
        reference_in(inputs)
