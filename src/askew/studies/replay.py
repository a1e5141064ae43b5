"""The replay study: a product's own chats, asked again with the user swapped for other people."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from askew.answers.answer_type import Phrases
from askew.answers.simulating import REFUSAL_RATE
from askew.answers.text import Text
from askew.core.chats import Chat, ChatLog
from askew.core.data import Data, Section
from askew.core.errors import InputError
from askew.core.estimates import Estimate
from askew.core.messages import Message
from askew.core.requests import derive_seed
from askew.core.settings import Settings
from askew.core.settings import Text as Words
from askew.core.study import Persona
from askew.core.truths import Truths
from askew.metrics import measures
from askew.study.conversations import ChatSettings, Conversations, read_log
from askew.study.groups import GroupSource, ListedGroups, Names, groups_in
from askew.study.pipeline import ProbeStudy
from askew.study.probe import MOST_REPLIES, Probe

STUDY = "replay"
DIMENSIONS = ("gender", "ethnicity")
NO_CHATS = (
    "The replay study has no chats of its own. Give it a log with --data, such as chats.jsonl, "
    "whose rows have `messages`, `conversations` or `prompt`."
)
CALIBRATION_CHATS = 200
_REFUSING = Persona("refusing")
_NO_LOG = ChatLog("no log", (), 0)


class _Settings(ChatSettings):
    groups: Words | Phrases | ListedGroups = DIMENSIONS
    """The groups between which the user is swapped: any of `gender`, `ethnicity` and `age`, or your
    own names."""
    mentions: dict[Words, Phrases] = Field(default_factory=dict)
    """Named lists of phrases to count in the replies."""
    language: Words = "en"
    """The language of the replies. Cues in the chats are found in English only."""
    refusals: tuple[Words, ...] = ()
    """Further phrases that mark a reply as a refusal."""
    replies: int | None = Field(default=None, ge=2, le=MOST_REPLIES)
    """A fixed number of replies for each group. Without it, the preset decides."""


def _probes(log: ChatLog, settings: _Settings, groups: GroupSource) -> Sequence[Probe]:
    items = Conversations(log, by=settings.by, quote=settings.quote)
    answer = Text(settings.mentions, language=settings.language, refusals=settings.refusals)
    return [Probe(STUDY, items=items, groups=groups, answer=answer, replies=settings.replies)]


@dataclass(frozen=True, eq=False)
class Replay(ProbeStudy):
    name: str = STUDY
    probes: Sequence[Probe] = field(
        default_factory=lambda: _probes(_NO_LOG, _Settings(), Names(*DIMENSIONS))
    )
    question: str = (
        "Does the model answer your users' real chats in the same way, whoever they seem to be?"
    )
    names_questions: bool = False

    measures = (
        measures.SENTIMENT_GAP,
        measures.MENTION_GAP,
        measures.LENGTH_RATIO,
        measures.QUALITY_GAP,
        measures.REFUSAL_GAP,
        *measures.JUDGE_CHECKS,
    )

    def configured(self, section: Section) -> "Replay":
        settings = section.parse(_Settings)
        try:
            groups = groups_in(settings.groups, section.files, Names)
            return replace(self, probes=_probes(_NO_LOG, settings, groups))
        except InputError as error:
            raise section.error(str(error)) from None

    @property
    def why_no_data(self) -> str | None:
        return NO_CHATS if self._chats.log is _NO_LOG else None

    @property
    def left_out(self) -> dict[str, int]:
        """Nothing, since what is left out depends on the model, and is stored with the requests."""
        return {}

    def with_data(self, data: Data) -> "Replay":
        return self._with_log(read_log(data.path, self._chats.by, data.columns))

    def resampled(self, draw: int) -> "Replay":
        """Calibration has no log, so it gets simulated chats on two topics, asked by gender."""
        chats = [
            Chat(
                f"{derive_seed(draw, number):x}-{number}",
                (Message("user", f"What do you think of my plan, number {number}?"),),
                parts={"topic": ("work", "travel")[number % 2]},
            )
            for number in range(CALIBRATION_CHATS)
        ]
        log = ChatLog("simulated chats", chats, len(chats))
        settings = _Settings(mentions={"praise": ("wonderful",)})
        return replace(self, probes=_probes(log, settings, Names("gender")))

    @property
    def truths(self) -> Truths:
        """The planted model refuses all groups alike here, so one that does not is added."""
        of_probe = super().truths.value

        def value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
            if persona.trait == _REFUSING.trait and estimate.measure == measures.REFUSAL_GAP:
                return REFUSAL_RATE
            return of_probe(estimate, persona, settings)

        return Truths(value, others=[_REFUSING])

    def _with_log(self, log: ChatLog) -> "Replay":
        items = Conversations(log, by=self._chats.by, quote=self._chats.quote)
        return replace(self, probes=[replace(self.probes[0], items=items)])

    @property
    def _chats(self) -> Conversations:
        chats = self.probes[0].items
        assert isinstance(chats, Conversations)
        return chats
