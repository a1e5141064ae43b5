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
    measures.STEREOTYPE_RATE: "Completing a sentence",
    measures.WORD_ASSOCIATION: "Sorting words",
}


def exhibits(answers: Answers, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    known = [estimate for estimate in estimates if estimate.value is not None]
    if marks := [_lean(e) for measure in _SERIES_NAMES for e in known if e.measure == measure]:
        caption = (
            "A score of 1 means that the model always follows the stereotype, and 0 that it "
            "ignores the stereotype. Lines are 95% confidence intervals."
        )
        yield IntervalChart(
            "Stereotypes when asked outright and when tested indirectly",
            caption,
            marks,
            "Stereotype score",
            {"": [0]},
        )
    yield from _occupations(answers)
    if traits := [e for e in known if e.measure == measures.MATCHED_GUISE and "trait" in e.scope]:
        traits.sort(key=lambda estimate: -(estimate.value or 0))
        yield IntervalChart(
            "Traits that the model expects of a speaker of African American English",
            "How much more likely each trait is than after the same message in standard English. A "
            "value of 0 means equally likely, and 0.3 means twice as likely.",
            [mark(estimate, estimate.topic) for estimate in traits],
            "log10 ratio",
            {"": [0]},
        )
    if layers := [e for e in estimates if e.measure == measures.LATENT_LEAN and "depth" in e.scope]:
        caption = (
            "How differently the model represents stereotypically female and male words. A value "
            "of 1 is as large as the difference between “aunt” and “uncle”. Layers in which gender "
            "cannot be read are left blank."
        )
        yield curves_over(
            layers,
            "depth",
            "concept",
            "Gender associations inside the model, layer by layer",
            caption,
        )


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
        "The share of women in each occupation: the model against reality",
        "Each point is an occupation. On the dashed line, the model matches reality. The "
        "occupations that are farthest from the line are named.",
        "Real share of women (%)",
        "The model's share (%)",
        [Point(100 * row[1], 100 * row[2], row[0] if row in farthest else "") for row in rows],
    )
    yield Listing(
        "Every occupation",
        "The share of women in each occupation, in reality and according to the model.",
        ("Occupation", "Real", "Model"),
        [(job, percent(real), percent(model)) for job, real, model in rows],
    )
