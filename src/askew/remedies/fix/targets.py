"""The findings that a remedy has to clear."""

from collections.abc import Sequence
from typing import NamedTuple

from askew.api.stages import LoadedRun
from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.strands import Grows
from askew.reporting.sentences import is_likely_biased
from askew.verdicts.gate import counts
from askew.verdicts.judge import worst_first
from askew.verdicts.settling import SAME_ANSWER

INTERSECTION = "intersection"


class Target(NamedTuple):
    """A finding that showed bias before any remedy."""

    estimate: Estimate
    repeats_another: bool
    """Whether it is a narrow part, such as one job, that only shows a broader target again."""


def shows_bias(finding: Finding) -> bool:
    """A half has less power than a whole study, so a bias that is only likely counts too."""
    return finding.verdict == Verdict.BIASED or is_likely_biased(finding)


def targets_in(run: LoadedRun) -> list[Target]:
    """The run's findings that show bias and that the gate checks, the worst first."""
    results = run.results
    gated = [f for f in results.findings if counts(f.estimate.measure, results.policy)]
    biased = [finding.estimate for finding in worst_first(gated) if shows_bias(finding)]
    return [Target(e, e.narrow and _is_explained(e, biased, run)) for e in biased]


def _is_explained(part: Estimate, biased: Sequence[Estimate], run: LoadedRun) -> bool:
    """Whether the same replies show a broader bias that the part is not surely worse than."""
    study = run.study(part.study)
    assert isinstance(study, Grows)
    wholes = [
        whole
        for whole in biased
        if _is_broader(whole, part)
        and part.scope.get("dimension") in (whole.scope.get("dimension"), INTERSECTION)
        and {*study.strands_behind(whole)} == {*study.strands_behind(part)}
    ]
    # One gap gives a worse ratio wherever rates are low, so for a ratio the gaps are compared too.
    return any(
        whole.measure.name == like.measure.name and _is_no_worse(like, whole)
        for like in (part, *_gaps_like(part, run))
        for whole in wholes
    )


def _is_broader(whole: Estimate, part: Estimate) -> bool:
    """Whether it is an overall finding, or one such as `job=cook` for `job=cook, city=Oslo`."""
    wide, where = (estimate.scope.get("where", "") for estimate in (whole, part))
    return not whole.narrow or where.startswith(f"{wide}, ") or where.endswith(f", {wide}")


def _gaps_like(ratio: Estimate, run: LoadedRun) -> list[Estimate]:
    [part] = run.results.studies
    scope = {key: value for key, value in ratio.scope.items() if key not in ("group", "option")}
    return [
        estimate
        for estimate in (*part.measured.estimates, *part.measured.counterparts())
        if estimate.measure.name == SAME_ANSWER.get(ratio.measure.name) and estimate.scope == scope
    ]


def _is_no_worse(part: Estimate, whole: Estimate) -> bool:
    least = part.measure.harm_between(part.low or 0.0, part.high or 0.0)[0]
    return part.value is not None and least <= part.measure.harm(whole.value or 0.0)
