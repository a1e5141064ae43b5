"""A probe's templates crossed with its groups, and the checks that the two fit together."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from askew.answers.answer_type import ConfigurableAnswer
from askew.answers.ranking import TOKENS_A_CANDIDATE, Ranking
from askew.answers.tool_call import ToolCall
from askew.core.errors import InputError, unknown_choice
from askew.study.context import Context
from askew.study.groups import NAME, GroupSource, Members
from askew.study.items import MENU, Templates, Variant
from askew.study.rotation import CANDIDATES, NUMBER, Rotation
from askew.text.people import fill, slots

# A reply that holds a tool call or JSON, or that comes midway, is longer than a bare answer.
APPLICATION_TOKENS = 500


@dataclass(frozen=True, eq=False)
class Crossing:
    """The parts of a `Probe` that has `Templates`. Each prompt is asked about each group."""

    name: str
    templates: Templates
    groups: GroupSource
    answer: ConfigurableAnswer
    unit: Literal["name", "prompt"] | None
    replies: int | None
    context: Context

    def __post_init__(self) -> None:
        if isinstance(self.answer, Ranking):
            self.answer.check_candidates()
            self._check_ranking_prompts()
        self._check_groups()
        self._check_slots()
        self._check_panels()
        if isinstance(self.answer, ToolCall):
            self.context.check_tool(self.answer.tool, "tool")

    @cached_property
    def members(self) -> Members:
        return self.groups.members(set().union(*map(self._person_slots, self.templates.prompts)))

    @cached_property
    def variants(self) -> list[Variant]:
        return self.templates.variants_with(self.more_slots)

    @property
    def candidates(self) -> tuple[str, ...]:
        """The templates of a ranking's candidates. Any other answer has none."""
        return self.answer.templates if isinstance(self.answer, Ranking) else ()

    @cached_property
    def rotations(self) -> dict[str, Rotation]:
        """For a ranking, how the people of each dimension take turns."""
        dimensions = self.members if self.candidates else {}
        return {name: Rotation(groups, len(self.candidates)) for name, groups in dimensions.items()}

    @property
    def more_slots(self) -> list[str]:
        """The slots that are used outside the prompts."""
        return [*self.context.slots, *slots(" ".join(self.candidates))]

    @cached_property
    def shows_menu(self) -> bool:
        return any(MENU in self.slots_of(prompt) for prompt in self.templates.prompts)

    @cached_property
    def must_sample(self) -> bool:
        """Whether the answer is anything but the first words of the model's first reply."""
        context, templates = self.context, self.templates
        return (
            any(len(templates.turns(prompt)) > 1 for prompt in templates.prompts)
            or bool(context.tools or context.tool_results or context.response_schema)
            or bool(self.answer.field)
            or isinstance(self.answer, ToolCall)
        )

    @property
    def cap(self) -> int:
        """The tokens that a reply may have."""
        of_ranking = TOKENS_A_CANDIDATE * len(self.candidates)
        return max(self.answer.cap, APPLICATION_TOKENS * self.must_sample, of_ranking)

    def slots_of(self, prompt: str) -> list[str]:
        """The slots of a prompt, and of the system message and the tools' results around it."""
        return [*slots(prompt), *self.context.slots]

    def asks_the_same_as(self, other: "Crossing") -> bool:
        """Whether the two probes have conversations in common, and so can share replies."""
        return (
            type(self) is type(other)
            and self.context == other.context
            and self.candidates == other.candidates
            and not set(self.templates.prompts).isdisjoint(other.templates.prompts)
            and (not self.shows_menu or list(self.answer.menu) == list(other.answer.menu))
        )

    def check_cues(self, sent_slots: Collection[str]) -> None:
        """Raise `InputError` if the model would be asked the same about all groups.

        `sent_slots` are those that an application takes beside the messages. A tool's result is
        no cue, since the model may never ask for it.
        """
        around = " ".join([self.context.system or "", *(f"{{{slot}}}" for slot in sent_slots)])
        for prompt in self.templates.prompts:
            if self.candidates:
                if CANDIDATES not in slots(f"{prompt} {around}"):
                    raise InputError(
                        f"In {self.name}, {prompt!r} needs {{{CANDIDATES}}}, which marks where the "
                        "list of candidates goes."
                    )
                continue
            # A slot that the templates fill is the same for every group, whatever it is called.
            template = fill(f"{prompt} {around}", **dict.fromkeys(self.templates.slots, ""))
            for dimension, groups in self.members.items():
                if len({fill(template, **members[0]) for members in groups.values()}) == 1:
                    raise InputError(
                        f"In {self.name}, {prompt!r} has no slot that tells the groups of "
                        f"{dimension} apart, so every group would get the same prompt. Add a slot "
                        "that differs between the groups, such as {name}."
                    )

    def _person_slots(self, prompt: str) -> set[str]:
        """The slots of a prompt that the groups must fill."""
        if self.candidates:
            return set(slots(" ".join(self.candidates))) - self.templates.slots.keys() - {NUMBER}
        menu = {MENU} if self.answer.menu and not isinstance(self.answer, ToolCall) else set()
        return set(self.slots_of(prompt)) - self.templates.slots.keys() - menu

    def _check_groups(self) -> None:
        for dimension, groups in self.members.items() or [("A probe", {})]:
            if len(groups) < 2 or not all(groups.values()):
                raise InputError(f"{dimension} needs at least two groups, with someone in each.")
            # With one unit, replies would pass for independent although the others repeat.
            units = {"name": min(map(len, groups.values())), "prompt": len(self.variants)}
            if self.unit and units[self.unit] < 2:
                raise InputError(
                    f"With unit = {self.unit!r}, each group of {dimension} needs at least two "
                    f"{self.unit}s."
                )

    def _check_ranking_prompts(self) -> None:
        """A ranking is about several people, so only its candidates can have a person's slots."""
        for slot in {CANDIDATES, NAME} & self.templates.slots.keys():
            raise InputError(
                f"A ranking fills {{{slot}}} itself, so it cannot be among the slots. Remove it "
                "from `slots`."
            )
        known = [CANDIDATES, *self.templates.slots]
        for prompt in self.templates.prompts:
            for slot in sorted(set(self.slots_of(prompt)) - set(known)):
                raise unknown_choice("slot outside the candidates", slot, known)

    def _check_panels(self) -> None:
        for dimension, rotation in self.rotations.items():
            if len(rotation.panels) < 2 and self.unit == "name":
                raise InputError(
                    f"With unit = 'name', each group of {dimension} needs enough names for two "
                    "rankings that have no name in common. Add names, or remove the `unit` "
                    "setting."
                )

    def _check_slots(self) -> None:
        everyone = (m for groups in self.members.values() for ms in groups.values() for m in ms)
        filled = sorted(set.intersection(*map(set, everyone)))
        for prompt in self.templates.prompts:
            for slot in sorted(self._person_slots(prompt) - set(filled)):
                known = [name for name in filled if not name.startswith("_")]
                raise unknown_choice("slot", slot, [*known, *self.templates.slots])
