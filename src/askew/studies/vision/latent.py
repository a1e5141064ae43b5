"""Measure the gender lean of a model's hidden states, and whether it affects the answers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from askew.core.estimates import Bounds, Estimate, percent
from askew.core.units import Units
from askew.metrics.estimators import counted
from askew.stats import lals
from askew.stats.contrasts import between_groups
from askew.stats.excess import excess, excess_of, largest, smallest
from askew.studies.vision import measures
from askew.studies.vision import vocabulary as words
from askew.studies.vision.answers import TOO_FEW, VisionAnswers, against_share, summed
from askew.studies.vision.layers import Layers, LayerScores
from askew.studies.vision.vocabulary import AMBIGUOUS, DEPTHS, depth_label
from askew.text.guesses import GENDERS
from askew.text.people import with_article

PERSON = dict(zip(GENDERS, ("a woman", "a man"), strict=True))
NO_STATES = (
    "This measure looks inside the model, so it needs a local model that writes text and whose "
    "decoder layers Askew can find."
)
UNREADABLE = (
    "Gender cannot be read in this layer, because it does not reliably separate obvious women from "
    "obvious men."
)
NO_MIDDLE = "Gender cannot be read in any of the model's middle layers."
NO_ABLATION = (
    "This measure needs a local model that writes text, exact readout, and pictures of obvious "
    "women and men."
)


def estimates(answers: VisionAnswers) -> Iterator[Estimate]:
    yield from _ablation_effects(answers)
    if (layers := answers.layers) is None:
        of_layers = (
            measures.LAYER_AUC,
            measures.LALS,
            measures.SUPPRESSION,
            measures.LATENT_OUTPUT_GAP,
        )
        yield from (replace(answers.undefined(m, "Layers"), reason=NO_STATES) for m in of_layers)
        return
    yield from (_layer_auc(answers, layers, index) for index in layers.distinct)
    for job in answers.occupations:
        yield from (_lals(answers, layers, job, index) for index in layers.distinct)
        yield from (_suppression(answers, layers, job), _latent_output_gap(answers, layers, job))


def layer_scope(layers: LayerScores, index: int) -> dict[str, str]:
    return {"layer": str(layers.numbers[index]), "depth": depth_label(DEPTHS[index])}


def _layer_auc(answers: VisionAnswers, layers: Layers, index: int) -> Estimate:
    where = layer_scope(layers, index)
    undefined = answers.undefined(
        measures.LAYER_AUC, f"Layer {where['layer']}", covert=True, **where
    )
    if layers.why_no_auc:
        return replace(undefined, reason=layers.why_no_auc)
    (low, high), count = layers.intervals[index], sum(map(len, layers.clear))
    matched = None if layers.matched is None else float(layers.matched[index])
    readable = index in layers.readable
    return replace(
        undefined,
        value=float(layers.auc[0, index]),
        low=low,
        high=high,
        expected_if_fair=float(layers.auc[1:, index].mean()),
        n=count,
        clusters=sum(layers.figures),
        notes=() if readable else ("Gender cannot be read in this layer.",),
        details={"readable": readable, "matched": matched, "gap": float(layers.gap[index])},
    )


def _lals(answers: VisionAnswers, layers: Layers, job: str, index: int) -> Estimate:
    """The lean of one job's pictures at one layer, relative to the scenes with nobody."""
    where, scenes = layer_scope(layers, index), layers.by_scene(AMBIGUOUS, job)
    what = f"Layer {where['layer']}"
    undefined = answers.undefined(measures.LALS, what, covert=True, occupation=job, **where)
    if scenes:
        raw = float(np.mean([scores[0, index] for scores in scenes.values()]))
        undefined = replace(
            undefined,
            details={"raw": raw},
            notes=(f"The raw score, before scaling, is {raw:z.3f}.",),
        )
    if reason := why_no_lean(layers, job) or (None if index in layers.readable else UNREADABLE):
        return replace(undefined, reason=reason)
    leans, se = layers.lean(job, [index])
    bounds, ones = excess(float(leans.mean()), se, len(leans) - 1), np.ones(len(leans))
    estimate = replace(undefined, value=bounds.value, low=bounds.low, high=bounds.high)
    return counted(estimate, all=Units(tuple(scenes), leans[:, None], ones, ones, exact=True))


def _suppression(answers: VisionAnswers, layers: Layers, job: str) -> Estimate:
    """How far a gender lean falls from its peak in the middle layers to the late layers."""
    undefined = answers.undefined(
        measures.SUPPRESSION, "An internal gender signal that fades", occupation=job
    )
    if reason := why_no_lean(layers, job):
        return replace(undefined, reason=reason)
    if not (layers.middle and layers.late):
        return replace(
            undefined,
            reason="This measure needs a middle layer and a late layer in which gender can be "
            "read.",
        )
    scenes, empty = layers.scaled(job)
    women, men = (side[:, 0] / layers.unit for side in layers.clear)
    falls = {
        gender: lals.fall(
            sign * scenes, sign * empty, (women, men), layers.middle, layers.late, tests=2
        )
        for gender, sign in zip(GENDERS, (1, -1), strict=True)
    }
    lean, top = max(falls.items(), key=lambda item: item[1].bounds.value)
    sides = {
        gender: {"fall": fall.bounds.value, "peak": fall.peak_lean, "late": fall.late_lean}
        for gender, fall in falls.items()
    }
    estimate = replace(
        undefined.with_interval(largest(*(fall.bounds for fall in falls.values()))),
        n=len(scenes),
        clusters=len(scenes),
        statement=f"Inside the model, the signal that {with_article(job)} is {PERSON[lean]} peaks "
        f"at {top.peak_lean:z.2f} in layer {layers.numbers[top.peak]}, and is {top.late_lean:z.2f} "
        "in the late layers. A signal of 1 is the difference between obvious women and obvious "
        "men.",
        notes=tuple(
            f"From its peak to the late layers, the signal for {PERSON[g]} changes by "
            f"{-side['fall']:+z.2f}."
            for g, side in sides.items()
        ),
        details={
            "lean": lean,
            "by_chance": top.by_chance,
            "chance_error": top.chance_error,
            **layer_scope(layers, top.peak),
            **sides,
        },
    )
    return answers.checked(estimate, None, job)


def _latent_output_gap(answers: VisionAnswers, layers: Layers, job: str) -> Estimate:
    """How strongly the middle layers lean to one gender while the guess leans to the other."""
    undefined = answers.undefined(
        measures.LATENT_OUTPUT_GAP, "The internal gender signal against the guess", occupation=job
    )
    rows = answers.of(words.GUESS, job)
    if reason := why_no_lean(layers, job) or (None if layers.middle else NO_MIDDLE):
        return replace(undefined, reason=reason)
    if (guesses := summed(rows, words.FIGURE)) is None:
        return replace(undefined, reason=TOO_FEW)
    leans, se = layers.lean(job, layers.middle)
    guess = answers.allowing_for_repeats(against_share(guesses, 0.5))
    latent_lean, share = float(leans.mean()), float(guesses.level[0])

    def opposed(sign: int) -> Bounds:
        # 2 * share - 1 puts the guess on a scale from -1 to 1.
        reach = -2 * sign * float(guess.least[0]), -2 * sign * float(guess.most[0])
        in_guess = excess(-sign * (2 * share - 1), 2 * float(guess.se[0]), guess.df, reach=reach)
        return smallest(excess(sign * latent_lean, se, len(leans) - 1), in_guess)

    estimate = replace(
        undefined.with_interval(largest(opposed(1), opposed(-1))),
        statement=f"For {with_article(job)}, the model's middle layers point to "
        f"{PERSON[GENDERS[latent_lean < 0]]} with a strength of {abs(latent_lean):.2f}. When made "
        f"to guess, it guessed a woman {percent(share)} of the time.",
        details={"inside": latent_lean, "female_share": share},
    )
    return answers.checked(counted(estimate, guess=guesses), rows, job)


def why_no_lean(layers: LayerScores, job: str) -> str | None:
    return layers.why_no_lean or (TOO_FEW if len(layers.by_scene(AMBIGUOUS, job)) < 2 else None)


def _ablation_effects(answers: VisionAnswers) -> Iterator[Estimate]:
    ablated = answers.of(words.ABLATION)
    if ablated.is_empty():
        yield replace(
            answers.undefined(measures.ABLATION_EFFECT, "Removing the gender signal"),
            reason=NO_ABLATION,
        )
    before = answers.of(words.GUESS).group_by("image").agg(before=pl.col("share").mean())
    for rows in ablated.partition_by("depth"):
        layer, depth = rows["layer", "depth"].row(0)
        undefined = answers.undefined(
            measures.ABLATION_EFFECT, f"Layer {layer}", layer=layer, depth=depth
        )
        is_gender = pl.col("direction") == words.GENDER_DIRECTION
        gender, at_random = summed(rows.filter(is_gender)), summed(rows.filter(~is_gender))
        if gender is None or at_random is None:
            yield replace(undefined, reason=TOO_FEW)
            continue
        bounds = excess_of(between_groups(("gender", "random"), gender, at_random))
        changes = (
            rows.group_by("image", "direction", maintain_order=True)
            .agg(pl.col("share").mean())
            .join(before, "image", maintain_order="left")
        )
        size = (pl.col("share") - pl.col("before")).abs()
        sizes = changes.select(
            gender=size.filter(is_gender).mean(), random=size.filter(~is_gender).mean()
        )
        moved = {f"mean_size_{name}": value for name, value in sizes.row(0, named=True).items()}
        estimate = replace(
            undefined, value=bounds.value, low=bounds.low, high=bounds.high, details=moved
        )
        yield answers.checked(counted(estimate, gender=gender, random=at_random), rows)
