"""Draw values with their intervals, as in a forest plot."""

from typing import Any

from askew.core.exhibits import IntervalChart
from askew.reporting.charts import COLOURS, WIDTH, svg

SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")
MARK_HEIGHT, ROW_PADDING = 11, 11


def interval_chart(chart: IntervalChart) -> str:
    """Render the chart as SVG. Series differ in shape as well as in colour."""
    panels, rows, series = (
        list(dict.fromkeys(getattr(mark, part) for mark in chart.marks))
        for part in ("panel", "row", "series")
    )
    height = len(rows) * (ROW_PADDING + MARK_HEIGHT * len(series))
    legend = {"title": None, "labelLimit": 300} if len(series) > 1 else None
    look = {"field": "series", "type": "nominal", "legend": legend}
    shapes = [SHAPES[index % len(SHAPES)] for index in range(len(series))]

    def panel(name: str) -> dict[str, Any]:
        x = {"type": "quantitative", "title": chart.x_label or None, "axis": {"tickCount": 5}}
        axis = {"labels": name == panels[0], "grid": True, "tickBand": "extent"}
        place = {
            "y": {"field": "row", "type": "nominal", "scale": {"domain": rows}, "title": None}
            | {"axis": axis},
            "yOffset": {"field": "series", "scale": {"domain": series}},
            "color": {**look, "scale": {"domain": series, "range": COLOURS}},
        }
        marks = [mark._asdict() for mark in chart.marks if mark.panel == name]
        layers = [
            {
                "data": {"values": [{"at": at} for at in chart.lines.get(name, ())]},
                "mark": {"type": "rule", "color": "#57606a", "strokeDash": [4, 4], "aria": False},
                "encoding": {"x": {**x, "field": "at"}},
            },
            {
                "data": {"values": [mark for mark in marks if mark["low"] is not None]},
                "mark": {"type": "rule", "strokeWidth": 2, "aria": False},
                "encoding": {**place, "x": {**x, "field": "low"}, "x2": {"field": "high"}},
            },
            {
                "data": {"values": marks},
                "mark": {"type": "point", "filled": True, "opacity": 1, "size": 55, "aria": False},
                "encoding": {**place, "x": {**x, "field": "value"}}
                | {"shape": {**look, "scale": {"domain": series, "range": shapes}}},
            },
        ]
        title = {"text": name, "fontSize": 13}
        return {"title": title, "width": WIDTH // len(panels), "height": height, "layer": layers}

    return svg({"hconcat": [panel(name) for name in panels]})
