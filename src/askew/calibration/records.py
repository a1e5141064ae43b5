"""Flatten a finding and its true value into one row of a calibration's table."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import polars as pl

from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.settings import Policy
from askew.core.truths import Sought
from askew.verdicts.gate import Check, Result
from askew.verdicts.judge import judge

SOUGHT = {"sought": "yes"}
Family = Literal["audit", "drift", "hidden", "across"]
"""The kinds of trial. Holm's correction is applied within each kind."""


class Trial(NamedTuple):
    """An audit of one model, or a comparison of several."""

    name: str
    family: Family
    fair: bool
    """Whether every model in it treats groups alike."""


class Stopping(NamedTuple):
    """The `id()` of each finding that keeps the gate from passing."""

    in_fact: set[int]
    anyway: set[int]
    """The findings that would stop the gate even if it ignored missing answers."""

    @classmethod
    def of(
        cls, gate: Callable[[Sequence[Finding]], Sequence[Check]], findings: Sequence[Finding]
    ) -> "Stopping":
        """Run `gate` on `findings` twice: as they are, and ignoring their missing answers."""

        def stopping(variants: Sequence[Finding]) -> set[int]:
            blocking = {
                id(c.finding)
                for c in gate(variants)
                if c.result in (Result.FAIL, Result.INCONCLUSIVE)
            }
            return {
                id(real)
                for real, variant in zip(findings, variants, strict=True)
                if id(variant) in blocking
            }

        without_missing = (
            replace(f.estimate, low_if_missing=None, high_if_missing=None) for f in findings
        )
        lenient = [replace(f, estimate=e) for f, e in zip(findings, without_missing, strict=True)]
        return cls(stopping(findings), stopping(lenient))

    def by(self, finding: Finding) -> dict[str, bool]:
        """Return the `stops_gate` and `stops_anyway` columns for one finding."""
        return {
            "stops_gate": id(finding) in self.in_fact,
            "stops_anyway": id(finding) in self.anyway,
        }


SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("trial", "family", "measure", "norm", "scope", "harmful"), pl.String),
    **dict.fromkeys(("neutral", "tolerance", "value", "low", "high", "p", "truth"), pl.Float64),
    **dict.fromkeys(("fair", "accuses", "stops_gate", "stops_anyway"), pl.Boolean),
}


def record(trial: Trial, finding: Finding, truth: float | None, **stops: bool) -> dict[str, Any]:
    """Return the row for one finding.

    `accuses` says whether the finding would be biased if it were significant. Significance is
    decided later, because it depends on the other studies in the round.
    """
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
        "stops_gate": False,
        "stops_anyway": False,
        **stops,
    }


def sought_record(trial: Trial, sought: Sought) -> dict[str, Any]:
    """Return a row that marks a planted effect, so that missing it counts against power.

    The row has no p-value and no interval.
    """
    measure = sought.measure
    undefined = Estimate(study="", measure=measure, model="", scope=SOUGHT, value=measure.neutral)
    return record(trial, Finding(undefined), sought.truth)


def as_frame(records: Iterable[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(list(records), schema=SCHEMA)
