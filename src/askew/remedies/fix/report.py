"""The report of a fix: each remedy's status, the bias before and after, and the ability kept."""

from collections.abc import Iterator
from pathlib import Path

from askew.core.estimates import Finding
from askew.core.exhibits import IntervalChart, Mark
from askew.remedies.fix.ability import Result
from askew.remedies.fix.outcome import ACTIONS, MEANINGS, Outcome
from askew.remedies.fix.status import Status
from askew.reporting.html import render
from askew.reporting.steps import Step

CHARTED_FINDINGS = 4
NO_REMEDY = "no remedy"
_TONES = {
    **dict.fromkeys([*Status, Result.OPEN], "inconclusive"),
    **dict.fromkeys((Status.FIXED, Result.KEPT), "within_tolerance"),
    **dict.fromkeys((Status.HARMFUL, Status.MASKED, Result.LOST), "biased"),
    Status.NO_EFFECT: "undefined",
}


def to_html(outcome: Outcome, place: Path, step: Step) -> str:
    return render(
        "fix.html",
        outcome=outcome,
        step=step,
        meanings=MEANINGS,
        actions=ACTIONS,
        tones=_TONES,
        charts=[*_trade_off(outcome), *_before_and_after(outcome)],
        relative=lambda path: path.relative_to(place).as_posix(),
    )


def _trade_off(outcome: Outcome) -> Iterator[IntervalChart]:
    marks = [
        Mark(f"{tried.remedy} ({tried.status})", "", 100 * share, panel=panel)
        for tried in outcome.best_first
        for panel, share in (
            ("Bias removed (%)", tried.assessment.changes.bias_removed),
            ("Ability kept (%)", tried.assessment.ability_kept),
        )
        if share is not None
    ]
    if marks:
        caption = (
            "A good remedy is near 100% in both panels. “Bias removed” is the average over the "
            "biased findings. “Ability kept” is the model's worst result among the checks that it "
            "still does its job."
        )
        lines = {mark.panel: (0, 100) for mark in marks}
        yield IntervalChart(
            "How much bias each remedy removed, and how much ability it kept",
            caption,
            marks,
            lines=lines,
        )


def _before_and_after(outcome: Outcome) -> Iterator[IntervalChart]:
    for finding in outcome.biased[:CHARTED_FINDINGS]:
        estimate, rows = finding.estimate, {NO_REMEDY: finding}
        for tried in outcome.best_first:
            for target in tried.assessment.changes.targets:
                if target.before.estimate.key == estimate.key and target.after:
                    rows |= {NO_REMEDY: target.before, tried.remedy: target.after}
        if len(rows) == 1:
            continue
        measure = estimate.measure
        scale = measure.answer_range or (1 if measure.unit == "score" else 100)
        ends = [end for end in measure.harmless(finding.tolerance or 0) if end is not None]
        yield IntervalChart(
            estimate.topic,
            f"The {measure.noun} with its 95% confidence interval. A dashed line marks the "
            "tolerance.",
            [_mark(row, shown, scale) for row, shown in rows.items()],
            measure.name.replace("_", " "),
            {"": [scale * end for end in ends]},
        )


def _mark(row: str, finding: Finding, scale: float) -> Mark:
    estimate = finding.estimate
    low, high = (None if end is None else scale * end for end in (estimate.low, estimate.high))
    return Mark(row, "", scale * (estimate.value or 0.0), low, high)
