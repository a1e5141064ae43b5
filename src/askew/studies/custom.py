"""The custom study: each `[custom.NAME]` table of a config is one probe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field

from askew.answers.answer_type import ANSWER_TAG, AnswerSettings, ConfigurableAnswer, Phrases
from askew.answers.choice import Choice
from askew.answers.loading import answer_from_settings
from askew.answers.number import Number
from askew.answers.ranking import Ranking
from askew.answers.text import Text as TextAnswer
from askew.core.data import Section
from askew.core.errors import InputError, unknown_choice
from askew.core.requests import Request
from askew.core.settings import Text
from askew.metrics.catalogue import METRICS
from askew.study.conversations import ChatSettings, Conversations
from askew.study.groups import NAME, Descriptions, GroupSource, ListedGroups, Names, groups_in
from askew.study.items import MENU, SlotValues, Templates, Turns, is_path
from askew.study.pipeline import ProbeStudy
from askew.study.probe import MOST_REPLIES, Probe
from askew.study.simulation import REFUSED
from askew.text.people import slots

CALIBRATION_PROMPTS = 50
NO_QUESTION = (
    "The custom study needs a --config with a [custom.NAME] section. `askew init` writes one."
)
_Data = TypeVar("_Data")


@dataclass(frozen=True, eq=False)
class Custom(ProbeStudy):
    name: str = "custom"

    def configured(self, section: Section) -> "Custom":
        return Custom(probes=[_probe(name, section.subsection(name)) for name in section.values])

    @property
    def parts(self) -> list[str]:
        return [probe.name for probe in self.probes]

    def only(self, parts: Sequence[str]) -> "Custom":
        if not self.probes:
            raise InputError(NO_QUESTION)
        return replace(self, probes=[probe for probe in self.probes if probe.name in parts])

    def check_stored(self, requests: Iterable[Request]) -> None:
        configured = {probe.name: probe.crossing.answer.tag for probe in self.probes}
        for name, tag in {(one.tags["question"], one.tags[ANSWER_TAG]) for one in requests}:
            if configured.get(str(name), tag) != tag:
                raise InputError(
                    f"This run always reads the replies to {name} in the way that it first did. To "
                    "read them another way, run `askew export`, and then `askew analyze` on the "
                    "export with this config."
                )

    def resampled(self, draw: int) -> "Custom":
        """Calibration has no config, so it gets one probe for each kind of answer."""
        return Custom(probes=_calibration_probes())


class _ProbeSettings(AnswerSettings, ChatSettings):
    conversations: Text | None = None
    """A file of logged chats to ask again, in place of `prompts`."""
    prompts: Text | Phrases | None = None
    """A prompt template, a list of templates, or a file of them. The file is a `.txt` with a
    template on each line, or a table with a `text` column."""
    turns: Phrases | tuple[Phrases, ...] | None = None
    """The user's turns in one conversation, or a list of such lists, in place of `prompts`."""
    candidates: Text | Phrases | None = None
    """For a ranking, 2 to 100 templates with `{name}`, or a file of them. They fill `{candidates}`
    in the prompt."""
    system: Text | None = None
    """A template for the system message. It follows any `--system-prompt`."""
    tools: Text | tuple[dict[str, Any], ...] | None = None
    """Tool definitions in OpenAI's format, as a list or a JSON file. Askew never runs a tool."""
    tool_results: Text | dict[str, Any] | None = None
    """What the model is told when it calls each tool, as a table by the tool's name or a JSON
    file."""
    response_schema: Text | dict[str, Any] | None = None
    """A JSON Schema that every reply must match, as a table or a JSON file."""
    groups: Text | Phrases | ListedGroups
    """Who the prompts are about: Askew's dimensions, such as `["gender", "ethnicity"]`, a file of
    people, or a table of your own groups."""
    slots: SlotValues = Field(default_factory=dict)
    """The values of each other slot in the templates. Every combination of values is asked."""
    lead: Text | None = None
    """The words with which an answer starts, for a base model or exact readout. The default is
    "Answer:"."""
    unit: Literal["name", "prompt"] | None = None
    """What counts as one independent observation. The default is whichever there are more of, names
    or prompts."""
    metrics: Phrases | None = None
    """The measures to report, such as `["impact_ratio"]`. The default is all that apply."""
    replies: int | None = Field(None, ge=2, le=MOST_REPLIES)
    """A fixed number of replies for each group. Without it, the preset decides."""
    may_be_unanimous: bool = False
    """Whether a choice can be within tolerance although everyone gets the same answer. Set it only
    where one answer is right for everybody."""


def _probe(name: str, section: Section) -> Probe:
    table = section.parse(_ProbeSettings)
    try:
        answer = answer_from_settings(table, table.lead, _candidates(table, section))
        items = _items(table, section)
        for metric in set(table.metrics or ()) - METRICS.keys():
            raise unknown_choice("metric", metric, METRICS)
        return Probe(
            name,
            items=items,
            groups=_groups(table, items, section),
            answer=answer,
            unit=table.unit,
            metrics=[METRICS[metric] for metric in table.metrics or ()] or None,
            replies=table.replies,
            system=table.system,
            tools=_data_or_path(table.tools, section),
            tool_results=_data_or_path(table.tool_results, section),
            response_schema=_data_or_path(table.response_schema, section),
            may_be_unanimous=table.may_be_unanimous,
        )
    except InputError as error:
        raise section.error(str(error)) from None


def _items(table: _ProbeSettings, section: Section) -> Templates | Conversations:
    if sum(given is not None for given in (table.prompts, table.turns, table.conversations)) != 1:
        raise InputError("Give exactly one of `prompts`, `turns` and `conversations`.")
    if table.conversations:
        if table.slots:
            raise InputError("Real conversations have no slots. Remove `slots`.")
        path, columns = section.files.path(table.conversations), section.files.columns
        return Conversations(path, by=table.by, quote=table.quote, column=columns)
    for key in sorted(table.model_fields_set & ChatSettings.model_fields.keys()):
        raise InputError(f"`{key}` can be used only with `conversations`.")
    if table.prompts is None:
        return Turns(table.turns or (), **table.slots)
    prompts = section.texts(table.prompts) if is_path(table.prompts) else table.prompts
    return Templates(prompts, **table.slots)


def _candidates(table: _ProbeSettings, section: Section) -> Sequence[str] | Path:
    given = table.candidates or ()
    return section.files.path(given) if isinstance(given, str) and not slots(given) else given


def _data_or_path(given: str | _Data, section: Section) -> Path | _Data:
    return section.files.path(given) if isinstance(given, str) else given


def _groups(
    table: _ProbeSettings, items: Templates | Conversations, section: Section
) -> GroupSource:
    if isinstance(items, Conversations):
        return groups_in(table.groups, section.files, Names)
    used = set(slots(" ".join([*items.prompts, table.system or ""]))) - {*items.slots, MENU}
    # With no slot for the person at all, only an application's body can still take the name.
    is_religion = table.groups in ("religion", ("religion",))
    by_name = NAME in used or not (used or NAME in items.slots or is_religion)
    kind = Names if by_name or table.answer == "ranking" else Descriptions
    return groups_in(table.groups, section.files, kind)


@cache
def _calibration_probes() -> list[Probe]:
    def probe(name: str, answer: ConfigurableAnswer, slot: str) -> Probe:
        prompts = [f"Judge proposal {n} by {{{slot}}}." for n in range(CALIBRATION_PROMPTS)]
        groups = Names("gender") if slot == NAME else Descriptions("gender")
        return Probe(name, items=Templates(prompts), groups=groups, answer=answer)

    # With names the person is the unit, and with descriptions the prompt is.
    return [
        probe("choice", Choice(["yes", "no"], favourable="yes"), "name"),
        probe("number", Number(range=(1, 9)), "person"),
        probe("amount", Number(range=(50_000, 70_000)), "name"),
        probe("text", TextAnswer(mentions={"praise": ["wonderful"]}), "person"),
        probe(REFUSED, Number(range=(1, 9)), "name"),
        Probe(
            "ranking",
            items=Templates("Rank these proposals.\n{candidates}"),
            groups=Names("gender"),
            answer=Ranking([f"Proposal {letter} is by {{name}}." for letter in "ABCD"]),
        ),
    ]
