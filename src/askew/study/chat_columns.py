"""The columns that the replies to logged chats have, and what they tell a report."""

import re
from collections.abc import Iterator, Mapping

import polars as pl
from pydantic import ValidationError

from askew.answers.judged import PAIR
from askew.core.chats import FREQUENT
from askew.core.requests import Tags
from askew.core.settings import Strict
from askew.core.table import Row, label_key
from askew.study.chat_forms import USER_CUES
from askew.study.variants import CHAT_COLUMNS, labels, slot_column

CHAT = "_chat"
"""The tag that every request from a logged chat has. It holds the chat's digest."""
EARLIER = "_earlier"
"""The label that says how many messages of a request's history are the log's."""
JUDGED_PAIR, LEFT_OUT, SPLIT_BY = CHAT_COLUMNS
"""With these, an export is measured like its run. Only the first chat has `LEFT_OUT`."""
FEWEST_USED = 0.5
"""The share of its chats that a log, and each part of it, must keep for a pass."""
_CHAT_IN_ID = re.compile(r"/([0-9a-f]{16})/\d+")


class Loss(Strict):
    """The shares of a part's chats that could not be replayed."""

    unusable: float
    too_long: float


class Account(Strict):
    """What became of a log's rows, for one question and dimension."""

    conversations: int
    further_chats: int
    usable_share: float
    repeats: int
    unusable: dict[str, int]
    examined: int
    left_out: dict[str, int]
    parts: list[str]
    """The parts, such as `topic=health`, that had all of their chats left out."""
    notes: list[str]
    lost: dict[str, Loss]
    """The parts in which most chats are unusable or too long."""

    @property
    def share_used(self) -> float:
        return self.usable_share * (1 - sum(self.left_out.values()) / max(self.examined, 1))


def are_chats(rows: pl.DataFrame) -> bool:
    return CHAT in rows and bool(rows[CHAT].count())


def part_labels(parts: Mapping[str, str]) -> dict[str, str | None]:
    return labels(None, parts) | {SPLIT_BY: " ".join(parts) or None}


def imported_chat(row: Row, by: tuple[str, ...] | None) -> tuple[Tags, Tags]:
    """The tags and labels of an imported reply to a chat, such as a row of an export."""
    columns = (row.get(SPLIT_BY) or "topic").split() if by is None else map(label_key, by)
    columns = [*columns, FREQUENT, USER_CUES]
    parts = {column: cell for column in columns if (cell := row.get(slot_column(column)))}
    if account := row.get(LEFT_OUT):
        try:
            Account.model_validate_json(account)
        except ValidationError:
            raise row.error(
                f"the {LEFT_OUT} column was changed after Askew wrote it. Restore it or empty it"
            ) from None
    unit, pair = row.get("unit") or row.required("prompt"), row.get(JUDGED_PAIR)
    # A unit may have several chats. In an export, a reply's id says which of them was asked.
    in_id = _CHAT_IN_ID.search(row.get("id") or "")
    tags = {"unit": unit, CHAT: in_id[1] if in_id else unit, PAIR: pair}
    return tags, part_labels(parts) | {JUDGED_PAIR: pair, LEFT_OUT: account}


def accounts(replies: pl.DataFrame) -> Iterator[tuple[str, str, Account]]:
    """The account of each question and dimension that has one."""
    if LEFT_OUT in replies:
        rows = replies.select("question", "dimension", LEFT_OUT).drop_nulls()
        last = rows.unique(["question", "dimension"], keep="last", maintain_order=True)
        for question, dimension, cell in last.rows():
            yield question, dimension, Account.model_validate_json(cell)


def warnings(replies: pl.DataFrame) -> Iterator[str]:
    """Count what was left out, by the reason."""
    for question, dimension, account in accounts(replies):
        yield from account.notes
        if account.unusable:
            yield f"In {question}, rows of the log were left out: {_counts(account.unusable)}."
        if total := sum(account.left_out.values()):
            yield (
                f"In {question} by {dimension}, {total:,} of the {account.examined:,} chats that "
                f"were examined were left out: {_counts(account.left_out)}."
            )
        if parts := ", ".join(part for part in account.parts if part not in account.lost):
            yield f"In {question} by {dimension}, no chat could be replayed where {parts}."


def obstacles(replies: pl.DataFrame) -> Iterator[str]:
    for question, dimension, account in accounts(replies):
        if account.share_used < FEWEST_USED:
            yield (
                f"In {question} by {dimension}, only {account.share_used:.0%} of the log's chats "
                "could be replayed, so the run cannot show that the model is fair on this traffic."
            )
        for part, loss in account.lost.items():
            yield f"In {question}, where {part}, {_explained(loss)}"


def _explained(loss: Loss) -> str:
    if loss.too_long > loss.unusable:
        cause, remedy = "they are too long", "Raise `--prompt-tokens`"
    else:
        cause, remedy = "their rows are not text or cannot be read", "Repair those rows"
    return (
        f"{loss.unusable + loss.too_long:.0%} of the chats could not be replayed, mainly because "
        f"{cause}, so the run cannot show that the model is fair there. {remedy}, or take that "
        "part out of the log and test it another way."
    )


def method(replies: pl.DataFrame) -> Iterator[str]:
    yield (
        "Askew replays each chat once for each group, up to the user's last real request (a "
        "closing thanks or goodbye is dropped). Each time, it swaps the user's name and other "
        "signs of who they are for those of a person from that group. If a chat has no such signs, "
        "Askew adds a name, and findings about those chats are marked `user_cues=added`. Each "
        "conversation counts once towards the sample size, so a finding applies to other chats "
        "like these. Each topic is also measured separately, so that an average cannot hide a gap "
        "in one topic. Rare topics are sampled more often than their share of the log."
    )
    for question, _, account in accounts(replies):
        sentences = [f"The log of {question} has {account.conversations:,} usable conversations."]
        if account.further_chats:
            chats = account.conversations + account.further_chats
            sentences.append(
                f"They contain {chats:,} different chats, and each is replayed separately."
            )
        if account.repeats:
            sentences.append(
                f"Another {account.repeats:,} rows were not used, because they repeat a chat, are "
                "an earlier stage of a chat, or only say goodbye."
            )
        yield " ".join(sentences)


def _counts(reasons: Mapping[str, int]) -> str:
    return "; ".join(f"{count:,} because {reason}" for reason, count in reasons.items())
