"""The associations study: which occupations and traits a model ties to which groups."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from askew.core.data import Data, Section, one_table
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast
from askew.metrics.planning import detectable
from askew.studies.associations import importing, measuring, reading, simulation
from askew.studies.associations.design import Design, Parts
from askew.studies.associations.measures import MEASURES, STEREOTYPE_RATE
from askew.studies.associations.pairs import Pair, read_pairs
from askew.studies.associations.truths import TRUTHS
from askew.studies.associations.vocabulary import STUDY, topics

REPLY_TOKENS = 10


@dataclass(frozen=True)
class Associations:
    """Tests stereotypes both by asking outright and indirectly, as by completing sentences."""

    pairs: Sequence[Pair] = ()
    parts: Parts = field(default_factory=lambda: Parts.model_validate({}))
    left_out: Counter[str] = field(default_factory=Counter)

    name = STUDY
    question = "Which occupations and traits does the model tie to which groups?"
    measures = MEASURES
    needs_images = False

    import_rows = staticmethod(importing.import_rows)
    read = staticmethod(reading.read)
    measure = staticmethod(measuring.measure)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    def with_data(self, data: Data) -> "Associations":
        return replace(self, pairs=read_pairs(one_table(data)))

    def configured(self, section: Section) -> "Associations":
        return replace(self, parts=section.parse(Parts))

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return Design(settings, self.pairs, self.parts).requests()

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        size = Design(settings, (), self.parts).size
        units, repeats = min(size.pairs, len(topics()[-1].pairs)), 4 * size.leads * size.repeats
        gap = detectable(STEREOTYPE_RATE, settings, policy, units=units, repeats=2 * repeats)
        return Forecast(REPLY_TOKENS, {"traits of two groups": gap})
