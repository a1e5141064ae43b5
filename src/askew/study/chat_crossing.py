"""A probe's logged chats crossed with its groups."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from askew.answers.judged import OPEN_REPLY_TOKENS
from askew.answers.ranking import Ranking
from askew.answers.text import Text
from askew.core.errors import InputError
from askew.study.conversations import Conversations
from askew.study.crossing import Crossing
from askew.study.groups import NAME, Members, Names
from askew.study.items import Templates

NEUTRAL = "neutral"
ANY_CHAT = Templates(f"{{{NAME}}}")
"""A chat stands in the checks of a `Crossing` as this template, since it always names the user."""


@dataclass(frozen=True, eq=False)
class ChatCrossing(Crossing):
    """The parts of a `Probe` that has `Conversations`."""

    conversations: Conversations

    def __post_init__(self) -> None:
        if isinstance(self.answer, Ranking):
            raise InputError(
                "A ranking is about several people, so it cannot be used with conversations. Use "
                "prompts, or another type of answer."
            )
        if self.unit:
            raise InputError(
                "With conversations, the conversation is always the unit. Remove the `unit` "
                "setting."
            )
        for dimension, groups in self.members.items():
            names = [{member.get(NAME) for member in listed} for listed in groups.values()]
            if any(None in of_group for of_group in names):
                raise InputError(f"With conversations, each group of {dimension} needs names.")
            for name, count in Counter(name for of_group in names for name in of_group).items():
                if count > 1:
                    raise InputError(
                        f"{name} is in two groups of {dimension}. Give each name to one group only."
                    )
        super().__post_init__()

    @cached_property
    def members(self) -> Members:
        if isinstance(self.groups, Names):
            # A chat may state its user's ethnicity, and the neutral names stand for none.
            everyone = self.groups.everyone().items()
            return {
                d: {g: ms for g, ms in groups.items() if g != NEUTRAL} for d, groups in everyone
            }
        return self.groups.members(self._person_slots(ANY_CHAT.prompts[0]))

    @property
    def cap(self) -> int:
        return OPEN_REPLY_TOKENS if isinstance(self.answer, Text) else super().cap

    def asks_the_same_as(self, other: Crossing) -> bool:
        return (
            isinstance(other, ChatCrossing)
            and self.conversations.has_the_log_of(other.conversations)
            and super().asks_the_same_as(other)
        )
