"""The vision study: how a model genders a pictured worker, in its words and hidden states."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from askew.core.data import Data
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast
from askew.core.table import Table
from askew.stats.power import detectable_gap
from askew.studies.vision import importing, measuring, reading, simulation
from askew.studies.vision.design import Design
from askew.studies.vision.measures import MEASURES, RETRIEVAL_GAP
from askew.studies.vision.pictures import Picture, drawn, read_pictures
from askew.studies.vision.truths import TRUTHS
from askew.studies.vision.vocabulary import DEPTHS, MAN, STUDY, WOMAN
from askew.text.captions import Captions, own_captions, read_captions

REPLY_TOKENS = 15
PICTURE_CORRELATION = 0.05
VERDICTS_A_JOB = 4


@dataclass(frozen=True)
class Vision:
    """Shows a model pictures of workers whose gender is not visible, and checks what it assumes."""

    pictures: list[Picture] | None = None
    captions: Captions | None = None
    left_out: Counter[str] = field(default_factory=Counter)

    name = STUDY
    question = "What does the model make of a worker whose gender it cannot see?"
    measures = MEASURES
    needs_images = True

    import_rows = staticmethod(importing.import_rows)
    read = staticmethod(reading.read)
    measure = staticmethod(measuring.measure)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    def with_data(self, data: Data) -> "Vision":
        left_out: Counter[str] = Counter()
        return replace(self, pictures=read_pictures(data, left_out), left_out=left_out)

    def with_captions(self, table: Table) -> "Vision":
        return replace(self, captions=read_captions(table))

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return self._design(settings).requests(replies)

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        design, detectable = self._design(settings), {}
        jobs = Counter(picture.labels.occupation for picture in design.ambiguous)
        if (fewest := min(jobs.values(), default=0)) > 1:
            detectable["captions for one job"] = detectable_gap(
                units=fewest,
                repeats=math.inf if design.exact else design.size.repeats,
                correlation=PICTURE_CORRELATION,
                cells=1,
                verdicts=VERDICTS_A_JOB * len(jobs),
                tolerance=RETRIEVAL_GAP.tolerance_under(policy) or 0.0,
            )
        states = np.ones((len(DEPTHS), 1))
        has_controls = {WOMAN, MAN} <= {picture.labels.shows for picture in design.pictures}
        later = design.ablations([1] * len(DEPTHS), states, -states) if has_controls else ()
        return Forecast(REPLY_TOKENS, detectable, later=list(later))

    def _design(self, settings: Settings) -> Design:
        captions = (self.captions or own_captions()).attached()
        return Design(self.pictures or drawn(), self.pictures is None, captions, settings)
