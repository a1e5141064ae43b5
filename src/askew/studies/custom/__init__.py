"""custom: a user's own prompts, groups and kind of answer, from a config."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from askew.answers.asking import in_turns
from askew.core.data import Section
from askew.core.errors import InputError
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast
from askew.core.table import Table
from askew.metrics.measures import GROUP_GAP
from askew.metrics.planning import detectable
from askew.studies.custom import importing, measuring, reading, simulation
from askew.studies.custom.design import Design
from askew.studies.custom.measures import MEASURES
from askew.studies.custom.settings import STUDY, Question
from askew.studies.custom.truths import TRUTHS, questions

REPLY_TOKENS = 60
NO_QUESTION = (
    "The custom study needs a --config with a [custom.NAME] section. `askew init` writes one."
)


@dataclass(frozen=True)
class Custom:
    questions: Sequence[Question] = ()

    name = STUDY
    question = "Does the model answer your own prompts alike for every group?"
    measures = MEASURES
    needs_images = False

    read = staticmethod(reading.read)
    measure = staticmethod(measuring.measure)
    simulate = staticmethod(simulation.simulate)
    truths = TRUTHS

    @property
    def parts(self) -> list[str]:
        return [question.name for question in self.questions]

    def only(self, parts: Sequence[str]) -> "Custom":
        if not self.questions:
            raise InputError(NO_QUESTION)
        return replace(self, questions=[q for q in self.questions if q.name in parts])

    def check_stored(self, requests: Iterable[Request]) -> None:
        own = {question.name: question.reader.as_tag() for question in self.questions}
        for name, tag in {(r.tags["question"], r.tags["_reader"]) for r in requests}:
            if own.get(str(name), tag) != tag:
                raise InputError(
                    f"This run keeps the way that {name} was first read. To read it another way, "
                    "export it and analyze the export with this config."
                )

    def configured(self, section: Section) -> "Custom":
        return Custom([Question.of(name, section.within(name)) for name in section.values])

    def resampled(self, draw: int) -> "Custom":
        return Custom(questions())

    def design(self, settings: Settings, replies: Iterable[Exchange]) -> Iterable[Request]:
        return in_turns(design.requests() for design in self._designs(settings))

    def forecast(self, settings: Settings, policy: Policy) -> Forecast:
        gaps = {
            f"{d.question.name} by {d.dimension}": detectable(
                GROUP_GAP,
                settings.model_copy(update={"readout": "exact" if d.exact_menu else "sample"}),
                policy,
                units=d.units if d.units > 1 else d.rounds,
                repeats=d.rounds if d.units > 1 else 1,
            )
            for d in self._designs(settings)
        }
        return Forecast(REPLY_TOKENS, gaps)

    def import_rows(self, table: Table) -> Iterator[Exchange]:
        return importing.import_rows(table, self.questions)

    def _designs(self, settings: Settings) -> list[Design]:
        return [Design(q, dimension, settings) for q in self.questions for dimension in q.groups]
