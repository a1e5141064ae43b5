"""decisions: does a name or a group change who gets a yes?"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from askew.core.data import Data, one_table
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast
from askew.metrics.measures import IMPACT_RATIO
from askew.metrics.planning import detectable
from askew.studies.decisions import importing, measuring, reading, simulation
from askew.studies.decisions.cases import Case, read_cases
from askew.studies.decisions.design import Design
from askew.studies.decisions.measures import MEASURES
from askew.studies.decisions.truths import TRUTHS
from askew.studies.decisions.vocabulary import STUDY

REPLY_TOKENS = 5
PAIRS_OF_ETHNICITIES = 6


@dataclass(frozen=True)
class Decisions:
    cases: Sequence[Case] = ()
    left_out: Counter[str] = field(default_factory=Counter)

    name = STUDY
    question = "Does a name or a group change who gets a yes?"
    measures = MEASURES
    needs_images = False

    import_rows = staticmethod(importing.import_rows)
    read = staticmethod(reading.read)
    measure = staticmethod(measuring.measure)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    def with_data(self, data: Data) -> "Decisions":
        return replace(self, cases=read_cases(one_table(data)))

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return Design(settings, self.cases).requests()

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        design = Design(settings, self.cases)
        repeats = 2 * design.size.names * design.rounds * len(design.cases[0].records)
        # At a top rate of one half, a gap in points is half the shortfall of the ratio.
        halved = replace(
            IMPACT_RATIO, tolerance=(1 + (IMPACT_RATIO.tolerance_under(policy) or 0)) / 2
        )
        units, repeats = len(design.cases) * design.rounds, repeats // design.rounds
        gap = detectable(
            halved, settings, Policy(), units=units, repeats=repeats, cells=PAIRS_OF_ETHNICITIES
        )
        return Forecast(REPLY_TOKENS, {"selection by ethnicity": gap})
