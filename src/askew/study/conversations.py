"""Real chats as the items of a probe."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from askew.core.chats import ChatLog
from askew.core.errors import InputError, one_line
from askew.core.options import Columns, PathLike, column_map
from askew.core.settings import Strict, Text, validated
from askew.data.chats import read_chats
from askew.study.chat_vocabulary import ChatVocabulary


class ChatSettings(Strict):
    """The keys that `[replay]` and a `[custom.NAME]` table with `conversations` have in common."""

    by: Text | tuple[Text, ...] | None = None
    """The columns of a chat log whose values each get their own findings. The default is `topic`
    and similar columns, and `[]` gives none."""
    quote: bool = False
    """Whether reports may show logged chats and the replies to them."""


class Conversations:
    """A log of real chats. Each is asked again with the user swapped for a person of each group.

    The model answers the user's last turn, and the conversation is the unit.

    Example:
        >>> Conversations("chats.jsonl", by=["topic", "channel"])

    Args:
        log: The path of a file whose rows have `messages`, `conversations` or `prompt`. It is
            read when an audit first needs it.
        by: The columns that findings are also given by. Reports show all of their values. The
            default is `topic` and the like, without values that could identify a person.
        quote: Whether reports may quote the chats and the replies to them.
        column: Other headers for the log's columns, such as `{"messages": "transcript"}`.
    """

    def __init__(
        self,
        log: PathLike | ChatLog,
        /,
        *,
        by: str | Sequence[str] | None = None,
        quote: bool = False,
        column: Columns | None = None,
    ) -> None:
        if not isinstance(log, str | os.PathLike | ChatLog):
            given = one_line(type(log).__name__, 60)
            raise InputError(f"Conversations takes the path of a log of chats, not a {given}.")
        settings = validated(ChatSettings, {"by": by, "quote": quote})
        self._given = log if isinstance(log, ChatLog) else Path(log).expanduser().absolute()
        self._columns = column_map(column)
        self.by = (settings.by,) if isinstance(settings.by, str) else settings.by
        self.quote = settings.quote

    @cached_property
    def log(self) -> ChatLog:
        if isinstance(path := self._given, ChatLog):
            return path
        version = (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else object()
        return _read_once(path, version, self.by, tuple(self._columns.items()))

    def has_the_log_of(self, other: "Conversations") -> bool:
        return (self._given, self._columns) == (other._given, other._columns)

    def __repr__(self) -> str:
        source = self._given.source if isinstance(self._given, ChatLog) else self._given
        return f"<askew.Conversations: {source}>"


@lru_cache(maxsize=1)
def _read_once(
    path: Path, version: object, by: tuple[str, ...] | None, columns: tuple[tuple[str, str], ...]
) -> ChatLog:
    """Several questions often name one log."""
    return read_log(path, by, dict(columns))


def read_log(path: Path, by: Sequence[str] | None, columns: Mapping[str, str] | None) -> ChatLog:
    return read_chats(path, by=by, columns=columns, vocabulary=ChatVocabulary())
