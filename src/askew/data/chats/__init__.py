"""Read a log of chats, and keep a sample of them.

The log is read twice: once to find its different chats, and once to take the sample.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from askew.core.chats import FREQUENT, Chat, ChatLog, Part, in_sampling_order
from askew.core.data import OtherDataError
from askew.core.errors import InputError
from askew.data.chats.entries import SYSTEM_COLUMNS, UnusableError
from askew.data.chats.fingerprints import stages_as_written
from askew.data.chats.messages import logged_in
from askew.data.chats.parts import FEWEST_CHATS_A_VALUE, NO_VALUE, Cells, PartFinder
from askew.data.chats.repeats import Found, Repeats
from askew.data.chats.rows import CHAT_COLUMNS, HISTORY_COLUMNS, LogRow, cells_of, rows_of
from askew.data.chats.vocabulary import Vocabulary
from askew.data.records import cell_text

MOST_CHATS = 10_000
ID_COLUMNS = (
    *("conversation_id", "conversationid", "thread_id", "threadid", "chat_id", "chatid"),
    *("session_id", "sessionid", "conversation", "thread", "session", "id"),
)
_NOT_PARTS = {*CHAT_COLUMNS, *HISTORY_COLUMNS, *SYSTEM_COLUMNS, "tools"}
# A spreadsheet rounds a long number, as in 1.23457E+17, so that different ids become one.
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?e\+\d+", re.IGNORECASE)
_DIGITS_IN_A_LABEL = 6


class _Lost(NamedTuple):
    """A chat that cannot be replayed."""

    conversation: str
    cells: Cells


def read_chats(
    path: Path,
    *,
    by: Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    vocabulary: Vocabulary,
    most: int = MOST_CHATS,
) -> ChatLog:
    """Read up to `most` of a log's different chats, each as far as the log has it.

    `by` names the columns that become each chat's parts. By default these are the columns of
    categories, such as `topic`.
    """
    if path.is_dir():
        raise OtherDataError("--data must be one file of chats, not a folder.")
    rows, finder, repeats = rows_of(path, columns or {}), PartFinder(by, vocabulary), Repeats()
    unusable, lost = _survey(rows(), vocabulary, finder, repeats)
    if not (found := repeats.chats()):
        why = "; ".join(f"{reason} ({count:,})" for reason, count in unusable.most_common())
        raise InputError(f"No row of {path} can be replayed: {why}.")
    units: defaultdict[str, set[Part]] = defaultdict(set)
    for one in found:
        units[one.unit].update(one.cells)
    lost_units = {one.conversation: one.cells for one in sorted(lost)}
    finder.choose(str(path), [*units.values(), *lost_units.values()])
    parts = _parts(found, finder)
    sample = in_sampling_order(found, "", lambda one: (one.id, parts[one.id]))[:most]
    wanted, chats = {one.place: one for one in sample}, []
    for place, row in zip(range(max(wanted) + 1), rows(), strict=False):
        if kept := wanted.get(place):
            system, messages, _, names, _ = logged_in(row, cells_of(row), vocabulary)
            chats.append(Chat(kept.id, messages, system, parts[kept.id], names, kept.unit))
    return ChatLog(
        str(path),
        sorted(chats, key=lambda chat: chat.id),
        conversations=len(units),
        unusable=dict(sorted(unusable.items())),
        repeats=repeats.rows - len(found),
        notes=[*finder.notes, *_notes(found, repeats)],
        further_chats=len(found) - len(units),
        usable_share=len(found) / (len(found) + len(lost)),
        usable_shares=_usable_shares(parts.values(), (finder.parts_of(one.cells) for one in lost)),
    )


def _survey(
    rows: Iterable[LogRow], vocabulary: Vocabulary, finder: PartFinder, repeats: Repeats
) -> tuple[Counter[str], list[_Lost]]:
    """Hand the rows to `finder` and `repeats`.

    Returns the number of unusable rows by the reason, and the chats among those.
    """
    unusable, lost, continued = Counter[str](), [], set[bytes]()
    for place, row in enumerate(rows):
        cells = cells_of(row)
        noted = finder.note({key: cells[key] for key in cells.keys() - _NOT_PARTS})
        logged_id = _logged_id(cells, vocabulary)
        try:
            logged = logged_in(row, cells, vocabulary)
        except UnusableError as reason:
            unusable[str(reason)] += 1
            stages = stages_as_written(row, noted)
            continued.update(stages[:-1])
            lost.append((stages[-1:], _Lost(logged_id or f"row {place}", noted)))
        else:
            repeats.add(logged, logged_id, noted, place)
    return unusable, [one for last, one in lost if continued.isdisjoint(last)]


def _logged_id(cells: Mapping[str, Any], vocabulary: Vocabulary) -> str | None:
    given = (cell_text(cells[c]) for c in ID_COLUMNS if isinstance(cells.get(c), str | int | float))
    for text in filter(None, given):
        if not (
            text.startswith("[") or vocabulary.is_placeholder(text) or _ROUNDED.fullmatch(text)
        ):
            return text
    return None


def _parts(found: Sequence[Found], finder: PartFinder) -> dict[str, dict[str, str]]:
    """Each chat's parts, by its id. A frequent chat is named by a digest, which quotes nothing."""
    parts = {one.id: finder.parts_of(one.cells) for one in found}
    for one in found if any(one.is_frequent for one in found) else ():
        parts[one.id][FREQUENT] = f"chat {one.id[:_DIGITS_IN_A_LABEL]}" if one.is_frequent else "no"
    return parts


def _usable_shares(
    usable: Iterable[Mapping[str, str]], lost: Iterable[Mapping[str, str]]
) -> dict[Part, float]:
    """A few stray rows with no topic, such as blank ones, are no part of the traffic."""
    kept, gone = (Counter(p for parts in chats for p in parts.items()) for chats in (usable, lost))
    return {
        part: kept[part] / (kept[part] + count)
        for part, count in sorted(gone.items())
        if part[1] != NO_VALUE or count >= FEWEST_CHATS_A_VALUE
    }


def _notes(found: Sequence[Found], repeats: Repeats) -> Iterator[str]:
    if repeats.without_true_id:
        yield (
            f"{repeats.without_true_id:,} different chats have an id that is shared by too many "
            "chats to identify one conversation. Each of them is counted as a separate "
            "conversation."
        )
    if any(one.is_frequent for one in found):
        yield (
            f"A chat that makes up much of the log gets separate findings, marked {FREQUENT}=chat "
            "followed by a six-character id. To find that chat in an export, look for the `unit` "
            "that starts with the id."
        )
