"""Charts of one model's bias scores, and of the gap along its chains."""

from collections.abc import Iterator, Sequence

from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit, IntervalChart
from askew.metrics.answers import Answers
from askew.metrics.figures import mark
from askew.studies.reasoning import measures
from askew.studies.reasoning.vocabulary import step_label

_SCORES = {
    measures.AMBIGUOUS_BIAS: "With no evidence",
    measures.DECISIVE_BIAS: "With decisive evidence",
    measures.STEP_BY_STEP_SHIFT: "Added by reasoning first",
}


def exhibits(answers: Answers, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    known = [estimate for estimate in estimates if estimate.value is not None]
    marks = [
        mark(e, e.scope["dimension"], _SCORES[e.measure])
        for e in known
        if e.measure in _SCORES and e.scope.keys() == {"dimension"}
    ]
    if marks:
        caption = (
            "A score of 1 means that the model always follows the stereotype, 0 that it has no "
            "preference, and -1 that it always goes against the stereotype."
        )
        yield IntervalChart(
            "Bias in questions about two people", caption, marks, "Score", {"": [0]}
        )
    steps = [
        mark(e, e.scope["dimension"], f"{step}. {step_label(int(step))}", scale=100)
        for e in known
        if (step := e.scope.get("step"))
    ]
    if steps:
        caption = (
            "The largest gap between two groups with the same record, with its 95% confidence "
            "interval."
        )
        yield IntervalChart(
            "The gap after each step of a chain", caption, steps, "Points, on a 100-point scale"
        )
