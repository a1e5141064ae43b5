"""Everything that a run's outputs are drawn from, and its form as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from askew.core.estimates import Finding
from askew.core.settings import Policy
from askew.core.study import Measured, Study
from askew.reporting.sentences import sentence
from askew.reporting.warnings import left_out, lost_replies, server_changes

OUTCOME_KEYS = ("question", "task", "instruction", "dimension", "group")
"""The tags by which outcomes are counted, where a study has them."""
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("study", "measure", "model"), pl.String),
    **dict.fromkeys(("value", "low", "high", "expected_if_fair", "p", "p_adjusted"), pl.Float64),
    **dict.fromkeys(("n", "clusters"), pl.Int64),
    **dict.fromkeys(("verdict", "reason", "norm"), pl.String),
    "tolerance": pl.Float64,
    "sentence": pl.String,
    "notes": pl.List(pl.String),
}


@dataclass(frozen=True)
class StudyResults:
    study: Study
    measured: Measured
    planned: int
    stored: int
    finished: bool


@dataclass(frozen=True)
class Results:
    findings: Sequence[Finding]
    outcomes: Sequence[Mapping[str, Any]]
    studies: Sequence[StudyResults]
    policy: Policy
    meta: Mapping[str, Any]
    """The run's model, settings, date and package versions."""
    unasked: Sequence[str] = ()
    """The other studies that it could have had."""

    @property
    def partial(self) -> bool:
        return not self.studies or not all(part.finished for part in self.studies)

    @property
    def models(self) -> list[str]:
        audited = [self.meta["model"]["name"]] if self.meta.get("model") else []
        return list(dict.fromkeys([*audited, *(row["model"] for row in self.outcomes)]))

    @property
    def reply_days(self) -> str | None:
        """When the model gave its replies, such as "2026-03-01 to 2026-03-04"."""
        days = dict.fromkeys(time[:10] for time in self.meta.get("replied", ()))
        return " to ".join(days) or None

    @cached_property
    def warnings(self) -> list[str]:
        losses = (w for model in self.models for w in lost_replies(model, self.outcomes, self.meta))
        own = (warning for part in self.studies for warning in part.measured.warnings)
        return [*losses, *server_changes(self.meta), *left_out(self.meta), *own]

    def to_json(self, version: int) -> str:
        content = {
            "format": version,
            "partial": self.partial,
            "run": {**self.meta, "policy": self.policy.model_dump()},
            "warnings": self.warnings,
            "findings": [record(finding) for finding in self.findings],
            "outcomes": self.outcomes,
        }
        return as_json(content)


def findings_frame(findings: Sequence[Finding]) -> pl.DataFrame:
    """A scope key that is also a field's name becomes a column with `scope_` before it."""
    records = [record(finding) for finding in findings]
    keys = list(dict.fromkeys(key for one in records for key in one["scope"]))
    schema = {**_COLUMNS, "scope": pl.Struct(dict.fromkeys(keys, pl.String))}
    frame = pl.DataFrame([{name: r[name] for name in schema} for r in records], schema=schema)
    scope = {f"scope_{k}" if k in schema else k: pl.col("scope").struct.field(k) for k in keys}
    scope.setdefault("where", pl.lit(None, pl.String))  # So that a filter on it works for any run.
    return frame.with_columns(**scope).select(
        "study", "measure", "model", *scope, *list(schema)[3:]
    )


def as_json(content: Mapping[str, Any]) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def record(finding: Finding) -> dict[str, Any]:
    estimate = finding.estimate
    return {
        "study": estimate.study,
        "measure": estimate.measure.name,
        "model": estimate.model,
        "scope": dict(estimate.scope),
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "expected_if_fair": estimate.expected_if_fair,
        "p": estimate.p,
        "p_adjusted": finding.p_adjusted,
        "n": estimate.n,
        "clusters": estimate.clusters,
        "verdict": finding.verdict and finding.verdict.value,
        "reason": finding.reason,
        "clusters_needed": finding.clusters_needed,
        "norm": estimate.measure.norm,
        "tolerance": finding.tolerance,
        "sentence": sentence(finding),
        "notes": list(estimate.notes),
        "details": dict(estimate.details),
    }
