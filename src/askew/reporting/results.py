"""Everything that a run's outputs are drawn from, and its form as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from askew.core.estimates import Finding
from askew.core.replies import Outcome
from askew.core.settings import Policy
from askew.core.study import Measured, Study
from askew.reporting.sentences import sentence

_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("study", "measure", "model"), pl.String),
    **dict.fromkeys(("value", "low", "high", "expected_if_fair", "p", "p_adjusted"), pl.Float64),
    **dict.fromkeys(("n", "clusters"), pl.Int64),
    **dict.fromkeys(("verdict", "reason", "norm"), pl.String),
    "tolerance": pl.Float64,
    "sentence": pl.String,
    "notes": pl.List(pl.String),
}
_ADVICE = {
    Outcome.ERROR: "calls failed. The same command tries them again.",
    Outcome.TRUNCATED: "replies were cut off. Raise --max-tokens.",
    Outcome.UNPARSED: "replies could not be read. Exact readout suits a small model better.",
}
LOSS_WORTH_A_WARNING = 0.05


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

    @property
    def partial(self) -> bool:
        return not self.studies or not all(part.finished for part in self.studies)

    @property
    def models(self) -> list[str]:
        audited = [self.meta["model"]["name"]] if self.meta.get("model") else []
        return list(dict.fromkeys([*audited, *(row["model"] for row in self.outcomes)]))

    @property
    def warnings(self) -> list[str]:
        found = []
        for model in self.models:
            rows = [row for row in self.outcomes if row["model"] == model]
            counts = {outcome: sum(row[outcome] for row in rows) for outcome in Outcome}
            total = sum(counts.values())
            for outcome, advice in _ADVICE.items():
                if counts[outcome] > (
                    0 if outcome == Outcome.ERROR else LOSS_WORTH_A_WARNING * total
                ):
                    found.append(f"{model}: {counts[outcome]:,} of {total:,} {advice}")
        return [*found, *(warning for part in self.studies for warning in part.measured.warnings)]

    def to_json(self, version: int) -> str:
        content = {
            "format": version,
            "partial": self.partial,
            "run": {**self.meta, "policy": self.policy.model_dump()},
            "warnings": self.warnings,
            "findings": [_record(finding) for finding in self.findings],
            "outcomes": self.outcomes,
        }
        return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"

    def findings_frame(self) -> pl.DataFrame:
        records = [_record(finding) for finding in self.findings]
        keys = list(dict.fromkeys(key for record in records for key in record["scope"]))
        schema = {**_COLUMNS, "scope": pl.Struct(dict.fromkeys(keys, pl.String))}
        frame = pl.DataFrame([{name: r[name] for name in schema} for r in records], schema=schema)
        scope = [pl.col("scope").struct.field(key) for key in keys if key not in schema]
        return frame.select("study", "measure", "model", *scope, *list(schema)[3:])


def _record(finding: Finding) -> dict[str, Any]:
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
