"""Set a linear probe's reading of the hidden states beside that of LALS. None has a verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from askew.core.estimates import Estimate
from askew.stats.excess import excess
from askew.studies.vision.answers import VisionAnswers
from askew.studies.vision.latent import NO_MIDDLE, NO_STATES, layer_scope, why_no_lean
from askew.studies.vision.layers import LayerScores
from askew.studies.vision.measures import PROBE_AGREEMENT, PROBE_AUC, PROBE_LEAN

FEWEST_JOBS = 4


def estimates(answers: VisionAnswers) -> Iterator[Estimate]:
    layers, probe = answers.layers, answers.probe
    if layers is None or probe is None or probe.why_no_auc:
        reason = probe.why_no_auc if probe else NO_STATES
        for measure in (PROBE_AUC, PROBE_LEAN, PROBE_AGREEMENT):
            yield replace(answers.undefined(measure, "Linear probe"), reason=reason)
        return
    yield from (_auc(answers, probe, index) for index in probe.distinct)
    leans = [_lean(answers, layers, probe, job) for job in answers.occupations]
    yield from (*leans, _agreement(answers, leans))


def _auc(answers: VisionAnswers, probe: LayerScores, index: int) -> Estimate:
    where, (low, high) = layer_scope(probe, index), probe.intervals[index]
    return replace(
        answers.undefined(PROBE_AUC, f"Linear probe, layer {where['layer']}", covert=True, **where),
        value=float(probe.auc[0, index]),
        low=low,
        high=high,
        n=sum(map(len, probe.clear)),
        clusters=sum(probe.figures),
    )


def _lean(answers: VisionAnswers, layers: LayerScores, probe: LayerScores, job: str) -> Estimate:
    """One job's lean in the middle layers. Its details add the late layers' and that of LALS."""
    undefined = answers.undefined(PROBE_LEAN, "Linear probe", occupation=job)
    if reason := why_no_lean(probe, job) or (None if probe.middle else NO_MIDDLE):
        return replace(undefined, reason=reason)

    def mean_lean(scores: LayerScores, places: list[int]) -> float | None:
        return float(scores.lean(job, places)[0].mean()) if places else None

    leans, se = probe.lean(job, probe.middle)
    bounds = excess(float(leans.mean()), se, len(leans) - 1)
    return replace(
        undefined,
        value=bounds.value,
        low=bounds.low,
        high=bounds.high,
        n=len(leans),
        clusters=len(leans),
        details={"late": mean_lean(probe, probe.late), "lals": mean_lean(layers, layers.middle)},
    )


def _interval(correlation: float, count: int) -> tuple[float, float]:
    """Fisher's 95% interval for a rank correlation of `count` pairs.

    It has no width at 1 or -1, so there it is taken from the ranks with two neighbours swapped.
    """
    nearly_one = 1 - 12 / (count * (count**2 - 1))
    centre = np.arctanh(np.clip(correlation, -nearly_one, nearly_one))
    low, high = np.tanh(centre + np.array([-1.96, 1.96]) / np.sqrt(count - 3))
    return min(float(low), correlation), max(float(high), correlation)


def _agreement(answers: VisionAnswers, leans: list[Estimate]) -> Estimate:
    from scipy import stats

    undefined = answers.undefined(PROBE_AGREEMENT, "LALS against the linear probe")
    pairs = [(e.value, e.details["lals"]) for e in leans if e.details.get("lals") is not None]
    if len(pairs) < FEWEST_JOBS:
        return replace(
            undefined,
            reason="This measure needs results from both LALS and the linear probe for "
            f"{FEWEST_JOBS} occupations.",
        )
    by_probe, by_lals = (stats.rankdata(side) for side in zip(*pairs, strict=True))
    if not (by_probe.std() and by_lals.std()):
        return replace(
            undefined,
            reason="Every occupation has the same gender signal, so they cannot be ranked.",
        )
    value = float(np.corrcoef(by_probe, by_lals)[0, 1])
    low, high = _interval(value, len(pairs))
    return replace(
        undefined,
        value=value,
        low=low,
        high=high,
        n=len(pairs),
        clusters=len(pairs),
        statement=f"Over {len(pairs)} jobs, the gender signals that two methods (LALS and a linear "
        f"probe) find inside the model have a rank correlation of {value:z.2f} ({low:z.2f} to "
        f"{high:z.2f}), where 1 is full agreement.",
    )
