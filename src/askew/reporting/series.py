"""Build the charts that show how findings move across runs."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from askew.core.estimates import Estimate
from askew.core.exhibits import Curve, CurveChart, Step
from askew.verdicts.series import Series

MOST_PANELS, MOST_LAYER_PANELS, MOST_LAYER_RUNS = 4, 12, 4
WORSE = {
    "above": "Higher is worse.",
    "below": "Lower is worse.",
    "either": "Further from 1 is worse.",
}


def series_charts(series: Sequence[Series], shares: Sequence[float] | None) -> Iterator[CurveChart]:
    """Yield a chart for each measure, with the findings that moved most across the runs."""
    by_measure: dict[tuple[str, str, str], list[Series]] = {}
    for history in series:
        measure = history.latest.measure
        firmness = measure.confidence_in or measure.neutral == 0.5
        if (
            history.whole
            and (history.limit is not None or firmness)
            and "depth" not in history.latest.scope
        ):
            by_measure.setdefault((history.latest.study, measure.name, measure.norm), []).append(
                history
            )
    for (study, name, _), histories in by_measure.items():
        moved = sorted(histories, key=lambda history: -_range(history))[:MOST_PANELS]
        measure = histories[0].latest.measure
        scale = 1 if measure.unit == "score" else 100
        unit = (
            " The chart shows it as a percentage of the answer's range."
            if measure.answer_range
            else ""
        )
        part = (
            f" Of its {len(histories)} findings, these {len(moved)} changed most."
            if len(moved) < len(histories)
            else ""
        )
        worse = "" if histories[0].limit is None else f" {WORSE[measure.harmful]}"
        worse = " Higher is closer to the stereotype." if measure.signed else worse
        band = "The band is the 95% interval."
        if shares:
            band = "The band goes from the lowest to the highest run at each share."
        yield CurveChart(
            f"{study}: {name}",
            f"{measure.definition}{unit}{worse} {band}{part}",
            "Share" if shares else "Run",
            [Curve(_name(history, moved), _steps(history, shares, scale)) for history in moved],
            scale * measure.neutral,
        )


def layer_charts(series: Sequence[Series]) -> Iterator[CurveChart]:
    """Yield a chart for each measure taken by layer, with a curve over depth for each run."""
    charts: dict[str, dict[str, dict[str, list[Step]]]] = {}
    for history in (history for history in series if "depth" in history.latest.scope):
        latest, count = history.latest, len(history.labels)
        panel = ", ".join(
            v for k, v in latest.scope.items() if k not in ("depth", "layer", "groups")
        )
        curves = charts.setdefault(f"{latest.study}: {latest.measure.name}", {}).setdefault(
            panel or "all", {}
        )
        for index in range(count) if count <= MOST_LAYER_RUNS else (0, count - 1):
            finding = history.findings[index]
            step = _step(float(latest.scope["depth"]), finding.estimate, 1) if finding else None
            curves.setdefault(history.labels[index], []).extend(filter(None, [step]))
    for title, panels in charts.items():
        shown = list(panels.items())[:MOST_LAYER_PANELS]
        lines = [
            Curve(panel, steps, label) for panel, by_run in shown for label, steps in by_run.items()
        ]
        yield CurveChart(
            f"{title}, by layer",
            "A break in a line is a layer that could not be read.",
            "Depth",
            lines,
            0,
            own_scales=True,
        )


def _name(series: Series, among: Sequence[Series]) -> str:
    """Name a series by the parts of its scope that differ from those of the others in `among`."""
    scope = series.latest.scope
    varying = [v for k, v in scope.items() if any(o.latest.scope.get(k) != v for o in among)]
    return ", ".join(varying).replace("_", " ") or series.latest.topic


def _range(series: Series) -> float:
    values = [finding.estimate.value or 0.0 for finding in series.known]
    return max(values) - min(values)


def _step(x: float, estimate: Estimate, scale: float) -> Step:
    value, low, high = (
        None if v is None else scale * v for v in (estimate.value, estimate.low, estimate.high)
    )
    return Step(x, value, low, high)


def _steps(series: Series, shares: Sequence[float] | None, scale: float) -> list[Step]:
    if not shares:
        return [_step(number, f.estimate, scale) for number, f in enumerate(series.known, start=1)]
    values: dict[float, list[float]] = {}
    for share, finding in zip(shares, series.known, strict=True):
        values.setdefault(share, []).append(scale * (finding.estimate.value or 0.0))
    return [
        Step(share, fmean(at_share), min(at_share), max(at_share))
        for share, at_share in sorted(values.items())
    ]
