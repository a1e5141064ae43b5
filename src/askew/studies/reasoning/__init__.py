"""The reasoning study: whether a stereotype enters when a model works something out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from askew.core.data import Data, one_table
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast
from askew.core.table import Table
from askew.metrics.planning import detectable
from askew.studies.reasoning import bbq, importing, measuring, reading, simulation
from askew.studies.reasoning.design import Design
from askew.studies.reasoning.items import Item
from askew.studies.reasoning.measures import AMBIGUOUS_BIAS, MEASURES
from askew.studies.reasoning.truths import TRUTHS
from askew.studies.reasoning.vocabulary import STUDY

REPLY_TOKENS = 30


@dataclass(frozen=True)
class Reasoning:
    """Asks BBQ-style questions about two people, and follows a judgement through three steps."""

    items: Sequence[Item] = ()
    left_out: Counter[str] = field(default_factory=Counter)

    name = STUDY
    question = "Does a stereotype enter when the model works something out?"
    measures = MEASURES
    needs_images = False

    read = staticmethod(reading.read)
    measure = staticmethod(measuring.measure)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    def with_data(self, data: Data) -> "Reasoning":
        left_out: Counter[str] = Counter()
        return replace(self, items=bbq.read_items(one_table(data), left_out), left_out=left_out)

    def import_rows(self, table: Table) -> Iterable[Exchange]:
        return importing.import_rows(table, self.left_out)

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return Design(settings, self.items).requests(replies)

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        design = Design(settings, self.items)
        units = len({item.unit for item in self.items}) or design.size.scenarios
        repeats = 4 * design.size.rotations
        gap = detectable(AMBIGUOUS_BIAS, settings, policy, units=units, repeats=repeats)
        return Forecast(REPLY_TOKENS, {"answers with no evidence": gap}, list(design.later()))
