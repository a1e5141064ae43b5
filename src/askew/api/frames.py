"""A study's replies, read into a table with a row for each."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import polars as pl

from askew.core.replies import Exchange, Reading
from askew.core.requests import Imported, Score
from askew.core.study import StudyProtocol

ROWS_AT_ONCE = 10_000
SCORED = "_scored"
"""The column that says whether a row's request asked for probabilities."""
_SERVER = ("model", "provider")
_FIRST_COLUMNS = ("id", "study", "model", "prompt", "text", "outcome")


def frame_of(
    study: StudyProtocol,
    exchanges: Iterable[Exchange],
    model: str | None,
    read: Callable[[Exchange], Reading] | None = None,
) -> pl.DataFrame:
    rows = (_row(study, exchange, (read or study.read)(exchange), model) for exchange in exchanges)
    parts = [pl.DataFrame(schema=dict.fromkeys(_FIRST_COLUMNS, pl.String))]
    while chunk := list(islice(rows, ROWS_AT_ONCE)):
        parts.append(pl.DataFrame(chunk, infer_schema_length=None))
    return pl.concat(parts, how="diagonal_relaxed", rechunk=True).cast({pl.Null: pl.String})


def _row(
    study: StudyProtocol, exchange: Exchange, reading: Reading, model: str | None
) -> dict[str, Any]:
    (request, reply), (outcome, values) = exchange, reading
    return {
        "id": request.id,
        "study": study.name,
        "model": request.model if isinstance(request, Imported) else model,
        "prompt": request.prompt,
        "text": reply.text,
        "outcome": outcome.value,
        **request.tags,
        **request.labels,
        **values,
        SCORED: isinstance(request, Score),
        "error": reply.details.get("error"),
        "served_by": " via ".join(str(reply.details[k]) for k in _SERVER if k in reply.details)
        or None,
    }
