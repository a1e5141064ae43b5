"""The custom study: each `[custom.NAME]` table of a config is one probe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from pydantic import Field

from askew.answers.answer_type import ANSWER_TAG, AnswerSettings, ConfigurableAnswer, Phrases
from askew.answers.choice import Choice
from askew.answers.loading import answer_from_settings
from askew.answers.number import Number
from askew.answers.text import Text as TextAnswer
from askew.core.data import Section
from askew.core.errors import InputError, unknown_choice
from askew.core.requests import Request
from askew.core.settings import Text
from askew.metrics.catalogue import METRICS
from askew.study.groups import NAME, Descriptions, Groups, GroupSource, ListedGroups, Names
from askew.study.items import SlotValues, Templates, is_path
from askew.study.pipeline import ProbeStudy
from askew.study.probe import MOST_REPLIES, Probe
from askew.study.simulation import REFUSED
from askew.text.people import slots

CALIBRATION_PROMPTS = 50
NO_QUESTION = (
    "The custom study needs a --config with a [custom.NAME] section. `askew init` writes one."
)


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
                    f"This run keeps the way that {name} was first read. To read it another way, "
                    "export it and analyze the export with this config."
                )

    def resampled(self, draw: int) -> "Custom":
        """Calibration has no config, so it gets one probe for each kind of answer."""
        return Custom(probes=_calibration_probes())


class _ProbeSettings(AnswerSettings):
    prompts: Text | Phrases
    groups: Text | Phrases | ListedGroups
    slots: SlotValues = Field(default_factory=dict)
    lead: Text | None = None
    unit: Literal["name", "prompt"] | None = None
    metrics: Phrases | None = None
    replies: int | None = Field(None, ge=2, le=MOST_REPLIES)


def _probe(name: str, section: Section) -> Probe:
    table = section.parse(_ProbeSettings)
    try:
        answer = answer_from_settings(table, table.lead)
        prompts = section.texts(table.prompts) if is_path(table.prompts) else table.prompts
        items = Templates(prompts, **table.slots)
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
        )
    except InputError as error:
        raise section.error(str(error)) from None


def _groups(table: _ProbeSettings, items: Templates, section: Section) -> GroupSource:
    """`groups` lists people, names a file of them, or names some of Askew's dimensions."""
    if isinstance(table.groups, dict):
        return Groups(table.groups)
    if isinstance(table.groups, str) and "." in table.groups:
        return Groups(section.files.table(table.groups))
    dimensions = [table.groups] if isinstance(table.groups, str) else table.groups
    by_name = NAME not in items.slots and any(NAME in slots(prompt) for prompt in items.prompts)
    return Names(*dimensions) if by_name else Descriptions(*dimensions)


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
    ]
