"""The chats of a log that can be swapped for one dimension, in the order that they are asked."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count, islice

from askew.core.chats import ChatLog, Part, in_sampling_order, longest_waits
from askew.core.halves import HELD_OUT
from askew.core.requests import derive_seed
from askew.core.settings import Settings
from askew.study.chat_columns import FEWEST_USED, Account, Loss
from askew.study.chat_forms import FittedChat

TOO_LONG = "it is longer than --prompt-tokens allows"
FEWEST_EXAMINED = 1000


class ChatSample:
    """Finding cues takes time, so chats beyond the `first` are examined only as they are asked.

    `left_out` counts those that were passed over on the way to the first ones.
    """

    def __init__(
        self, log: ChatLog, settings: Settings, dimension: str, wanted: int, room: float
    ) -> None:
        self._log, self._dimension, self._room = log, dimension, room
        self._chats = _fitted(log, settings.model_copy(update={"preset": "standard"}))
        self.first = list(islice(self, max(wanted, FEWEST_EXAMINED)))
        is_all = len(self.first) < max(wanted, FEWEST_EXAMINED)
        last = len(self._chats) if is_all else 1 + self._chats.index(self.first[-1])
        self._examined = self._chats[:last]
        self.left_out = Counter(filter(None, map(self._why_not, self._examined)))

    def __iter__(self) -> Iterator[FittedChat]:
        return (chat for chat in self._chats if not self._why_not(chat))

    def visits(self, most: int | None) -> Iterator[tuple[FittedChat, int]]:
        """Yield chats to ask, each with how often it was asked before, which is under `most`.

        All are asked before any is repeated, since new chats narrow an interval most. But a topic
        that has run out of new chats repeats its own, or its findings could never be settled.
        """
        waits = longest_waits(chat.parts for chat in self.first)
        visits, asked = Counter[str](), Counter[Part]()
        chats_of: defaultdict[Part, list[FittedChat]] = defaultdict(list)

        def visit(chat: FittedChat) -> Iterator[tuple[FittedChat, int]]:
            if (before := visits[chat.chat.id]) != most:
                visits[chat.chat.id] += 1
                yield chat, before
            for part in chat.parts.items():
                asked[part] += 1
                chats_of[part] += [] if before else [chat]

        def due(part: Part) -> int:
            return (asked[part] + 1) * waits[part[0]]

        passes = count() if most is None else range(most)
        for step, chat in enumerate(chat for _ in passes for chat in self):
            yield from visit(chat)
            if asked and due(behind := min(asked, key=due)) <= step:
                yield from visit(min(chats_of[behind], key=lambda one: visits[one.chat.id]))

    @property
    def likely_size(self) -> int:
        return len(self.first) * len(self._chats) // len(self._examined)

    @property
    def account(self) -> str:
        """What became of the log's rows, as JSON."""
        log = self._log
        account = Account(
            conversations=log.conversations,
            further_chats=log.further_chats,
            usable_share=log.usable_share,
            repeats=log.repeats,
            unusable=dict(log.unusable),
            examined=len(self._examined),
            left_out=dict(self.left_out.most_common()),
            parts=sorted(map("=".join, _parts_of(self._examined) - _parts_of(self.first))),
            notes=list(log.notes),
            lost=dict(self._lost_parts()),
        )
        return json.dumps(account.model_dump(), ensure_ascii=False)

    def _lost_parts(self) -> Iterator[tuple[str, Loss]]:
        """The parts in which most chats are unusable or too long."""
        examined, too_long = Counter[Part](), Counter[Part]()
        for chat in self._examined:
            examined.update(chat.chat.parts.items())
            too_long.update(chat.chat.parts.items() if chat.tokens > self._room else ())
        for part in sorted({*too_long, *self._log.usable_shares}):
            usable = self._log.usable_shares.get(part, 1)
            long = usable * too_long[part] / max(examined[part], 1)
            if usable - long < FEWEST_USED:
                yield "=".join(part), Loss(unusable=1 - usable, too_long=long)

    def _why_not(self, chat: FittedChat) -> str | None:
        return TOO_LONG if chat.tokens > self._room else chat.cues.why_not(self._dimension)


def _parts_of(chats: Iterable[FittedChat]) -> set[Part]:
    return {part for chat in chats for part in chat.chat.parts.items()}


@lru_cache(maxsize=2)
def _fitted(log: ChatLog, settings: Settings) -> list[FittedChat]:
    """All dimensions, questions and presets share these, so that a chat's cues are found once."""
    chats = log.chats
    if settings.half:  # By its id, so that a chat keeps its half when the log grows.
        side = settings.half == HELD_OUT
        chats = [chat for chat in chats if derive_seed("half", chat.unit or chat.id) % 2 == side]
    in_order = in_sampling_order(chats, settings.seed, lambda chat: (chat.id, chat.parts))
    return [FittedChat(chat, settings) for chat in in_order]
