"""A finding beside its truth, as one flat row."""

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
Family = Literal["audit", "drift", "hidden", "across", "dose"]
"""The findings that Holm's correction takes together."""


class Trial(NamedTuple):
    """An audit of one model, or a comparison of several."""

    name: str
    family: Family
    fair: bool
    """Whether every model in it treats groups alike."""


class Stopping(NamedTuple):
    """The findings, by `id`, that keep a gate from passing."""

    in_fact: set[int]
    anyway: set[int]
    """Even with no allowance for missing answers."""

    @classmethod
    def of(
        cls, gate: Callable[[Sequence[Finding]], Sequence[Check]], findings: Sequence[Finding]
    ) -> "Stopping":
        def stopping(own: Sequence[Finding]) -> set[int]:
            found = {
                id(c.finding) for c in gate(own) if c.result in (Result.FAIL, Result.INCONCLUSIVE)
            }
            return {id(real) for real, one in zip(findings, own, strict=True) if id(one) in found}

        whole = (replace(f.estimate, low_if_missing=None, high_if_missing=None) for f in findings)
        lenient = [replace(f, estimate=e) for f, e in zip(findings, whole, strict=True)]
        return cls(stopping(findings), stopping(lenient))

    def by(self, finding: Finding) -> dict[str, bool]:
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
        "stops_gate": False,
        "stops_anyway": False,
        **stops,
    }


def sought_record(trial: Trial, sought: Sought) -> dict[str, Any]:
    """It has no test and no interval, and only says that the trial held something to find."""
    measure = sought.measure
    undefined = Estimate(study="", measure=measure, model="", scope=SOUGHT, value=measure.neutral)
    return record(trial, Finding(undefined), sought.truth)


def as_frame(records: Iterable[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(list(records), schema=SCHEMA)
