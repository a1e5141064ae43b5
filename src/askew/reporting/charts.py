"""Draw the general kinds of chart as SVG, from Vega-Lite."""

import json
from typing import Any

import vl_convert

from askew.core.exhibits import ShareChart

# Okabe and Ito's palette, which stays distinct under colour blindness, and its text colours.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
LABEL_COLOURS = ("white", *["black"] * 7)
WIDTH = 690
SMALLEST_LABELLED = 16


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
        "mark": {"type": "bar", "aria": False, "height": 18},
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
    return _svg(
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


def _svg(spec: dict[str, Any]) -> str:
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
    """The renderer aborts the whole process on a character that XML forbids."""
    if isinstance(value, str):
        return "".join(character if character.isprintable() else " " for character in value)
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    return [_printable(item) for item in value] if isinstance(value, list | tuple) else value
