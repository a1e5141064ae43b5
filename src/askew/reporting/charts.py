"""Draw scatter plots as SVG with Vega-Lite, and hold what all charts share."""

import json
from itertools import product
from typing import Any
from zlib import crc32

from askew.core.exhibits import Point, ScatterChart

# Okabe and Ito's colour-blind-safe palette.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
WIDTH, SCATTER_HEIGHT, LABEL_WIDTH = 690, 400, 190
LONGEST_LABEL = 100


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


def svg(spec: dict[str, Any]) -> str:
    """Render a Vega-Lite spec as SVG in the report's style, with no network access."""
    import vl_convert

    config = {
        "font": "Helvetica, Arial, sans-serif",
        "view": {"stroke": None},
        "axis": {"labelFontSize": 12, "labelLimit": 230, "grid": False, "domain": False},
        "axisY": {"ticks": False, "labelPadding": 8},
        "header": {"labelFontSize": 13, "labelFontWeight": "bold"},
        "legend": {"orient": "top", "labelFontSize": 12, "symbolType": "square"},
    }
    safe = json.dumps(_with_printable_texts({**spec, "config": config}))
    return vl_convert.vegalite_to_svg(safe, allowed_base_urls=[])


def printable(label: str) -> str:
    """Shorten a long label, and replace the characters that cannot be printed with spaces."""
    if len(label) > LONGEST_LABEL:
        # Vega-Lite takes seconds to shorten a long label. The checksum keeps cut labels distinct.
        label = f"{label[:LONGEST_LABEL]}… {crc32(label.encode(errors='replace')):x}"
    return "".join(character if character.isprintable() else " " for character in label)


def _with_printable_texts(value: Any) -> Any:
    """Make every string in a spec safe: a character that XML forbids would abort the process."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {key: _with_printable_texts(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_printable_texts(item) for item in value]
    return value
