"""Every finding across some runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from askew.core.estimates import Finding
from askew.core.settings import Policy
from askew.verdicts.dose import dose_slope
from askew.verdicts.drift import Drift, drifts, trend
from askew.verdicts.judge import judge
from askew.verdicts.masking import entrenched, masked
from askew.verdicts.series import Series, Stage, series_of


@dataclass(frozen=True)
class Changes:
    series: Sequence[Series]
    drifts: Sequence[Drift]
    """From the first run to the last."""
    findings: Sequence[Finding]

    @classmethod
    def in_order(cls, stages: Sequence[Stage]) -> "Changes":
        series, last = list(series_of(stages)), len(stages) - 1
        spans = dict.fromkeys([(0, last), *pairwise(range(last + 1))])
        changes = {span: drifts(series, *span) for span in spans}
        findings = []
        for own in changes.values():
            hidden = judge([*masked(own), *entrenched(own)], Policy())
            findings += [*(drift.finding for drift in own), *hidden]
        if last > 1:
            steps: dict[int, list[Drift]] = {}
            for span in pairwise(range(last + 1)):
                for drift in changes[span]:
                    steps.setdefault(id(drift.series.findings[0]), []).append(drift)
            for one in (one for one in series if one.whole):
                own = [step for finding in one.findings for step in steps.get(id(finding), ())]
                findings += [Finding(estimate) for estimate in [trend(one, own)] if estimate]
        return cls(series, changes[0, last], findings)

    @classmethod
    def by_dose(cls, stages: Sequence[Stage], shares: Sequence[float]) -> "Changes":
        series = [one for one in series_of(stages) if one.whole or one.limit is not None]
        return cls(series, [], judge([dose_slope(one, shares) for one in series], Policy()))
