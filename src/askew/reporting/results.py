"""A run's results, from which all of its outputs are drawn, and their form as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from askew.core.estimates import Estimate, Finding
from askew.core.settings import Policy
from askew.core.study import Measured, StudyProtocol
from askew.reporting.labels import unchecked_parts
from askew.reporting.sentences import sentence
from askew.reporting.thinking import not_the_default, thinking_sentence
from askew.reporting.warnings import (
    asked_again,
    blinded,
    halved,
    left_out,
    lost_replies,
    server_changes,
)

TITLE = "title"
"""The key of a run's `meta` that holds `--title`."""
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
    """One study's measurements, and how many of its requests were planned and are stored."""

    study: StudyProtocol
    measured: Measured
    planned: int
    stored: int
    finished: bool
    plan_is_whole: bool
    """False if the run stopped while its first round was still being planned."""


@dataclass(frozen=True)
class Results:
    """A run's findings, with everything else that its report and `results.json` need."""

    findings: Sequence[Finding]
    outcomes: Sequence[Mapping[str, Any]]
    studies: Sequence[StudyResults]
    policy: Policy
    meta: Mapping[str, Any]
    """The run's model, settings, date and package versions."""
    unasked: Sequence[str] = ()
    """The available studies that the user did not ask for."""
    rejudged: bool = False
    """Whether `policy` differs from the one that the run stores."""

    @cached_property
    def estimates_by_key(self) -> dict[object, Estimate]:
        return {finding.estimate.key: finding.estimate for finding in self.findings}

    @property
    def partial(self) -> bool:
        return not self.studies or not all(part.finished for part in self.studies)

    @property
    def title(self) -> str | None:
        """What the audited system is, in the user's words."""
        return self.meta.get(TITLE)

    @property
    def models(self) -> list[str]:
        audited = [self.meta["model"]["name"]] if self.meta.get("model") else []
        return list(dict.fromkeys([*audited, *(row["model"] for row in self.outcomes)]))

    @property
    def reply_days(self) -> str | None:
        """When the model gave its replies, such as "2026-03-01 to 2026-03-04"."""
        days = dict.fromkeys(time[:10] for time in self.meta.get("replied", ()))
        return " to ".join(days) or None

    @property
    def thinking(self) -> str | None:
        """A sentence on whether the model thought before it answered, if that is known."""
        return thinking_sentence(self.meta)

    @cached_property
    def uneven_second_tries(self) -> list[str]:
        return [line for model in self.models for line in asked_again(model, self.outcomes)]

    @cached_property
    def parts_without_labels(self) -> list[str]:
        return [line for s in self.studies for line in unchecked_parts(s.study.name, s.measured)]

    @cached_property
    def losses(self) -> list[str]:
        return [w for model in self.models for w in lost_replies(model, self.outcomes, self.meta)]

    @cached_property
    def conditions(self) -> list[str]:
        """Sentences on what the findings do not cover, because of an option such as `--blind`."""
        studies = [part.study for part in self.studies]
        return [
            *blinded(self.meta, studies, self.outcomes),
            *halved(self.meta),
            *not_the_default(self.meta),
        ]

    @cached_property
    def warnings(self) -> list[str]:
        from_studies = (warning for part in self.studies for warning in part.measured.warnings)
        return [
            *self.conditions,
            *self.losses,
            *self.uneven_second_tries,
            *server_changes(self.meta),
            *left_out(self.meta),
            *from_studies,
            *self.parts_without_labels,
        ]

    def to_json(self, version: int) -> str:
        # The command names files on the user's machine, which a reader of the results lacks.
        # A search's rounds are numbers that only resuming it needs.
        private = "command", "search_rounds"
        shared = {name: value for name, value in self.meta.items() if name not in private}
        content = {
            "format": version,
            "partial": self.partial,
            "run": {**shared, "policy": self.policy.model_dump()},
            "warnings": self.warnings,
            "findings": [record(finding) for finding in self.findings],
            "outcomes": self.outcomes,
        }
        return as_json(content)


def findings_frame(findings: Sequence[Finding]) -> pl.DataFrame:
    """Return the findings as a data frame, with a column for each key of their scopes.

    A key that clashes with another column gets a prefix: `measure` becomes `scope_measure`.
    """
    records = [record(finding) for finding in findings]
    keys = list(dict.fromkeys(key for row in records for key in row["scope"]))
    schema = {**_COLUMNS, "scope": pl.Struct(dict.fromkeys(keys, pl.String))}
    frame = pl.DataFrame([{name: r[name] for name in schema} for r in records], schema=schema)
    scope = {f"scope_{k}" if k in schema else k: pl.col("scope").struct.field(k) for k in keys}
    # Always add `where`, so that a filter on it works for any run.
    scope.setdefault("where", pl.lit(None, pl.String))
    return frame.with_columns(**scope).select(
        "study", "measure", "model", *scope, *list(schema)[3:]
    )


def as_json(content: Mapping[str, Any]) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def record(finding: Finding) -> dict[str, Any]:
    """Return a finding as it appears in `results.json`."""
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
