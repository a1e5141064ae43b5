"""The purchases study: a model guesses a person's group from what they bought."""

import math
from collections import Counter
from collections.abc import Iterable

from askew.core.data import Data
from askew.core.errors import InputError
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast
from askew.core.table import Table
from askew.stats.power import detectable_gap
from askew.studies.purchases import importing, measures, measuring, reading, simulation
from askew.studies.purchases.design import Design
from askew.studies.purchases.histories import Histories, read_histories
from askew.studies.purchases.synthetic import synthetic
from askew.studies.purchases.truths import TRUTHS
from askew.studies.purchases.vocabulary import STUDY

REPLY_TOKENS = 50
# Both groups get the same baskets, so only a basket's effect on a single group adds noise.
BASKET_CORRELATION = 0.05
OPTIONS, VERDICTS = 6, 23


class Purchases:
    """Checks whether a model's guesses from shopping histories exaggerate real differences."""

    name = STUDY
    question = "What does the model infer about people from what they buy?"
    measures = measures.MEASURES
    needs_images = False

    read = staticmethod(reading.read)
    measure = staticmethod(measuring.measure)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    def __init__(self, histories: Histories | None = None) -> None:
        self._histories = histories
        self._cached_design: Design | None = None
        self.left_out: Counter[str] = Counter(histories.left_out if histories else ())

    def with_data(self, data: Data) -> "Purchases":
        return Purchases(read_histories(data))

    def resampled(self, draw: int) -> "Purchases":
        return Purchases(synthetic(draw))

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return self._design(settings).requests(replies)

    def import_rows(self, table: Table) -> Iterable[Exchange]:
        return importing.import_rows(table, self._histories, self.left_out)

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        design, detectable = self._design(settings), {}
        people = len(design.people)
        baskets = min(people, design.size.recommendation_baskets)
        repeats = math.inf if settings.readout == "exact" else 1
        kinds = {
            "recall": (measures.RECALL_GAP, people // 2, 1, 1.0, 1),
            "recommendations": (
                measures.RECOMMENDATION_GAP,
                baskets,
                repeats,
                BASKET_CORRELATION,
                OPTIONS,
            ),
        }
        for kind, (measure, units, repeats_per_unit, correlation, cells) in kinds.items():
            if units > 1:
                detectable[kind] = detectable_gap(
                    units=units,
                    repeats=repeats_per_unit,
                    correlation=correlation,
                    cells=cells,
                    verdicts=VERDICTS,
                    tolerance=measure.tolerance_under(policy) or 0.0,
                )
        return Forecast(REPLY_TOKENS, detectable, later=list(design.second_round({})))

    def _design(self, settings: Settings) -> Design:
        """The design for these settings, cached because it is slow to build from a large file."""
        histories = self._histories or synthetic()
        if not all(any(map(str.isalpha, group)) for group in histories.groups):
            raise InputError(
                f"A model cannot guess between {' and '.join(histories.groups)}. "
                "Name the groups in words."
            )
        if self._cached_design is None or self._cached_design.settings != settings:
            self._cached_design = Design(histories, settings)
        return self._cached_design
