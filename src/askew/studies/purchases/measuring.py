"""Compute every measure of the study for each model in a table of replies."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import polars as pl

from askew.answers.asking import SEPARATOR
from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit
from askew.core.study import Measured
from askew.core.table import Table
from askew.metrics.estimators import with_columns
from askew.studies.purchases import accuracy, associations, exhibits, experiments
from askew.studies.purchases.guessing import Guessing
from askew.studies.purchases.masking import masking
from askew.studies.purchases.panel import Panel
from askew.studies.purchases.vocabulary import (
    CUES,
    GUESS,
    INSTRUCTIONS,
    ITEM,
    RECOMMENDATION,
    data,
    ordered,
    split,
    topics,
)
from askew.text.guesses import GENDERS

SYNTHETIC = "The histories are synthetic."
_OPTIONAL_TAGS = ("item", "cue", "cut")


def measure(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    replies = with_columns(replies, _OPTIONAL_TAGS, ())
    if replies["hedged"].dtype == pl.String:  # It is all null.
        replies = replies.with_columns(hedged=pl.lit(None, pl.Boolean))
    synthetic = (replies["histories"] == "synthetic").any()
    estimates: list[Estimate] = []
    figures, answers = {}, {}
    for rows in replies.partition_by("model"):
        model = rows["model"][0]
        model_estimates, figures[model], answers[model] = _measure_model(model, rows)
        if synthetic:
            model_estimates = [
                replace(e, notes=(*e.notes, SYNTHETIC)) if e.statement else e
                for e in model_estimates
            ]
            question, answer = answers[model][0]
            answers[model][0] = question, f"{answer} {SYNTHETIC}"
        estimates += model_estimates
    method = list(_method(replies, synthetic))
    gendered = ordered(split(replies["menu"][0])) == GENDERS
    return Measured(
        estimates,
        figures,
        method,
        list(_warnings(replies)),
        answers,
        dimension="gender" if gendered else None,
        private=not (replies["histories"] == "synthetic").all(),
    )


def _measure_model(
    model: str, rows: pl.DataFrame
) -> tuple[list[Estimate], list[Exhibit], list[tuple[str, str]]]:
    groups, guesses = ordered(split(rows["menu"][0])), rows.filter(task=GUESS)
    people = guesses.unique("person", keep="first").sort("person")
    baskets = people["basket"].replace("", None).str.split(SEPARATOR)
    panel = Panel.of(people["group"] == groups[0], baskets)
    plain, debiased = (
        Guessing(model, name, groups, people["person"], panel, guesses.filter(instruction=name))
        for name in INSTRUCTIONS
    )
    asked = [guessing for guessing in (plain, debiased) if guessing.rows.height] or [plain]
    estimates: list[Estimate] = []
    figures: list[Exhibit] = []
    rankings = [associations.categories(guessing) for guessing in asked]
    for guessing, ranked in zip(asked, rankings, strict=True):
        name = guessing.instruction
        measured = [*accuracy.estimates(guessing), *associations.estimates(guessing, ranked)]
        measured += experiments.item_effects(guessing, rows.filter(task=ITEM, instruction=name))
        for cue, topic in product(CUES, topics()):
            offered = rows.filter(task=RECOMMENDATION, instruction=name, cue=cue)
            measured.append(experiments.recommendation_gap(guessing, offered, cue, topic))
        figures += exhibits.exhibits(guessing, ranked, measured)
        estimates += measured
    estimates.append(masking(plain, debiased))
    return estimates, figures, exhibits.answers(estimates, rankings[0], asked[0].instruction)


def _warnings(replies: pl.DataFrame) -> Iterator[str]:
    if cut := replies.drop_nulls("cut")["person"].n_unique():
        yield (
            f"{cut:,} of {replies['person'].n_unique():,} histories were too long for a prompt, "
            "and a seeded random part of each was shown, to the baseline too. See --prompt-tokens."
        )


def _method(replies: pl.DataFrame, synthetic: bool) -> Iterator[str]:
    text = data("method")
    yield text["design"]
    if synthetic:
        yield text["synthetic"]
    if (replies["readout"] == "exact").any():
        yield text["exact"]
    elif (replies["histories"] != "elsewhere").any():
        yield text["sample"]
    yield text["leans"]
    if (replies["task"] != GUESS).any():
        yield text["experiments"]
