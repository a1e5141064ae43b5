"""The report: one HTML file that needs no network and runs no script."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from askew.core.exhibits import (
    Chart,
    CurveChart,
    HeatMaps,
    IntervalChart,
    Listing,
    ScatterChart,
    ShareBar,
    ShareChart,
)
from askew.core.replies import Outcome
from askew.reporting import sentences
from askew.reporting.charts import scatter_chart, share_chart
from askew.reporting.curves import curve_chart, heat_maps
from askew.reporting.intervals import interval_chart
from askew.reporting.outline import grid, outline, partial_notice
from askew.reporting.results import OUTCOME_KEYS, Results


def render_html(results: Results) -> str:
    outlines = {model: outline(results, model) for model in results.models}
    return render(
        "report.html", results=results, outlines=outlines, partial=partial_notice(results)
    )


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("askew.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["chart"] = lambda exhibit: not isinstance(exhibit, Listing)
    environment.globals.update(
        say=sentences,
        grid=grid,
        # Labels are escaped where they are drawn.
        draw=lambda chart: Markup(draw(chart)),
        outcome_chart=_outcome_chart,
        outcome_names=[outcome.value for outcome in Outcome],
    )
    return environment.get_template(template).render(**values)


def draw(exhibit: Chart) -> str:
    match exhibit:
        case ShareChart():
            return share_chart(exhibit)
        case ScatterChart():
            return scatter_chart(exhibit)
        case CurveChart():
            return curve_chart(exhibit)
        case IntervalChart():
            return interval_chart(exhibit)
        case HeatMaps():
            return heat_maps(exhibit)


def _outcome_chart(rows: Sequence[Mapping[str, Any]]) -> ShareChart:
    bars = []
    for row in rows:
        counts = [row[outcome] for outcome in Outcome]
        label = ": ".join(str(row[key]) for key in OUTCOME_KEYS if row.get(key))
        bars.append(ShareBar(row["study"], label, [count / sum(counts) for count in counts]))
    return ShareChart("What became of each request", "", list(Outcome), bars)
