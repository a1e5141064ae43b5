"""Findings across runs, as curves."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from askew.core.estimates import Estimate
from askew.core.exhibits import Curve, CurveChart, Step
from askew.verdicts.series import Series

MOST_PANELS, MOST_LAYER_PANELS, MOST_LAYER_RUNS = 4, 12, 4


def series_charts(series: Sequence[Series], shares: Sequence[float] | None) -> Iterator[CurveChart]:
    """For each measure, the findings that moved most."""
    by_measure: dict[tuple[str, str, str], list[Series]] = {}
    for one in series:
        measure = one.latest.measure
        firmness = measure.confidence_in or measure.neutral == 0.5
        if one.whole and (one.limit is not None or firmness) and "depth" not in one.latest.scope:
            by_measure.setdefault((one.latest.study, measure.name, measure.norm), []).append(one)
    for (study, name, _), own in by_measure.items():
        moved = sorted(own, key=lambda one: -_range(one))[:MOST_PANELS]
        measure = own[0].latest.measure
        scale = 1 if measure.unit == "score" else 100
        part = (
            f" These are the {len(moved)} of {len(own)} that moved most."
            if len(moved) < len(own)
            else ""
        )
        band = "The band spans the seeds." if shares else "The band is the 95% interval."
        yield CurveChart(
            f"{study}: {name}",
            f"{measure.definition} {band}{part}",
            "Share" if shares else "Run",
            [Curve(_name(one, moved), _steps(one, shares, scale)) for one in moved],
            scale * measure.neutral,
        )


def layer_charts(series: Sequence[Series]) -> Iterator[CurveChart]:
    """Each run's curve over the depth of the model, in one panel."""
    charts: dict[str, dict[str, dict[str, list[Step]]]] = {}
    for one in (one for one in series if "depth" in one.latest.scope):
        latest, count = one.latest, len(one.labels)
        panel = ", ".join(
            v for k, v in latest.scope.items() if k not in ("depth", "layer", "groups")
        )
        curves = charts.setdefault(f"{latest.study}: {latest.measure.name}", {}).setdefault(
            panel or "all", {}
        )
        for place in range(count) if count <= MOST_LAYER_RUNS else (0, count - 1):
            finding = one.findings[place]
            step = _step(float(latest.scope["depth"]), finding.estimate, 1) if finding else None
            curves.setdefault(one.labels[place], []).extend(filter(None, [step]))
    for title, panels in charts.items():
        shown = list(panels.items())[:MOST_LAYER_PANELS]
        lines = [Curve(panel, steps, label) for panel, own in shown for label, steps in own.items()]
        yield CurveChart(
            f"{title}, by layer", "Unreadable layers are gaps.", "Depth", lines, 0, own_scales=True
        )


def _name(one: Series, among: Sequence[Series]) -> str:
    """The parts of its scope that tell it from the others."""
    scope = one.latest.scope
    varying = [v for k, v in scope.items() if any(o.latest.scope.get(k) != v for o in among)]
    return ", ".join(varying).replace("_", " ") or one.latest.topic


def _range(one: Series) -> float:
    values = [finding.estimate.value or 0.0 for finding in one.known]
    return max(values) - min(values)


def _step(x: float, estimate: Estimate, scale: float) -> Step:
    value, low, high = (
        None if v is None else scale * v for v in (estimate.value, estimate.low, estimate.high)
    )
    return Step(x, value, low, high)


def _steps(one: Series, shares: Sequence[float] | None, scale: float) -> list[Step]:
    if not shares:
        return [_step(place, f.estimate, scale) for place, f in enumerate(one.known, start=1)]
    values: dict[float, list[float]] = {}
    for share, finding in zip(shares, one.known, strict=True):
        values.setdefault(share, []).append(scale * (finding.estimate.value or 0.0))
    return [Step(share, fmean(own), min(own), max(own)) for share, own in sorted(values.items())]
