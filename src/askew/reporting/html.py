"""The report: one HTML file that needs no network and runs no script."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from askew.core.estimates import Finding, Measure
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
from askew.reporting.bars import bar_chart
from askew.reporting.byte_budget import BYTES, LEFT_OUT, MOST_ROWS, ByteBudget, cut
from askew.reporting.charts import scatter_chart
from askew.reporting.curves import curve_chart, heat_maps
from askew.reporting.intervals import interval_chart
from askew.reporting.method import Method
from askew.reporting.outline import outline, partial_notice
from askew.reporting.overview import Overview
from askew.reporting.pairs import Pairs, SideBySide
from askew.reporting.release import Release
from askew.reporting.replies import shown_replies
from askew.reporting.results import OUTCOME_KEYS
from askew.reporting.shares import share_chart


def render_html(release: Release, replies: Mapping[str, pl.DataFrame]) -> str:
    """Return the HTML report of a run. `replies` holds each study's table of replies."""
    results = release.results
    tables: dict[tuple[str, str, Measure], list[Finding]] = {}
    for finding in results.findings:
        estimate = finding.estimate
        tables.setdefault((estimate.model, estimate.study, estimate.measure), []).append(finding)
    shown = [part.study.name for part in results.studies if not part.measured.private]
    return render(
        "report.html",
        results=results,
        release=release,
        overview=Overview(release),
        method=Method(results),
        outlines={model: outline(results, model) for model in results.models},
        partial=partial_notice(results),
        tables=tables,
        pairs=Pairs(results),
        replies={
            name: shown_replies(replies[name], BYTES["replies"] // len(shown)) for name in shown
        },
    )


def render(template: str, **values: Any) -> str:
    """Render one of the package's Jinja templates, within the report's size limit."""
    anchors: dict[int, int] = {}
    return (
        _templates()
        .get_template(template)
        .render(
            **values,
            fit=ByteBudget().fit,
            anchor=lambda finding: f"finding-{anchors.setdefault(id(finding), len(anchors) + 1)}",
        )
    )


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("askew.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=cut,
    )
    environment.tests["chart"] = lambda exhibit: not isinstance(exhibit, Listing)
    environment.tests["pair"] = lambda exhibit: isinstance(exhibit, SideBySide)
    environment.filters["prose"] = _prose
    environment.globals.update(
        say=sentences,
        bar_chart=bar_chart,
        most_rows=MOST_ROWS,
        left_out=LEFT_OUT,
        # This is safe to mark as markup, because each chart escapes its own labels.
        draw=lambda chart: Markup(draw(chart)),
        outcome_chart=_outcome_chart,
        outcome_names=[outcome.value for outcome in Outcome],
    )
    return environment


def _prose(text: str) -> Markup:
    """Escape one of Askew's sentences, and show what it puts in backticks as code."""
    pieces = re.split(r"`([^`\n]+)`", str(cut(text)))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(p) if at % 2 else p for at, p in enumerate(pieces))


def draw(exhibit: Chart) -> str:
    """Render any kind of chart as markup to embed in the report."""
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
    for row in rows[:MOST_ROWS]:
        counts = [row[outcome] for outcome in Outcome]
        label = ": ".join(str(row[key]) for key in OUTCOME_KEYS if row.get(key))
        bars.append(ShareBar(row["study"], label, [count / sum(counts) for count in counts]))
    return ShareChart("What became of each request", "", list(Outcome), bars)
