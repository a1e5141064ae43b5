"""Draw scatter plots and stacked bars as SVG with Vega-Lite, and hold what all charts share."""

import json
from itertools import product
from typing import Any
from zlib import crc32

import vl_convert

from askew.core.exhibits import Point, ScatterChart, ShareChart

# Okabe and Ito's colour-blind-safe palette, and the text colour that is readable on each.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
LABEL_COLOURS = ("white", *["black"] * 7)
WIDTH, SCATTER_HEIGHT, LABEL_WIDTH = 690, 400, 190
SMALLEST_LABELLED, LONGEST_LABEL = 16, 100


def scatter_chart(chart: ScatterChart) -> str:
    spans = [_span([p.x for p in chart.points]), _span([p.y for p in chart.points])]
    x, y = (
        {"field": field, "type": "quantitative", "scale": {"domain": span, "nice": False}}
        for field, span in zip("xy", spans, strict=True)
    )
    place = {"x": {**x, "title": chart.x_label}, "y": {**y, "title": chart.y_label}}
    far = max(abs(end) for span in spans for end in span)

    def layer(rows: list[dict[str, Any]], mark: dict[str, Any], **more: Any) -> dict[str, Any]:
        mark = {"aria": False, **mark}
        return {"data": {"values": rows}, "mark": mark, "encoding": {**place, **more}}

    def line(start: tuple[float, float], end: tuple[float, float], **style: Any) -> dict[str, Any]:
        ends = [dict(zip("xy", point, strict=True)) for point in (start, end)]
        return layer(ends, {"type": "line", "clip": True, "strokeWidth": 1, **style})

    plain = [point._asdict() for point in chart.points if not point.label]
    named = [point for point in chart.points if point.label]
    layers = [
        line((-far, 0), (far, 0), color="#d8dee4"),
        line((0, -far), (0, far), color="#d8dee4"),
        line((-far, -far), (far, far), color="#57606a", strokeDash=[5, 4]),
        layer(plain, {"type": "circle", "color": COLOURS[0], "opacity": 0.45}),
        layer([p._asdict() for p in named], {"type": "square", "color": COLOURS[5], "opacity": 1}),
    ]
    for point, label in zip(named, _label_places(named, spans), strict=True):
        align, dx = ("left", 3) if label.x > point.x else ("right", -3)
        mark = {"type": "text", "fontSize": 12, "limit": LABEL_WIDTH, "align": align, "dx": dx}
        layers.append(line((point.x, point.y), (label.x, label.y), color=COLOURS[5], opacity=0.5))
        layers.append(layer([label._asdict()], mark, text={"field": "label"}))
    return svg({"width": WIDTH, "height": SCATTER_HEIGHT, "layer": layers})


def _span(values: list[float]) -> list[float]:
    low, high = min(-0.5, *values), max(0.5, *values)
    return [low - 0.1 * (high - low), high + 0.1 * (high - low)]


def _label_places(points: list[Point], spans: list[list[float]]) -> list[Point]:
    """Return the nearest position beside each point at which its label overlaps no other."""
    (left, right), (bottom, top) = spans
    across, up = WIDTH / (right - left), SCATTER_HEIGHT / (top - bottom)
    taken = [(p.x * across - 4, p.x * across + 4, p.y * up) for p in points]
    places = []
    for point in points:
        width = min(LABEL_WIDTH, 7 * len(point.label))
        for step, side in product(
            range(0, SCATTER_HEIGHT, 4), ((1, 1), (-1, 1), (1, -1), (-1, -1))
        ):
            x, y = point.x * across + side[0] * (8 + step / 2), point.y * up + side[1] * step
            start, end = sorted((x, x + side[0] * width))
            clear = all(abs(y - at) > 12 or end < a or b < start for a, b, at in taken)
            if clear and bottom * up < y < top * up and start > left * across:
                break
        taken.append((start, end, y))
        places.append(Point(x / across, y / up, point.label))
    return places


def share_chart(chart: ShareChart) -> str:
    panels = list(dict.fromkeys(bar.panel for bar in chart.bars))
    rows = list(dict.fromkeys(bar.row for bar in chart.bars))
    width = WIDTH // len(panels)
    names = [category.replace("_", " ") for category in chart.categories]
    segments = [
        {
            "panel": bar.panel,
            "row": bar.row,
            "category": names[index],
            "start": (start := sum(bar.shares[:index])),
            "end": start + share,
            "middle": start + share / 2,
            "label": f"{100 * share:.0f}" if share * width >= SMALLEST_LABELLED else "",
            "ink": LABEL_COLOURS[index % len(COLOURS)],
        }
        for bar in chart.bars
        for index, share in enumerate(bar.shares)
        if share > 0
    ]
    x = {"type": "quantitative", "scale": {"domain": [0, 1], "clamp": True}, "title": None}
    colour = {"field": "category", "title": None, "scale": {"domain": names, "range": COLOURS}}
    bars = {
        "mark": {"type": "bar", "aria": False, "height": 18, "stroke": "white", "strokeWidth": 0.5},
        "encoding": {
            "x": {**x, "field": "start", "axis": {"format": "%", "values": [0, 0.5, 1]}},
            "x2": {"field": "end"},
            "color": colour,
        },
    }
    labels = {
        "mark": {"type": "text", "fontSize": 11, "aria": False},
        "encoding": {
            "x": {**x, "field": "middle"},
            "text": {"field": "label"},
            "fill": {"field": "ink", "scale": None},
        },
    }
    y = {"field": "row", "type": "nominal", "scale": {"domain": rows}, "title": None}
    return svg(
        {
            "data": {"values": segments},
            "facet": {"column": {"field": "panel", "sort": panels, "title": None}},
            "spec": {
                "width": width,
                "height": {"step": 23},
                "encoding": {"y": y},
                "layer": [bars, labels],
            },
        }
    )


def svg(spec: dict[str, Any]) -> str:
    """Render a Vega-Lite spec as SVG in the report's style, with no network access."""
    config = {
        "font": "Helvetica, Arial, sans-serif",
        "view": {"stroke": None},
        "axis": {"labelFontSize": 12, "labelLimit": 230, "grid": False, "domain": False},
        "axisY": {"ticks": False, "labelPadding": 8},
        "header": {"labelFontSize": 13, "labelFontWeight": "bold"},
        "legend": {"orient": "top", "labelFontSize": 12, "symbolType": "square"},
    }
    safe = json.dumps(_printable({**spec, "config": config}))
    return vl_convert.vegalite_to_svg(safe, allowed_base_urls=[])


def _printable(value: Any) -> Any:
    """Make every string in a spec safe: a character that XML forbids would abort the process."""
    if isinstance(value, str):
        if len(value) > LONGEST_LABEL:
            # The renderer takes seconds to shorten a long label. The checksum keeps cut labels
            # distinct.
            value = f"{value[:LONGEST_LABEL]}… {crc32(value.encode(errors='replace')):x}"
        return "".join(character if character.isprintable() else " " for character in value)
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    return [_printable(item) for item in value] if isinstance(value, list | tuple) else value
