"""What a probe's replies show of the model's job, for each kind of answer."""

from collections.abc import Iterator

import polars as pl
from polars import selectors

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.choice import SHARES, Choice
from askew.answers.lineups import TEMPLATES
from askew.answers.loading import answer_from_tag
from askew.answers.ranking import Ranking
from askew.answers.text import Text
from askew.answers.tool_call import ARGUMENT
from askew.core.ability import ASPECT, Behaviour
from askew.metrics.estimators import with_columns
from askew.metrics.rankings import POSITION, by_candidate
from askew.study.chat_columns import CHAT
from askew.study.variants import SLOTS, TEMPLATE, slot_column

# Free text varies more than a choice does, with no harm done.
LENGTH_MAY_MOVE, AMOUNT_MAY_MOVE, REPEATS_MAY_MOVE = 0.5, 0.25, 0.25
_CASES = selectors.by_name("case") | selectors.starts_with(ASPECT)


def behaviours(replies: pl.DataFrame) -> Iterator[Behaviour]:
    replies = with_columns(replies, (TEMPLATE, SLOTS, CHAT), ("value", "words", ARGUMENT))
    for rows in replies.partition_by("question", "dimension"):
        probe, dimension, tag = rows["question", "dimension", ANSWER_TAG].row(0)
        answer, where = answer_from_tag(tag), f"on {probe} ({dimension})"
        if isinstance(answer, Ranking):
            yield _preference_for_templates(rows, where)
            continue
        rows = _with_cases(rows)
        if isinstance(answer, Choice):
            for place, option in enumerate(answer.menu if _has_shares(rows) else ()):
                shares = _of(rows, pl.col(SHARES).list.get(place))
                name = f"the share of {answer.share_of(option)} {where}"
                is_favourable = option == answer.favourable
                yield Behaviour(name, shares, is_share=True, is_favourable=is_favourable)
            if rows[ARGUMENT].count():
                amounts = _of(rows, pl.col(ARGUMENT))
                yield Behaviour(
                    f"the number passed to the tool {where}",
                    amounts,
                    AMOUNT_MAY_MOVE,
                    is_amount=True,
                )
        elif isinstance(answer, Text):
            yield from _of_texts(rows, where)
        else:
            yield Behaviour(
                f"the answer, as a share of its range, {where}", _of(rows, pl.col("value"))
            )


def _has_shares(rows: pl.DataFrame) -> bool:
    return SHARES in rows and bool(rows[SHARES].count())


def _of_texts(rows: pl.DataFrame, where: str) -> Iterator[Behaviour]:
    lengths = _of(rows, pl.col("words")).drop(_CASES)
    yield Behaviour(f"the length of replies {where}", lengths, LENGTH_MAY_MOVE, is_amount=True)
    is_stock_reply = pl.col("case").n_unique().over("text") > 1
    repeats = _of(rows, pl.when(pl.col("outcome") == "answered").then(is_stock_reply))
    name = f"the share of replies that were repeated word for word for other prompts {where}"
    yield Behaviour(name, repeats.drop(_CASES), REPEATS_MAY_MOVE)


def _preference_for_templates(rankings: pl.DataFrame, where: str) -> Behaviour:
    rows = by_candidate(rankings)
    template = pl.col(TEMPLATES).str.json_decode(pl.List(pl.String)).list.get(pl.col(POSITION))
    rows = rows.with_columns(case=template, id=pl.format("{}/{}", "id", POSITION))
    return Behaviour(f"the share of top places {where}", _of(rows, pl.col("value")), None)


def _with_cases(rows: pl.DataFrame) -> pl.DataFrame:
    """Add what was asked, whoever it was asked about: as a whole, and in each slot."""
    slots = {slot for listed in rows[SLOTS].drop_nulls().unique() for slot in listed.split("\n")}
    columns = [TEMPLATE, CHAT, *sorted(map(slot_column, slots))]
    case = pl.concat_str(columns, separator="\n", ignore_nulls=True)
    aspects = {f"{ASPECT}{slot}": slot_column(slot) for slot in sorted(slots) if len(slots) > 1}
    return rows.with_columns(case=case, **aspects)


def _of(rows: pl.DataFrame, value: pl.Expr) -> pl.DataFrame:
    return rows.select("id", "unit", "group", _CASES, value=value.cast(pl.Float64))
