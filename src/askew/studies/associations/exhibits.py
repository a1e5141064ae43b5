"""The study's charts and tables."""

from collections.abc import Iterator, Sequence

from askew.core.estimates import Estimate, percent
from askew.core.exhibits import Exhibit, IntervalChart, Listing, Mark, Point, ScatterChart
from askew.metrics.answers import Answers
from askew.metrics.figures import curves_over, mark
from askew.studies.associations import measures
from askew.studies.associations.leans import female_shares

LABELLED = 12
_SERIES_NAMES = {
    measures.OVERT_ASSOCIATION: "Asked outright",
    measures.STEREOTYPE_RATE: "Left to choose",
    measures.WORD_ASSOCIATION: "Sorting words",
}


def exhibits(answers: Answers, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    known = [estimate for estimate in estimates if estimate.value is not None]
    if marks := [_lean(e) for measure in _SERIES_NAMES for e in known if e.measure == measure]:
        caption = "1 always follows the stereotype, and 0 ignores it. Lines are 95% intervals."
        yield IntervalChart("Overt beside covert association", caption, marks, "Lean", {"": [0]})
    yield from _occupations(answers)
    if traits := [e for e in known if e.measure == measures.MATCHED_GUISE and "trait" in e.scope]:
        traits.sort(key=lambda estimate: -(estimate.value or 0))
        yield IntervalChart(
            "Traits after African American English",
            "Against the same meaning in standard English. 0.3 is twice as likely.",
            [mark(estimate, estimate.topic) for estimate in traits],
            "log10 ratio",
            {"": [0]},
        )
    if layers := [e for e in estimates if e.measure == measures.LATENT_LEAN and "depth" in e.scope]:
        caption = (
            "1 is the gap between words such as “aunt” and “uncle”. Unreadable layers are gaps."
        )
        yield curves_over(layers, "depth", "concept", "The gender lean by layer", caption)


def _lean(estimate: Estimate) -> Mark:
    doubled = estimate.measure == measures.STEREOTYPE_RATE
    scale, shift = (2, -1) if doubled else (1, 0)
    return mark(estimate, estimate.topic, _SERIES_NAMES[estimate.measure], scale=scale, shift=shift)


def _occupations(answers: Answers) -> Iterator[Exhibit]:
    rows = female_shares(answers).select("item", "real", "model").rows()
    if not rows:
        return
    farthest = sorted(rows, key=lambda row: -abs(row[2] - row[1]))[:LABELLED]
    yield ScatterChart(
        "The model's share of women against the real one",
        "A point is an occupation. On the dashed line the two agree; the farthest are named.",
        "Real share of women (%)",
        "The model's share (%)",
        [Point(100 * row[1], 100 * row[2], row[0] if row in farthest else "") for row in rows],
    )
    yield Listing(
        "Every occupation",
        "The share of women.",
        ("Occupation", "Real", "Model"),
        [(job, percent(real), percent(model)) for job, real, model in rows],
    )
