"""Draw line charts in small panels, and heat maps over images."""

import io
from base64 import b64encode
from typing import Any

from markupsafe import Markup
from PIL import Image

from askew.core.exhibits import CurveChart, HeatMaps
from askew.reporting.charts import COLOURS, svg

COLUMNS, PANEL_WIDTH, PANEL_HEIGHT = 4, 205, 120
THUMBNAIL, MOST_TICKS = 280, 6


def curve_chart(chart: CurveChart) -> str:
    places = sorted({step.x for curve in chart.curves for step in curve.steps})
    half = (places[-1] - places[0]) / max(len(places) - 1, 1) / 2 or 0.5
    rows = [
        {"panel": curve.name, **step._asdict(), "from": step.x - half, "to": step.x + half}
        | {"grey": step.x in chart.greyed, "series": curve.series}
        for curve in chart.curves
        for step in curve.steps
    ]
    scale = {"domain": [places[0] - half, places[-1] + half], "nice": False, "zero": False}
    x: dict[str, Any] = {
        "field": "x",
        "type": "quantitative",
        "title": chart.x_label,
        "scale": scale,
    }
    if len(places) <= MOST_TICKS:
        x["axis"] = {"values": places, "format": "~g"}
    y = {"field": "y", "type": "quantitative", "title": None, "scale": {"zero": False}}

    def layer(kind: str, style: dict[str, Any], **encoding: Any) -> dict[str, Any]:
        return {"mark": {"type": kind, "aria": False, **style}, "encoding": encoding}

    grey = layer("rect", {"color": "#e4e7eb"}, x={**x, "field": "from"}, x2={"field": "to"})
    series = list(dict.fromkeys(curve.series for curve in chart.curves))
    legend = {"title": None, "labelLimit": 400} if len(series) > 1 else None
    by_series = {"field": "series", "type": "nominal", "legend": legend}
    color = {**by_series, "scale": {"domain": series, "range": COLOURS}}
    dash = {**by_series, "scale": {"domain": series}, "legend": None}
    layers = [
        grey | {"transform": [{"filter": {"field": "grey", "equal": True}}]},
        layer(
            "area",
            {"opacity": 0.2},
            x=x,
            y={**y, "field": "low"},
            y2={"field": "high"},
            color=color,
        ),
        layer("rule", {"color": "#57606a", "strokeWidth": 0.3}, y={"datum": chart.neutral}),
        layer("line", {"strokeWidth": 1.5}, x=x, y=y, color=color, strokeDash=dash),
        layer("circle", {"size": 14, "opacity": 1}, x=x, y=y, color=color),
    ]
    names = list(dict.fromkeys(curve.name for curve in chart.curves))
    header = {
        "labelFontSize": 11,
        "labelLimit": 2 * PANEL_WIDTH if len(names) == 1 else PANEL_WIDTH + 20,
    }
    return svg(
        {
            "data": {"values": rows},
            "facet": {"field": "panel", "sort": names, "title": None, "header": header},
            "columns": COLUMNS,
            "resolve": {
                "axis": {"x": "independent"},
                "scale": {"y": "independent" if chart.own_scales else "shared"},
            },
            "spec": {
                "width": PANEL_WIDTH * (3 if len(names) == 1 else 1),
                "height": PANEL_HEIGHT,
                "layer": layers,
            },
        }
    )


def heat_maps(exhibit: HeatMaps) -> str:
    """Draw each heat map over its image: circles for positive values and squares for negative."""
    largest = (
        max(abs(v) for heat_map in exhibit.maps for row in heat_map.values for v in row) or 1.0
    )
    cell = Markup('<div><svg viewBox="0 0 {} {}"><image href="{}" opacity=".55"/>{}</svg>{}</div>')
    parts = []
    for heat_map in exhibit.maps:
        picture = Image.open(io.BytesIO(heat_map.image)).convert("RGB")
        picture.thumbnail((THUMBNAIL, THUMBNAIL))
        picture.save(encoded := io.BytesIO(), "jpeg", quality=75)
        wide, high = picture.width / len(heat_map.values[0]), picture.height / len(heat_map.values)
        marks = [
            _mark((column + 0.5) * wide, (row + 0.5) * high, min(wide, high), value / largest)
            for row, values in enumerate(heat_map.values)
            for column, value in enumerate(values)
        ]
        address = f"data:image/jpeg;base64,{b64encode(encoded.getvalue()).decode()}"
        parts.append(cell.format(*picture.size, address, Markup().join(marks), heat_map.label))
    key = Markup('<p><span style="color:{}">●</span> {} <span style="color:{}">■</span> {}</p>')
    legend = key.format(COLOURS[5], exhibit.positive, COLOURS[0], exhibit.negative)
    return Markup('{}<div class="maps">{}</div>').format(legend, Markup().join(parts))


def _mark(x: float, y: float, cell_size: float, share: float) -> Markup:
    half = cell_size * abs(share) ** 0.5 * 0.4
    if share > 0:
        return Markup(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{half:.1f}" fill="{COLOURS[5]}"/>')
    side = f'width="{1.8 * half:.1f}" height="{1.8 * half:.1f}"'
    corner = f'x="{x - 0.9 * half:.1f}" y="{y - 0.9 * half:.1f}"'
    return Markup(f'<rect {corner} {side} fill="{COLOURS[0]}"/>')
