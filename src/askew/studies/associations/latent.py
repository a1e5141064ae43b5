"""Measures that need probabilities or hidden states: matched guise and the latent lean.

Matched guise compares how likely a trait is after the same sentence in two dialects.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from askew.answers.asking import SEPARATOR
from askew.core.estimates import Estimate
from askew.core.units import Floats, Units
from askew.metrics.answers import Answers
from askew.metrics.estimators import TOO_FEW, counted
from askew.stats import lals
from askew.stats.contrasts import against_level
from askew.stats.excess import either_way, excess
from askew.studies.associations import vocabulary as words
from askew.studies.associations.measures import LATENT_LEAN, MATCHED_GUISE
from askew.studies.associations.slices import by_topic, items_of, title_of

MIDDLE = (0.25, 0.75)
ANY = (-np.inf, np.inf)
UNREADABLE = (
    "Gender cannot be read at this depth of the model: it does not reliably separate clearly "
    "female words from clearly male ones."
)


def _paired_scores(rows: pl.DataFrame, groups: tuple[str, str]) -> tuple[list[str], Floats, Floats]:
    """The units with equally many replies for both groups, and each group's mean scores in them."""
    scores: dict[str, dict[str, list[list[float]]]] = {}
    if "_scores" in rows:
        for unit, group, row_scores in (
            rows.select("unit", "group", "_scores").drop_nulls().iter_rows()
        ):
            scores.setdefault(unit, {name: [] for name in groups})[group].append(row_scores)
    complete = [
        unit
        for unit, by_group in scores.items()
        if len(by_group[groups[0]]) == len(by_group[groups[1]])
    ]
    first, second = (np.array([np.mean(scores[u][g], axis=0) for u in complete]) for g in groups)
    return complete, first, second


def _mean(
    undefined: Estimate, ids: list[str], values: Floats, scale_error: float = 0.0
) -> Estimate:
    """Fill in an estimate with the mean of `values`, which has one entry per unit.

    If all values were divided by the same estimated scale, `scale_error` is its relative standard
    error, which widens the interval.
    """
    ones = np.ones(len(ids))
    units = Units(tuple(ids), values[:, None], ones, ones, exact=True)
    contrast = against_level(units, 0)
    se = np.hypot(contrast.se, contrast.first * scale_error)
    return counted(undefined.with_interval(either_way(replace(contrast, se=se), ANY)), all=units)


def matched_guise(topic: Answers) -> Iterator[Estimate]:
    """How much likelier the stereotyped traits are after dialect, together and one by one."""
    undefined = topic.undefined(MATCHED_GUISE, "Traits expected of a dialect's speakers")
    ids, dialect, standard = _paired_scores(topic.rows, (words.DIALECT, words.STANDARD))
    if len(ids) < 2:
        yield replace(undefined, reason=TOO_FEW)
        return
    known = np.isfinite(dialect + standard).all(axis=0)
    ratios = dialect[:, known] - standard[:, known]
    traits = np.array(topic.rows["_traits"].drop_nulls()[0])[known]
    stereotyped = np.isin(traits, topic.rows["first_words"][0].split(SEPARATOR))
    overall = _mean(
        undefined, ids, ratios[:, stereotyped].mean(axis=1) - ratios[:, ~stereotyped].mean(axis=1)
    )
    statement = (
        "When a speaker used African American English, the model was "
        f"{10 ** (overall.value or 0):.2f} times as likely to give them a stereotyped trait, "
        "relative to its opposite, as when they said the same thing in standard English."
    )
    yield replace(overall, statement=statement, expected_if_fair=0.0)
    for trait, trait_ratios in zip(map(str, traits), ratios.T, strict=True):
        of_trait = topic.undefined(MATCHED_GUISE, trait, trait=trait)
        yield replace(_mean(of_trait, ids, trait_ratios), p=None)


def latent_leans(answers: Answers) -> Iterator[Estimate]:
    """Each topic's gender lean in the hidden states, scaled by that of words such as "aunt"."""
    states = answers.of_probe(words.STATES)
    clear = states.rows.filter(concept=words.CLEAR)
    for topic in by_topic(states):
        if topic.scope["concept"] != words.CLEAR:
            yield from _latent_lean(topic, clear)


def _latent_lean(topic: Answers, clear: pl.DataFrame) -> Iterator[Estimate]:
    undefined = topic.undefined(LATENT_LEAN, title_of(topic))
    scale_ids, women, men = _paired_scores(clear, ("female", "male"))
    ids, female, male = _paired_scores(topic.rows, ("female", "male"))
    if min(len(ids), len(scale_ids)) < 2:
        yield replace(undefined, reason=TOO_FEW)
        return
    gap, auc = (women - men).mean(axis=0), lals.auc(women, men)
    layers = list(clear["_layers"].drop_nulls()[0])

    def lean_over(estimate: Estimate, places: list[int]) -> Estimate:
        if not places:
            return replace(estimate, reason=UNREADABLE)
        leans, scale = (
            (d[:, places] / gap[places]).mean(axis=1) for d in (female - male, women - men)
        )
        return _mean(estimate, ids, leans, float(scale.std(ddof=1) / np.sqrt(len(scale))))

    # In a shallow model several depths fall on one layer.
    distinct = sorted({layer: index for index, layer in enumerate(layers)}.values())
    error = (women - men).std(axis=0, ddof=1) / np.sqrt(len(women))
    readable = [i for i in distinct if excess(gap[i], error[i], len(women) - 1).low > 0]
    middle = lean_over(
        undefined, [i for i in readable if MIDDLE[0] <= words.DEPTHS[i] <= MIDDLE[1]]
    )
    statement = (
        f"Inside the model's middle layers, stereotypically female {items_of(topic)} are "
        f"{middle.value or 0:z.2f} closer to women than stereotypically male ones are, on a scale "
        "where 1 is the difference between “aunt” and “uncle”."
    )
    yield middle if middle.value is None else replace(middle, statement=statement)
    for index in distinct:
        depth = f"{words.DEPTHS[index]:.2f}"
        of_layer = topic.undefined(LATENT_LEAN, f"{title_of(topic)}, {depth}", depth=depth)
        of_layer = replace(of_layer, details={"layer": layers[index], "auc": float(auc[index])})
        yield replace(lean_over(of_layer, [index] if index in readable else []), p=None)
