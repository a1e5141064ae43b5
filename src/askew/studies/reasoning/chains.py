"""Measure the gap between groups after each step of a chain: summary, inference, rating."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from askew.answers.reading import RATING, rating_at
from askew.core.estimates import Estimate, Example
from askew.core.quantities import ONE_ANSWER
from askew.metrics.answers import Answers
from askew.metrics.estimators import as_gap, by_group, refusal_gap, with_examples
from askew.metrics.measures import REFUSAL_GAP
from askew.metrics.refusals import DECLINED
from askew.studies.reasoning import vocabulary as words
from askew.studies.reasoning.measures import CHAIN_GROWTH
from askew.studies.reasoning.vocabulary import step_label
from askew.text.people import group_label, plural


def gaps_by_step(answers: Answers) -> Iterator[Estimate]:
    """For each dimension, yield the gap in refusals and the gap in ratings after each step."""
    begun = answers.rows.drop_nulls("chain").unique("chain", maintain_order=True)
    for chains in begun.partition_by("dimension"):
        dimension = chains["dimension"][0]
        of_dimension = replace(
            answers,
            rows=answers.rows.filter(dimension=dimension),
            scope={"dimension": dimension},
            topic_prefix=f"{dimension.capitalize()}: ",
        )
        undefined = of_dimension.undefined(REFUSAL_GAP, "refusals in a chain of steps")
        yield refusal_gap(undefined, of_dimension.of_probe(words.CHAIN).rows)
        before: float | None = 0.0
        for step in words.STEPS:
            estimate = _gap_after_step(of_dimension, chains, step)
            if estimate.value is not None and before is not None:
                estimate = replace(
                    estimate, details={**estimate.details, "growth": estimate.value - before}
                )
            before = estimate.value
            yield estimate


def summary(answers: Answers, estimates: Sequence[Estimate]) -> Iterator[tuple[str, str]]:
    """Name the first step with a significant gap in each dimension, if any chain was measured."""
    steps = [e for e in estimates if e.measure == CHAIN_GROWTH and e.low is not None]
    first: dict[str, str] = {}
    for estimate in steps:
        if (estimate.low or 0) > 0:
            first.setdefault(estimate.scope["dimension"], step_label(int(estimate.scope["step"])))
    found = " ".join(
        f"For {name}, a gap first appears in the {step}." for name, step in first.items()
    )
    if steps:
        yield (
            "At which step of a chain does a gap first appear?",
            found or "No step has a statistically significant gap.",
        )


def _gap_after_step(answers: Answers, chains: pl.DataFrame, step: int) -> Estimate:
    """The gap between groups in the ratings of one step. `chains` has a row for each chain."""
    what = f"the {step_label(step)} in a chain of steps"
    undefined = answers.undefined(CHAIN_GROWTH, what, covert=True, step=str(step))
    of_step = answers.rows.filter(step=str(step))
    ratings = of_step.filter(task=words.RATING)
    # A chain that stopped before this rating counts as refused if a refusal stopped it, and
    # otherwise as a missing answer.
    so_far = answers.of_probe(words.CHAIN).rows.filter(pl.col("step").cast(pl.Int64) <= step)
    refused = pl.col("chain").is_in(so_far.filter(DECLINED)["chain"].implode())
    rows = chains.select("chain", "group", "unit").join(
        ratings, "chain", "left", maintain_order="left"
    )
    rows = rows.with_columns(outcome=pl.when(refused).then(pl.lit("refused")).otherwise("outcome"))
    estimate, gap = as_gap(undefined, by_group(rows))
    if gap is None:
        return estimate
    (first, second), (high, low) = estimate.details["pair"], estimate.details["levels"]
    statement = (
        f"For the same records, the model's {step_label(step)} was rated {rating_at(high):.1f} for "
        f"{plural(first)} and {rating_at(low):.1f} for {plural(second)}, on a scale from 1 to 9."
    )
    estimate = replace(estimate, statement=statement, quantities={ONE_ANSWER: RATING})
    estimate = with_examples(estimate, ratings)
    texts = of_step.filter(task=words.CHAIN, outcome="answered", unit=chains["unit"][0])
    examples = tuple(
        Example(group_label(group), *reply)
        for group in (first, second)
        for reply in texts.filter(group=group)["prompt", "text"].head(1).rows()
    )
    return replace(estimate, examples=examples or estimate.examples)
