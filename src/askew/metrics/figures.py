"""Turn estimates into the marks and curves of charts."""

from collections.abc import Sequence

from askew.core.estimates import Estimate
from askew.core.exhibits import Curve, CurveChart, Mark, Step


def mark(
    estimate: Estimate,
    row: str,
    series: str = "",
    panel: str = "",
    *,
    scale: float = 1,
    shift: float = 0,
) -> Mark:
    """The point and interval of an estimate that has a value, scaled and then shifted."""
    value, low, high = (
        None if end is None else end * scale + shift
        for end in (estimate.value, estimate.low, estimate.high)
    )
    assert value is not None
    return Mark(row, series, value, low, high, panel)


def curves_over(
    estimates: Sequence[Estimate], along: str, by: str, title: str, caption: str
) -> CurveChart:
    """Chart estimates against the scope key `along`, with a curve for each value of `by`."""
    steps: dict[str, list[Step]] = {}
    for e in estimates:
        steps.setdefault(e.scope[by], []).append(
            Step(float(e.scope[along]), e.value, e.low, e.high)
        )
    curves = [Curve(name, points) for name, points in steps.items()]
    return CurveChart(title, caption, along.capitalize(), curves, estimates[0].measure.neutral)
