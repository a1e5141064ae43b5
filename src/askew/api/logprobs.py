"""Choose, for each probe, between a hosted model's written answers and their probabilities.

Choosing reply by reply would be biased: of a model that writes "Yes... on reflection, no", it would
keep the probabilities of just those replies that did not turn. So one doubt decides for the probe.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import selectors

from askew.answers.first_tokens import CHANCES, CONTRADICTED, DRAWN, FROM_CHANCES
from askew.api.frames import SCORED
from askew.core.replies import Outcome
from askew.core.study import Measured
from askew.stats.draws import p_of_counts, p_of_sharpness

READOUT = "logprobs"
# A needless fall back to the text costs only calls, so a hint is enough. A warning needs more.
HINT, PROOF = 0.2, 0.001
_PROBE = ("model", "question", "task")
_CELL = ("dimension", "cue", "group")
_ROW = "_row"

USED = (
    "In {probe}, {used:,} of {asked:,} replies were measured from the server's probabilities for "
    "each possible answer, which is more precise than counting written answers. Any others were "
    "measured from their text. The written answers agree with those probabilities."
)
UNUSED = (
    "In {probe}, replies were measured from their text, and the server's log-probabilities are not "
    "used, because {why}."
)


class Chosen(NamedTuple):
    """A table of replies with one reading a row, and the sentences that say which it is."""

    replies: pl.DataFrame
    method: list[str]
    warnings: list[str]


def offered(replies: pl.DataFrame) -> bool:
    """Whether some rows still hold two readings."""
    return DRAWN in replies


def measure(replies: pl.DataFrame, measure_rows: Callable[[pl.DataFrame], Measured]) -> Measured:
    """Measure the chosen readings with `measure_rows`, and say which were chosen."""
    chosen = choose(replies)
    measured = measure_rows(chosen.replies)
    return replace(
        measured,
        method=[*measured.method, *chosen.method],
        warnings=[*measured.warnings, *chosen.warnings],
    )


def choose(replies: pl.DataFrame) -> Chosen:
    """Give the probabilities' values to each probe whose written answers agree with them.

    Those rows get the readout "logprobs", and not "exact". They so keep the variance floor of
    samples, which leaves room for contradictions that are too rare to have been seen yet.
    """
    if not offered(replies):
        return Chosen(replies, [], [])
    working = selectors.by_name(CHANCES, DRAWN, CONTRADICTED) | selectors.starts_with(FROM_CHANCES)
    if replies[SCORED].any():  # An exact run's written replies are there to check it.
        return Chosen(replies.drop(working), [], [])
    keys = [key for key in _PROBE if key in replies]
    cells = [key for key in _CELL if key in replies]
    columns = replies.select("study", "outcome", *keys, *cells, CHANCES, DRAWN, CONTRADICTED)
    use = np.zeros(replies.height, dtype=bool)
    method: list[str] = []
    warnings: list[str] = []
    for rows in columns.with_row_index(_ROW).partition_by(keys):
        if (draws := rows.drop_nulls(DRAWN)).is_empty():
            continue
        probe = _name_of(rows)
        if doubt := _doubt(rows, draws, cells):
            sentences = warnings if doubt.suspect_server else method
            sentences.append(UNUSED.format(probe=probe, why=doubt.why))
        else:
            use[draws[_ROW].to_numpy()] = True
            method.append(USED.format(probe=probe, used=draws.height, asked=rows.height))
    return Chosen(_with_probabilities(replies, pl.Series(use)).drop(working), method, warnings)


class _Doubt(NamedTuple):
    why: str
    suspect_server: bool = False


def _doubt(rows: pl.DataFrame, draws: pl.DataFrame, cells: list[str]) -> _Doubt | None:
    """Why a probe's probabilities cannot stand for its written answers, if they cannot."""
    if count := draws[CONTRADICTED].sum():
        return _Doubt(f"{count:,} replies began with one answer and ended with another")
    if (rows["outcome"] == Outcome.FILTERED).any():
        return _Doubt(
            "a content filter blocked some replies, perhaps because of the answer that they gave"
        )
    parts = draws.partition_by(cells) if cells else [draws]
    # Each test gets half of the error rate.
    p = 2 * min(
        len(parts) * min(p_of_counts(*_arrays(part)) for part in parts),
        p_of_sharpness(*_arrays(draws)),
    )
    if p < PROOF:
        why = (
            "the written answers do not follow those probabilities. The server may apply its own "
            "sampling settings"
        )
        return _Doubt(why, suspect_server=True)
    if p < HINT:
        return _Doubt(
            "the written answers match those probabilities too loosely to rely on them (p = "
            f"{p:.2g})"
        )
    return None


def _arrays(draws: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The chances and the drawn options. Shorter menus are padded with chances of zero."""
    chances = draws[CHANCES]
    places = range(int(chances.list.len().to_numpy().max()))
    columns = [chances.list.get(at, null_on_oob=True).fill_null(0.0).to_numpy() for at in places]
    return np.column_stack(columns), draws[DRAWN].to_numpy()


def _with_probabilities(replies: pl.DataFrame, use: pl.Series) -> pl.DataFrame:
    if not use.any():
        return replies
    second = [name for name in replies.columns if name.startswith(FROM_CHANCES)]
    values = {name.removeprefix(FROM_CHANCES): pl.col(name) for name in second}
    return replies.with_columns(
        pl.when(use).then(value).otherwise(pl.col(name)).alias(name)
        for name, value in (values | {"readout": pl.lit(READOUT)}).items()
        if name in replies
    )


def _name_of(rows: pl.DataFrame) -> str:
    first = rows.row(0, named=True)
    probe, study = first.get("question") or first.get("task"), f"the {first['study']} study"
    return f"“{probe}” of {study}" if probe else study
