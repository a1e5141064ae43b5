"""Draw stacked bars as plain HTML.

They are the only chart of most small audits, which would spend more time on starting Vega-Lite's
renderer than on anything else. The browser lays them out, by the `.shares` rules of `report.css`.
"""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from askew.core.exhibits import ShareChart
from askew.reporting.charts import COLOURS, WIDTH, printable

LABEL_COLOURS = ("white", *["black"] * 7)
"""The text colour that is readable on each of `COLOURS`."""
SMALLEST_LABELLED = 16
"""The width in pixels that a segment needs to show its percentage."""
_AXIS = Markup('<div class="axis"><span>0%</span><span>50%</span><span>100%</span></div>')


def share_chart(chart: ShareChart) -> str:
    """Render a legend, and a grid of bars with a column for each panel."""
    panels = list(dict.fromkeys(bar.panel for bar in chart.bars))
    rows = dict.fromkeys(bar.row for bar in chart.bars)
    shares = {(bar.panel, bar.row): bar.shares for bar in chart.bars}
    width = WIDTH // len(panels)
    corner = Markup("<div></div>")
    cells = [corner, *(_cell("panel", printable(panel)) for panel in panels)]
    for row in rows:
        cells.append(_cell("row", printable(row)))
        for panel in panels:
            segments = _segments(shares.get((panel, row), ()), width)
            cells.append(_cell("bar", Markup().join(segments)))
    cells += [corner, *[_AXIS] * len(panels)]
    grid = Markup('<div class="bars" style="--panels:{}">{}</div>')
    parts = _legend(chart.categories) + grid.format(len(panels), Markup("\n").join(cells))
    return _cell("shares", parts)


def _legend(categories: Sequence[str]) -> Markup:
    entry = Markup('<span><i style="background:{}"></i>{}</span>')
    entries = (
        entry.format(COLOURS[index % len(COLOURS)], printable(category.replace("_", " ")))
        for index, category in enumerate(categories)
    )
    return _cell("legend", Markup(" ").join(entries))


def _segments(shares: Sequence[float], width: int) -> Iterator[Markup]:
    segment = Markup('<span style="width:{:.2%};background:{};color:{}">{}</span>')
    for index, share in enumerate(shares):
        if share > 0:
            label = f"{100 * share:.0f}" if share * width >= SMALLEST_LABELLED else ""
            colour = index % len(COLOURS)
            yield segment.format(share, COLOURS[colour], LABEL_COLOURS[colour], label)


def _cell(kind: str, content: str) -> Markup:
    """Wrap `content` in a div. Text is escaped, and markup is kept."""
    return Markup('<div class="{}">{}</div>').format(kind, content)
