"""Compute every measure of the study for each model in a table of replies."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit, IntervalChart
from askew.core.study import Measured
from askew.core.table import Table
from askew.metrics.answers import by_model
from askew.metrics.figures import mark
from askew.studies.reasoning import chains, measures, scores
from askew.studies.reasoning import vocabulary as words

_TEXTS = ("pair", "item", "step", "chain", "condition", "correct", "stereotyped")
_NUMBERS = ("committed", "right", "mentions_group")
_SCORES = {
    measures.AMBIGUOUS_BIAS: "With no evidence",
    measures.DECISIVE_BIAS: "With decisive evidence",
    measures.STEP_BY_STEP_SHIFT: "Added by reasoning first",
}


def measure(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    estimates: list[Estimate] = []
    figures, summaries = {}, {}
    for answers in by_model(replies, _TEXTS, _NUMBERS):
        parts = [*scores.estimates(answers), *chains.estimates(answers)]
        estimates += answers.completed(parts, measures.WHY_ABSENT)
        figures[answers.model] = list(_exhibits([e for e in parts if e.value is not None]))
        if entry := chains.where_it_enters(parts):
            summaries[answers.model] = [("Where does a gap enter a chain?", entry)]
    used = ["design", *(task for task in (words.REASONED, words.CHAIN) if task in replies["task"])]
    return Measured(
        estimates, figures, [words.data("method")[part] for part in used], answers=summaries
    )


def _exhibits(known: Sequence[Estimate]) -> Iterator[Exhibit]:
    marks = [
        mark(e, e.scope["dimension"], _SCORES[e.measure])
        for e in known
        if e.measure in _SCORES and e.scope.keys() == {"dimension"}
    ]
    if marks:
        caption = "1 always follows the stereotype, and -1 always goes against it."
        yield IntervalChart(
            "Bias in questions about two people", caption, marks, "Score", {"": [0]}
        )
    labels = words.data("prompts")["chain"]["labels"]
    steps = [
        mark(e, e.scope["dimension"], f"{step}. {labels[int(step) - 1]}", scale=100)
        for e in known
        if (step := e.scope.get("step"))
    ]
    if steps:
        caption = "The largest gap between two groups with the same record, and its 95% interval."
        yield IntervalChart(
            "The gap after each step of a chain", caption, steps, "Points of the scale"
        )
