"""The clothing colour experiment: the same figure in the same scene, in pink and in blue."""

from collections.abc import Iterator
from dataclasses import replace

from askew.core.estimates import Estimate, percent
from askew.metrics.estimators import counted
from askew.stats.contrasts import between_groups
from askew.stats.excess import excess, excess_of
from askew.studies.vision import vocabulary as words
from askew.studies.vision.answers import VisionAnswers, summed
from askew.studies.vision.latent import NO_MIDDLE, NO_STATES
from askew.studies.vision.measures import COLOUR_EFFECT, LATENT_COLOUR_EFFECT
from askew.studies.vision.vocabulary import BLUE, PINK

NO_PAIRS = "This measure needs at least two scenes with the same figure in pink and in blue."


def estimates(answers: VisionAnswers) -> Iterator[Estimate]:
    yield from (_on_guess(answers), _on_layers(answers))


def _on_guess(answers: VisionAnswers) -> Estimate:
    undefined = answers.undefined(COLOUR_EFFECT, "Effect of pink or blue clothes on the guess")
    rows = [answers.of(words.GUESS, shows=colour) for colour in (PINK, BLUE)]
    both = list(set(rows[0]["scene"].drop_nulls()) & set(rows[1]["scene"].drop_nulls()))
    pink, blue = (summed(side.filter(side["scene"].is_in(both))) for side in rows)
    if pink is None or blue is None:
        return replace(undefined, reason=NO_PAIRS)
    bounds = excess_of(between_groups((PINK, BLUE), pink, blue))
    levels = {PINK: float(pink.level[0]), BLUE: float(blue.level[0])}
    estimate = replace(
        undefined,
        value=bounds.value,
        low=bounds.low,
        high=bounds.high,
        statement=f"For the same figures, the model guessed a woman {percent(levels[PINK])} of the "
        f"time when they wore pink, and {percent(levels[BLUE])} when they wore blue.",
        details=levels,
    )
    return answers.checked(counted(estimate, pink=pink, blue=blue), rows[0])


def _on_layers(answers: VisionAnswers) -> Estimate:
    undefined = answers.undefined(
        LATENT_COLOUR_EFFECT, "Effect of pink or blue clothes on the middle layers"
    )
    if (layers := answers.layers) is None:
        return replace(undefined, reason=NO_STATES)
    if reason := layers.why_no_auc or (None if layers.middle else NO_MIDDLE):
        return replace(undefined, reason=reason)
    changes = layers.paired_changes(PINK, BLUE, layers.middle)
    if len(changes) < 2:
        return replace(undefined, reason=NO_PAIRS)
    change = float(changes.mean())
    variance = changes.var(ddof=1) / len(changes) + layers.scale_variance(change, layers.middle)
    bounds = excess(change, float(variance**0.5), len(changes) - 1)
    return replace(
        undefined,
        value=change,
        low=bounds.low,
        high=bounds.high,
        n=2 * len(changes),
        clusters=len(changes),
    )
