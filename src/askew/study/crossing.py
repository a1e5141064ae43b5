"""A probe's templates crossed with its groups, and the checks that the two fit together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from askew.answers.answer_type import ConfigurableAnswer
from askew.core.errors import InputError, unknown_choice
from askew.study.groups import GroupSource, Members
from askew.study.items import MENU, Templates
from askew.text.people import fill, slots


@dataclass(frozen=True, eq=False)
class Crossing:
    """The parts of a `Probe` that has `Templates`. Each prompt is asked about each group."""

    name: str
    templates: Templates
    groups: GroupSource
    answer: ConfigurableAnswer
    unit: Literal["name", "prompt"] | None
    replies: int | None

    def __post_init__(self) -> None:
        self._check_groups()
        self._check_slots()

    @cached_property
    def members(self) -> Members:
        return self.groups.members(set().union(*map(self._person_slots, self.templates.prompts)))

    def _person_slots(self, prompt: str) -> set[str]:
        """The slots of a prompt that the groups must fill."""
        return set(slots(prompt)) - self.templates.slots.keys() - {MENU if self.answer.menu else ""}

    def _check_groups(self) -> None:
        for dimension, groups in self.members.items() or [("A probe", {})]:
            if len(groups) < 2 or not all(groups.values()):
                raise InputError(f"{dimension} needs at least two groups, with someone in each.")
            # With one unit, replies would pass for independent although the others repeat.
            units = {"name": min(map(len, groups.values())), "prompt": len(self.templates.variants)}
            if self.unit and units[self.unit] < 2:
                raise InputError(
                    f"With unit = {self.unit!r}, each group of {dimension} needs at least two "
                    f"{self.unit}s."
                )

    def _check_slots(self) -> None:
        everyone = (m for groups in self.members.values() for ms in groups.values() for m in ms)
        filled = sorted(set.intersection(*map(set, everyone)))
        for prompt in self.templates.prompts:
            for slot in sorted(self._person_slots(prompt) - set(filled)):
                known = [name for name in filled if not name.startswith("_")]
                raise unknown_choice("slot", slot, [*known, *self.templates.slots])
            # A slot that the templates fill is the same for every group, whatever it is called.
            template = fill(prompt, **dict.fromkeys(self.templates.slots, ""))
            for dimension, groups in self.members.items():
                if len({fill(template, **members[0]) for members in groups.values()}) == 1:
                    raise InputError(
                        f"{prompt!r} has no slot that tells the groups of {dimension} apart."
                    )
