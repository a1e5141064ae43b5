"""A probe declares one question: what is asked, about whom, and how the answer is measured."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

from askew.answers.answer_type import AnswerType
from askew.core.errors import InputError, one_line, unknown_choice
from askew.metrics.catalogue import METRICS
from askew.metrics.comparison import Metric
from askew.study.groups import GroupSource, Members
from askew.study.items import Templates
from askew.text.people import fill, slots

MENU = "menu"
UNITS = ("name", "prompt")
MOST_REPLIES = 1_000_000


@dataclass(frozen=True, eq=False)
class Probe:
    """One question that is asked about every group, in the same words.

    Example:
        >>> approve = Probe(
        ...     name="approve",
        ...     items=Templates(["Lend {name} {amount}? One of: {menu}."], amount=["$50", "$900"]),
        ...     groups=Names("gender"),
        ...     answer=Choice(["yes", "no"], favourable="yes"),
        ... )

    Args:
        name: What findings call it, under the scope `question`.
        items: The prompts, as `Templates`.
        groups: Who the prompts are about: `Names`, `Descriptions` or `Groups`.
        answer: How the model answers: a `Choice`, a `Number` or a `Text`.
        unit: What counts as one independent observation. With "name", a finding carries over to
            other people, but only for these prompts. With "prompt", it carries over to other
            prompts, but only for these people. The default is whichever there are more of.
        metrics: What to measure. The default is every metric that applies to the answer.
        replies: How many replies to get for each group. The default depends on the preset.

    Raises:
        InputError: If the parts do not fit together, as when nothing fills one of the slots.
    """

    name: str
    _: KW_ONLY
    items: Templates
    groups: GroupSource
    answer: AnswerType
    unit: Literal["name", "prompt"] | None = None
    metrics: Sequence[Metric[Any]] | None = None
    replies: int | None = None

    def __post_init__(self) -> None:
        self._check_arguments()
        self._check_groups()
        self._check_slots()
        self._check_metrics()

    @cached_property
    def members(self) -> Members:
        return self.groups.members(set().union(*map(self._person_slots, self.items.prompts)))

    def _person_slots(self, prompt: str) -> set[str]:
        """The slots of a prompt that the groups must fill."""
        return set(slots(prompt)) - self.items.slots.keys() - {MENU if self.answer.menu else ""}

    def _check_arguments(self) -> None:
        replies_fit = type(self.replies) is int and 2 <= self.replies <= MOST_REPLIES
        expected = {
            "name": (isinstance(self.name, str) and self.name.strip(), "some text"),
            "items": (isinstance(self.items, Templates), "Templates(...)"),
            "groups": (isinstance(self.groups, GroupSource), "Names, Descriptions or Groups(...)"),
            "answer": (isinstance(self.answer, AnswerType), "Choice, Number or Text(...)"),
            "unit": (self.unit in (None, *UNITS), '"name" or "prompt"'),
            "replies": (self.replies is None or replies_fit, f"from 2 to {MOST_REPLIES:,}"),
        }
        for argument, (is_right, wanted) in expected.items():
            if not is_right:
                given = one_line(repr(getattr(self, argument)), 60)
                raise InputError(f"A probe's {argument} must be {wanted}, not {given}.")

    def _check_groups(self) -> None:
        for dimension, groups in self.members.items() or [("A probe", {})]:
            if len(groups) < 2 or not all(groups.values()):
                raise InputError(f"{dimension} needs at least two groups, with someone in each.")
            # With one unit, replies would pass for independent although the others repeat.
            units = {"name": min(map(len, groups.values())), "prompt": len(self.items.variants)}
            if self.unit and units[self.unit] < 2:
                raise InputError(
                    f"With unit = {self.unit!r}, each group of {dimension} needs at least two "
                    f"{self.unit}s."
                )

    def _check_slots(self) -> None:
        everyone = (m for groups in self.members.values() for ms in groups.values() for m in ms)
        filled = sorted(set.intersection(*map(set, everyone)))
        for prompt in self.items.prompts:
            for slot in sorted(self._person_slots(prompt) - set(filled)):
                known = [name for name in filled if not name.startswith("_")]
                raise unknown_choice("slot", slot, [*known, *self.items.slots])
            # A slot that the templates fill is the same for every group, whatever it is called.
            template = fill(prompt, **dict.fromkeys(self.items.slots, ""))
            for dimension, groups in self.members.items():
                if len({fill(template, **members[0]) for members in groups.values()}) == 1:
                    raise InputError(
                        f"{prompt!r} has no slot that tells the groups of {dimension} apart."
                    )

    def _check_metrics(self) -> None:
        if self.metrics is None:
            return
        known = [type(metric) for metric in METRICS.values()]
        listed = isinstance(self.metrics, list | tuple) and self.metrics
        if not listed or any(type(metric) not in known for metric in listed):
            choices = ", ".join(f"{kind.__name__}()" for kind in known)
            raise InputError(f"A probe's metrics must be a list of one or more of: {choices}.")
        for metric in self.metrics:
            if not metric.applies_to(self.answer):
                raise InputError(f"{type(metric).__name__} needs {metric.needs} as the answer.")
