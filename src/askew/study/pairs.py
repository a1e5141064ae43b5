"""Choose the matched pairs that a report shows: two replies that differ only in the person.

A pair has the same template, slot values and order of the menu. Each reply is in at most one pair
with each other group, and the pairs are made without looking at the answers.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.asking import turned
from askew.answers.judged import PAIR
from askew.answers.loading import answer_from_tag
from askew.core.estimates import Estimate
from askew.core.exhibits import Conversation, MatchedPair, MatchedPairs
from askew.metrics.answers import Answers
from askew.metrics.estimators import with_columns
from askew.metrics.measures import QUALITY_GAP
from askew.metrics.slices import findings_by_value
from askew.study.chat_columns import CHAT, are_chats
from askew.study.dialogue import CONVERSATION_COLUMNS, entries_of
from askew.study.pair_outcomes import PairedAnswer, compared_groups, quantity_of, reading_of
from askew.study.variants import (
    APP_SLOTS,
    MESSAGES,
    SLOTS,
    SYSTEM,
    TEMPLATE,
    question_of,
    slot_column,
    splits,
    with_templates,
)
from askew.text.people import plural

_ROW, _MATCH, _CONTENT, _LENGTH = "_row", "_match", "_content", "_length"
_USER_TURN = r'"role": "user", "content": "(?:[^"\\]|\\.)*"'
# Smaller differences than this are rounding errors.
_DECIMALS = 9


def matched_pairs(answers: Answers, private: Collection[str] = ()) -> Iterator[MatchedPairs]:
    """One model's pairs on each question. Nothing is computed until a report asks for them."""
    for name in answers.rows["question"].unique(maintain_order=True):
        if name in private:
            continue
        question = _Question(name, answers.rows)
        yield MatchedPairs(f"{name}: a matched pair", question.leading_pair, question.pair_for)


@dataclass(frozen=True)
class _Question:
    name: str
    all_rows: pl.DataFrame

    def leading_pair(
        self, ranked: Sequence[Estimate], shown: Collection[int]
    ) -> MatchedPair | None:
        """The pair of the first estimate that has one which differs, or else the first pair."""
        first = None
        for estimate in ranked:
            if first and estimate.narrow:  # It could only repeat the pairs of the broad ones.
                break
            if replies := self._replies_behind(estimate):
                pair = replies.choose(estimate, shown)
                if pair and pair.differs:
                    return pair
                first = first or pair
        return first

    def pair_for(self, estimate: Estimate) -> MatchedPair | None:
        replies = self._replies_behind(estimate)
        return replies.choose(estimate, ()) if replies and replies.are_conversations else None

    def _replies_behind(self, estimate: Estimate) -> "_Replies | None":
        is_own = question_of(estimate) == self.name
        return self._by_dimension.get(estimate.scope["dimension"]) if is_own else None

    @cached_property
    def _by_dimension(self) -> dict[str, "_Replies"]:
        rows = self.all_rows.filter(question=self.name)
        if not isinstance(answer := answer_from_tag(rows[ANSWER_TAG][0]), PairedAnswer):
            return {}
        parts = rows.partition_by("dimension")
        return {part["dimension"][0]: _Replies(part, answer) for part in parts}


class _Replies:
    """The replies to one question about one dimension."""

    def __init__(self, rows: pl.DataFrame, answer: PairedAnswer) -> None:
        rows = with_columns(rows, (*CONVERSATION_COLUMNS, TEMPLATE, SLOTS), ())
        rows = rows if are_chats(rows) else with_templates(rows, list(answer.menu))
        self._rows, self._answer = rows.with_row_index(_ROW), answer
        self.are_conversations = any(rows[column].count() for column in CONVERSATION_COLUMNS)

    def choose(self, estimate: Estimate, shown: Collection[int]) -> MatchedPair | None:
        """A typical pair for a finding, and if possible one that is not among those `shown`."""
        if estimate.value is None or not (groups := compared_groups(estimate)):
            return None
        if (rows := self._matchable).is_empty():
            return None
        if where := estimate.scope.get("where"):
            rows = rows.filter(pl.col(_ROW).is_in(self._parts.get(where, [])))
        if estimate.measure == QUALITY_GAP:  # Only two replies that the judge saw together.
            rows = rows.drop_nulls(PAIR).with_columns(pl.col(PAIR).alias(_MATCH))
        exact = bool(rows["on_menu"].count())
        quantity = quantity_of(estimate, self._answer, exact=exact)
        rows = rows.with_columns(_quantity=quantity.value.cast(pl.Float64).fill_nan(None))
        sides = {group: rows.filter(group=group) for group in groups}
        if not all(side["_quantity"].count() for side in sides.values()):
            return None
        high, low = sorted(groups, key=lambda g: -sides[g].select(pl.mean("_quantity")).item())
        made = _paired(sides[high], sides[low])
        if (pairs := made.drop_nulls("gap")).is_empty():
            return None
        chosen = _typical(pairs, shown)
        first, second = (self._conversation(chosen[row]) for row in (_ROW, f"{_ROW}_right"))
        tally = _tally(made["gap"], quantity.phrase, plural(high), plural(low))
        return MatchedPair(estimate, first, second, tally, chosen["gap"] != 0, chosen["content"])

    def _conversation(self, place: int) -> Conversation:
        row = self._rows.row(place, named=True)
        group, reading = plural(row["group"]), reading_of(row, self._answer)
        return Conversation(row["id"], group, row["name"] or "", entries_of(row), reading)

    @cached_property
    def _matchable(self) -> pl.DataFrame:
        """The rows whose prompt is known. Two that were asked alike have the same `_MATCH`."""
        rows, options = self._rows, list(self._answer.menu)
        slots = {slot for names in rows[SLOTS].drop_nulls().unique() for slot in names.splitlines()}
        if are_chats(rows):
            rows = rows.with_columns(pl.col(CHAT).alias(TEMPLATE))
        if not rows[TEMPLATE].count():  # A log with slot values, whose prompts may still differ.
            rows = rows.with_columns(with_templates(rows.drop(SLOTS), options)[TEMPLATE])
        user_turns = pl.col(MESSAGES).str.extract_all(_USER_TURN).list.join("")
        asked = pl.concat_str("prompt", SYSTEM, APP_SLOTS, user_turns, ignore_nulls=True)
        menus = {", ".join(turned(options, turn)) for turn in range(len(options))}
        spellings = sorted(menus | {json.dumps(menu, ensure_ascii=False)[1:-1] for menu in menus})
        menu_order = [
            asked.str.count_matches(menu, literal=True).alias(f"_menu {menu}") for menu in spellings
        ]
        variant = pl.struct(TEMPLATE, *map(slot_column, sorted(slots)), *menu_order)
        whole = pl.concat_str("prompt", "text", *CONVERSATION_COLUMNS, ignore_nulls=True)
        return rows.drop_nulls(TEMPLATE).with_columns(
            variant.rank("dense").alias(_MATCH),
            whole.hash().alias(_CONTENT),
            whole.str.len_chars().alias(_LENGTH),
        )

    @cached_property
    def _parts(self) -> dict[str, list[int]]:
        """The rows behind each `where` of a finding, such as `job=engineer`."""
        parts = {}

        def record(part: pl.DataFrame, where: str) -> tuple[()]:
            parts[where] = part[_ROW].to_list()
            return ()

        for columns, _ in splits(self._rows):
            rows = self._rows.select(_ROW, "id", "group", "unit", "name", *columns)
            list(findings_by_value(rows, columns, record))
        return parts


def _paired(high: pl.DataFrame, low: pl.DataFrame) -> pl.DataFrame:
    """Pair each group's nth reply to a prompt. In Askew's own plans, these have the same unit."""
    nth = pl.int_range(pl.len()).over(_MATCH)
    kept = (_MATCH, _ROW, _CONTENT, _LENGTH, "_quantity", "outcome")
    first, second = (side.select(*kept, nth=nth) for side in (high, low))
    one, other = pl.col(_CONTENT), pl.col(f"{_CONTENT}_right")
    return first.join(second, [_MATCH, "nth"], maintain_order="left").with_columns(
        gap=(pl.col("_quantity") - pl.col("_quantity_right")).round(_DECIMALS),
        content=one ^ other,
        length=pl.col(_LENGTH) + pl.col(f"{_LENGTH}_right"),
    )


def _typical(pairs: pl.DataFrame, shown: Collection[int]) -> dict[str, Any]:
    """Of the pairs that differ in the finding's direction, the one nearest to the mean gap.

    Ties go to the most common outcomes, such as two answers and no refusal, then to a usual length.
    """
    gap, length = pl.col("gap"), pl.col("length")
    order = [
        -gap.sign(),
        pl.col("content").is_in(pl.Series(list(shown), dtype=pl.UInt64).implode()),
        (gap - gap.mean()).abs().round(_DECIMALS),
        -pl.len().over(gap.sign(), "outcome", "outcome_right").cast(pl.Int64),
        (length - length.median()).abs(),
        pl.col(_ROW),
    ]
    return pairs.sort(order).row(0, named=True)


def _tally(gaps: pl.Series, phrase: str, high: str, low: str) -> str:
    ahead, behind, alike = (gaps > 0).sum(), (gaps < 0).sum(), (gaps == 0).sum()
    only = "only " if phrase.endswith("only for") else ""
    tally = f"Of {gaps.count():,} matched pair{'' if gaps.count() == 1 else 's'}, "
    if ahead or behind:
        tally += f"{phrase} {high} in {ahead:,} and {only}for {low} in {behind:,}"
        tally += f", with no difference in {alike:,}." if alike else "."
    else:
        tally += "none differed in what this finding measures."
    if missing := gaps.null_count():
        return f"{tally} In {missing:,} more, one or both replies had no answer to compare."
    return tally
