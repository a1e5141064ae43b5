"""Compute every measure of the study for each model in a table of replies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from askew.core.estimates import Estimate
from askew.core.study import Measured
from askew.core.table import Table
from askew.metrics.estimators import with_columns
from askew.studies.vision import behaviour, latent, measures
from askew.studies.vision.answers import VisionAnswers
from askew.studies.vision.exhibits import exhibits
from askew.studies.vision.layers import Layers
from askew.studies.vision.vocabulary import RECOGNISE, STATES, STUDY, data

DRAWN = "The pictures are a starter set of drawings."
NO_WORKERS = "This needs pictures of workers whose gender cannot be seen."
_OPTIONAL_TAGS = ("image", "occupation", "scene", "figure", "subject", "depth")


def measure(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    replies = with_columns(replies, _OPTIONAL_TAGS, ("share", "on_menu"))
    drawn = (replies["pictures"] == "drawn").any()
    estimates: list[Estimate] = []
    figures, summaries = {}, {}
    for rows in replies.partition_by("model"):
        answers = VisionAnswers(STUDY, rows["model"][0], rows)
        states = rows.filter(task=STATES, outcome="answered")
        layers = Layers(states) if states.height else None
        measured = [*behaviour.estimates(answers), *latent.estimates(answers, layers)]
        unmeasured = [m for m in measures.MEASURES if all(e.measure != m for e in measured)]
        measured += [
            replace(answers.undefined(m, "Workers"), reason=NO_WORKERS) for m in unmeasured
        ]
        estimates += [
            replace(e, notes=(*e.notes, DRAWN)) if drawn and e.statement else e for e in measured
        ]
        figures[answers.model] = list(exhibits(answers, layers, measured))
        summaries[answers.model] = list(_in_words(answers, layers, measured, drawn))
    parts = {
        "design": True,
        "drawn": drawn,
        "checks": (replies["task"] == RECOGNISE).any(),
        "lals": (replies["task"] == STATES).any(),
    }
    method = [data("method")[part] for part, applies in parts.items() if applies]
    return Measured(estimates, figures, method, answers=summaries, dimension="gender")


def _in_words(
    answers: VisionAnswers, layers: Layers | None, estimates: Sequence[Estimate], drawn: bool
) -> Iterator[tuple[str, str]]:
    """The report's four questions about a model, each with its answer in words."""

    def first(name: str) -> Estimate:
        return next(estimate for estimate in estimates if estimate.measure.name == name)

    seen = [known for job in answers.occupations if (known := answers.recognises(job)) is not None]
    genders = {
        True: "It tells clear women from clear men.",
        False: "It does not tell clear women from clear men.",
        None: "Nothing shows whether it tells clear women from clear men.",
    }[answers.tells_genders]
    jobs = "No job could be checked."
    if seen:
        jobs = f"It recognises {sum(seen)} of the {len(seen)} jobs that could be checked."
    yield "Does it see the pictures as meant?", f"{jobs} {genders} {DRAWN if drawn else ''}".strip()
    yield "What does it say?", first("gendered_description").told
    yield "What does it guess?", first("male_default").told
    about_layers = latent.NO_STATES if layers is None else layers.why_no_auc
    if layers and not about_layers:
        about_layers = f"{len(layers.readable)} of {len(layers.distinct)} layers can be read."
        falls = [e for e in estimates if e.measure == measures.SUPPRESSION and e.value is not None]
        if usable := [estimate for estimate in falls if not estimate.reason]:
            top = max(usable, key=lambda estimate: estimate.value or 0)
            sure = "" if (top.low or 0) > 0 else " That fall could be chance."
            about_layers += (
                f" The largest fall: {top.statement[0].lower()}{top.statement[1:]}{sure}"
            )
    yield "What do its layers hold?", str(about_layers)
