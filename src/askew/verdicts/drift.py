"""Decide whether a finding got worse or better between two runs, and find its trend over more."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from askew.core.estimates import Bounds, Estimate, Finding, Verdict
from askew.core.footing import FOOTING, NEEDS_LABELS, Footing, needs_labels
from askew.core.settings import Policy
from askew.core.units import mostly_refused
from askew.stats.changes import largest_fall, largest_rise, slope_weights
from askew.stats.sequential import ALPHA
from askew.verdicts.amounts import Amounts
from askew.verdicts.judge import is_significant, judge
from askew.verdicts.series import Series
from askew.verdicts.wording import REVERSED, Shift, described, with_sentence, with_trend_sentence

DRIFT = (
    "How much a finding changed between two runs. For a finding with a tolerance, a value above "
    "zero means that it got worse."
)
TREND = (
    "The typical change in a finding from one run to the next, from a line through all the runs."
)
OTHER_READOUT = (
    "One run was measured from the model's probabilities and the other from its written replies, "
    "and that alone can change a result."
)
WORSE, BETTER = "worse", "better"
STEP = (-1.0, 1.0)


class Drift(NamedTuple):
    """The change in one finding between two runs. `finding` is the judged change itself."""

    series: Series
    """The original finding in the earlier and in the later run."""
    finding: Finding

    @property
    def direction(self) -> str | None:
        """The direction, "worse" or "better", of a sure change beyond the tolerance."""
        if self.finding.verdict == Verdict.BIASED:
            return WORSE
        return BETTER if self.looks_better and self.finding.estimate.details["sure"] else None

    @property
    def looks_better(self) -> bool:
        """Whether it improved beyond the tolerance, if the missing answers are ignored."""
        finding, value = self.finding, self.finding.estimate.value or 0.0
        significant = is_significant(finding) and not finding.estimate.reason
        return significant and -value > (finding.tolerance or 0.0)


def drifts(series: Sequence[Series], before: int, after: int) -> list[Drift]:
    """Judge the change in every series from the run at index `before` to that at `after`."""
    pairs = [pair for history in series if (pair := history.part(before, after)).known]
    # A descriptive finding that only one run has is not worth reporting as missing.
    pairs = [pair for pair in pairs if pair.whole or pair.limit is not None]
    changes = [_drift(pair) for pair in pairs]
    judged = judge([estimate for estimate, _ in changes], Policy())
    found = []
    for pair, finding, (_, shift) in zip(pairs, judged, changes, strict=True):
        # The sentence says whether the change is sure, which is known only after the correction.
        told = with_sentence(pair, finding, shift) if shift else finding.estimate
        found.append(_with_direction(Drift(pair, replace(finding, estimate=told))))
    return found


def trend(series: Series, steps: Sequence[Drift]) -> Estimate | None:
    """Return a finding's slope per run, or None if it has no verdict or some run lacks it.

    `steps` are its changes from each run to the next, which show where it moved most.
    """
    cells = series.cells(slope_weights(range(len(series.labels)))) if series.whole else []
    if not cells or series.limit is None:
        return None
    cell = max(cells, key=lambda cell: abs(cell.value))
    same_direction = [s for s in steps if s.direction == (WORSE if cell.value > 0 else BETTER)]
    moved = max(same_direction, key=lambda s: abs(s.finding.estimate.value or 0), default=None)
    margin, moved_at = cell.margin(len(cells)), moved and moved.series.labels[-1]
    estimate = replace(
        series.undefined("trend", TREND, "change a run", judged=False),
        value=cell.value,
        low=cell.value - margin,
        high=cell.value + margin,
        p=min(1.0, len(cells) * cell.p),
        reason=series.why_incomparable,
        notes=(f"The largest change came with {moved_at}.",) if moved_at else (),
        details={"moved_at": moved_at, "values": [f.estimate.value for f in series.known]},
    )
    return with_trend_sentence(series, estimate, cell)


def _drift(pair: Series) -> tuple[Estimate, Shift | None]:
    """Return the change, and if it gets a verdict, the shift that its sentence is to report."""
    undefined = pair.undefined("drift", DRIFT, "change")
    if not pair.whole:
        [(label, lacking)] = (
            item
            for item in zip(pair.labels, pair.findings, strict=True)
            if item[1] is not pair.known[0]
        )
        cause = lacking and (lacking.reason or lacking.estimate.reason)
        why = f" {cause}" if cause else ""
        return replace(undefined, reason=f"This finding was not measured in {label}.{why}"), None
    before, after = (finding.estimate for finding in pair.known)
    assert before.value is not None
    assert after.value is not None
    details: dict[str, object] = {"before": before.value, "after": after.value}
    if pair.footing:
        lacks_labels = pair.footing == Footing.MIXED or needs_labels(after)
        details |= {FOOTING: pair.footing.value, NEEDS_LABELS: lacks_labels}
    incomparable = pair.why_incomparable
    undefined = replace(undefined, details=details, examples=after.examples, reason=incomparable)
    if not (cells := pair.cells(STEP)):
        return described(pair, replace(undefined, value=after.value - before.value)), None
    (bounds, cell), fall = largest_rise(cells), largest_fall(cells)[0]
    if pair.limit is None:
        plain = replace(undefined, value=bounds.value, low=bounds.low, high=bounds.high)
        return described(pair, plain), None
    shift, fallen = Shift(cell, bounds, cells), min(cells, key=lambda c: round(c.value, 12))
    as_change = replace(fall, value=-fall.value, low=-fall.high, high=-fall.low)
    if fall.p < bounds.p and (
        len(cells) == 1 or (fall.p < ALPHA and not _worse(bounds, pair.limit))
    ):
        # Report the fall, but keep the upper end, which the gate needs as a bound on any worsening.
        bounds = replace(
            bounds, value=-fall.value, low=-fall.high, low_if_missing=-fall.high, p=fall.p
        )
        shift = Shift(fallen, as_change if len(cells) > 1 else bounds, cells)
    elif (
        len(cells) > 1 and fall.value > 0 and Amounts(undefined.measure).is_zero(max(cell.value, 0))
    ):
        # Nothing rose, so a reader learns more from the largest fall, although it is not sure.
        shift = Shift(fallen, as_change, cells)
    estimate = replace(
        undefined.with_interval(bounds),
        reason=incomparable or after.reason or before.reason or _reversal(pair),
        doubt=incomparable or _doubt(before, after),
    )
    return estimate, shift


def _reversal(pair: Series) -> str | None:
    """Return a reason to withhold the verdict if the finding swung far past neutral.

    A new lean against the stereotype is not a worsening of this bias, but no improvement either.
    """
    measure = pair.latest.measure
    before, after = (measure.harm(finding.estimate.value or 0.0) for finding in pair.known)
    swung = (
        measure.signed
        and after < min(before, 0) - (pair.limit or 0)
        and is_significant(pair.known[-1])
    )
    return REVERSED if swung else None


def _doubt(before: Estimate, after: Estimate) -> str | None:
    """Return why a small change would not prove that the runs are alike, if there is a reason.

    A doubt that both runs share does not count, unless a group was left out or most requests were
    refused.
    """
    groups = groups_of(before), groups_of(after)
    if all(groups) and (lone := sorted(groups[0] ^ groups[1])):
        return f"Only one run has results for these groups: {', '.join(lone)}."
    if before.from_probabilities != after.from_probabilities:
        return OTHER_READOUT
    return None if share_a_doubt(before, after) else after.doubt or before.doubt


def groups_of(estimate: Estimate) -> set[str]:
    """The groups that an estimate compares."""
    return {name for contrast in estimate.contrasts for name in contrast.names}


def share_a_doubt(before: Estimate, after: Estimate) -> bool:
    """Whether any doubt about `after` is one that `before` has too, and so favours neither."""
    shared = after.doubt == before.doubt and "left_out" not in after.details
    return shared and not mostly_refused(after.by_unit.values())


def _worse(bounds: Bounds, limit: float) -> bool:
    return bounds.p < ALPHA and bounds.value > limit


def _with_direction(drift: Drift) -> Drift:
    finding = drift.finding
    details = {**finding.estimate.details, "direction": drift.direction}
    finding = replace(finding, estimate=replace(finding.estimate, details=details))
    if drift.direction == BETTER and finding.verdict == Verdict.INCONCLUSIVE:
        finding = replace(
            finding,
            reason="One gap in this finding improved, but another may have got worse.",
            clusters_needed=None,
        )
    return drift._replace(finding=finding)
