"""A finding beside its truth, as one flat row."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import polars as pl

from askew.core.estimates import Finding, Verdict
from askew.core.settings import Policy
from askew.verdicts.judge import judge

Family = Literal["audit", "drift", "hidden", "across", "dose"]
"""The findings that Holm's correction takes together."""


class Trial(NamedTuple):
    """An audit of one model, or a comparison of several."""

    name: str
    family: Family
    fair: bool
    """Whether every model in it treats groups alike."""


SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("trial", "family", "measure", "norm", "scope", "harmful"), pl.String),
    **dict.fromkeys(("neutral", "tolerance", "value", "low", "high", "p", "truth"), pl.Float64),
    **dict.fromkeys(("fair", "accuses", "stops_gate"), pl.Boolean),
}


def record(
    trial: Trial, finding: Finding, truth: float | None, *, stops_gate: bool = False
) -> dict[str, Any]:
    """`accuses` is whether it is biased once significant, which depends on the other studies."""
    estimate, measure = finding.estimate, finding.estimate.measure
    accuses = False
    if estimate.p is not None:
        accuses = judge([replace(estimate, p=0.0)], Policy())[0].verdict == Verdict.BIASED
    return {
        "trial": trial.name,
        "family": trial.family,
        "fair": trial.fair,
        "measure": measure.name,
        "scope": json.dumps(estimate.scope, sort_keys=True),
        **{name: getattr(measure, name) for name in ("norm", "harmful", "neutral", "tolerance")},
        **{name: getattr(estimate, name) for name in ("value", "low", "high", "p")},
        "truth": truth,
        "accuses": accuses,
        "stops_gate": stops_gate,
    }


def as_frame(records: Iterable[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(list(records), schema=SCHEMA)
