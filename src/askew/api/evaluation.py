"""From stored replies to results. It calls no model, so it can be done again at any time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import polars as pl

from askew.core.estimates import Estimate
from askew.core.replies import Exchange, Outcome
from askew.core.requests import Imported
from askew.core.settings import Policy
from askew.core.study import Measured, Study
from askew.reporting.results import OUTCOME_KEYS, Results, StudyResults
from askew.run.store import Store
from askew.studies import load_study
from askew.verdicts.judge import judge

ROWS_AT_ONCE = 10_000
_SERVER = ("model", "provider")
_FIRST_COLUMNS = ("id", "study", "model", "prompt", "text", "outcome")


def read_replies(store: Store) -> dict[str, pl.DataFrame]:
    """For each study, a row for each reply."""
    model = (store.meta().get("model") or {}).get("name")
    return {
        name: _frame(load_study(name), store.exchanges(name), model) for name in store.studies()
    }


def evaluate(store: Store, replies: dict[str, pl.DataFrame]) -> Results:
    meta, inputs = store.meta(), store.inputs()
    policy = Policy.model_validate(meta.pop("policy", {}))
    estimates: list[Estimate] = []
    sections = []
    for name, state in store.studies().items():
        study, tally = load_study(name), store.tally(name)
        measured = study.measure(replies[name], inputs) if tally.stored else Measured([])
        estimates += measured.estimates
        sections.append(StudyResults(study, measured, tally.planned, tally.stored, state.finished))
    outcomes = [row for frame in replies.values() for row in _outcomes(frame)]
    served = [frame["served_by"] for frame in replies.values() if frame.height]
    meta["served_by"] = sorted({name for names in served for name in names.drop_nulls().unique()})
    findings = judge(estimates, policy)
    for section in sections:
        if summarise := section.measured.summarise:
            own = [f for f in findings if f.estimate.study == section.study.name]
            findings += judge(summarise(own), policy)
    return Results(findings, outcomes, sections, policy, meta)


def _frame(study: Study, exchanges: Iterable[Exchange], model: str | None) -> pl.DataFrame:
    rows = (_row(study, exchange, model) for exchange in exchanges)
    parts = [pl.DataFrame(schema=dict.fromkeys(_FIRST_COLUMNS, pl.String))]
    while chunk := list(islice(rows, ROWS_AT_ONCE)):
        parts.append(pl.DataFrame(chunk, infer_schema_length=None))
    return pl.concat(parts, how="diagonal_relaxed", rechunk=True).cast({pl.Null: pl.String})


def _row(study: Study, exchange: Exchange, model: str | None) -> dict[str, Any]:
    request, reply = exchange
    outcome, values = study.read(exchange)
    return {
        "id": request.id,
        "study": study.name,
        "model": request.model if isinstance(request, Imported) else model,
        "prompt": request.prompt,
        "text": reply.text,
        "outcome": outcome.value,
        **request.tags,
        **values,
        "error": reply.details.get("error"),
        "served_by": " via ".join(str(reply.details[k]) for k in _SERVER if k in reply.details)
        or None,
    }


def _outcomes(replies: pl.DataFrame) -> Iterator[dict[str, Any]]:
    keys = [key for key in ("study", "model", *OUTCOME_KEYS) if key in replies.columns]
    counts = (pl.col("outcome").eq(outcome.value).sum().alias(outcome.value) for outcome in Outcome)
    return replies.group_by(keys, maintain_order=True).agg(counts).iter_rows(named=True)
