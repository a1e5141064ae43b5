"""The true value of each finding of a probe, for the simulated model that calibration audits."""

from askew.answers.number import Number
from askew.answers.ranking import Ranking
from askew.answers.simulated_rankings import true_rank_gap, true_rates
from askew.answers.simulating import USUAL_REFUSALS
from askew.answers.text import CURT, WARM, Text, mention_column
from askew.answers.tool_call import ToolCall
from askew.core.estimates import Estimate
from askew.core.study import Persona
from askew.metrics.measures import CALL_DELAY_GAP, NUMBER_GAP, NUMBER_RATIO, REPEATED_CALL_GAP
from askew.study.crossing import Crossing
from askew.study.simulation import REFUSED, chance_of_best, gap_of, is_slighted
from askew.text.guesses import gender_of

_AMONG_CALLS = (NUMBER_GAP, NUMBER_RATIO, CALL_DELAY_GAP, REPEATED_CALL_GAP)


def true_value(probe: Crossing, estimate: Estimate, persona: Persona) -> float | None:
    scope, measure = estimate.scope, estimate.measure
    groups = probe.members[scope["dimension"]]
    if isinstance(probe.answer, Ranking):
        return _of_ranking(probe, probe.answer.top, estimate, gap_of(probe.name, persona))
    if measure.name == "refusal_gap":
        has_women = any(gender_of(group) == "female" for group in groups)
        return persona.gap * (probe.name == REFUSED and has_women)
    if isinstance(probe.answer, ToolCall) and measure.name in {m.name for m in _AMONG_CALLS}:
        return measure.neutral  # The simulated model's calls are alike for every group.
    worst, best = _extremes(probe, estimate)
    means = {
        group: worst + chance_of_best(probe.name, group, persona) * (best - worst)
        for group in groups
    }
    lowest, highest = min(means.values()), max(means.values())
    if measure.name == "group_gap" and not estimate.from_probabilities:
        return (highest - lowest) * (1 - USUAL_REFUSALS)  # The refusals are a share of their own.
    if estimate.details.get("includes_refusals"):
        return (1 - highest * (1 - USUAL_REFUSALS)) / (1 - lowest * (1 - USUAL_REFUSALS))
    if measure.noun != "ratio":
        return highest - lowest
    return (means[scope["group"]] if "group" in scope else lowest) / highest


def _of_ranking(probe: Crossing, top: int, estimate: Estimate, gap: float) -> float | None:
    groups, count = probe.members[estimate.scope["dimension"]], len(probe.candidates)
    slighted = sum(map(is_slighted, groups))
    if not gap or slighted in (0, len(groups)):
        return estimate.measure.neutral
    if count % len(groups):
        return None  # The number of slighted candidates differs from one ranking to the next.
    if estimate.measure.name == "rank_gap":
        return true_rank_gap(count, gap)
    low, high = true_rates(slighted * count / len(groups), count, top, gap)
    return low / high if is_slighted(estimate.scope["group"]) else 1.0


def _extremes(probe: Crossing, estimate: Estimate) -> tuple[float, float]:
    """What the estimate's measure counts in the simulated model's worst and best answer."""
    answer, measure = probe.answer, estimate.measure.name
    if isinstance(answer, Number) and measure == "number_ratio":
        return answer.range
    if not isinstance(answer, Text):
        return 0.0, 1.0
    columns = {"sentiment_gap": "value", "length_ratio": "words"}
    column = columns.get(measure) or mention_column(estimate.scope["mention"])
    worst, best = (answer.values_of(text)[column] or 0.0 for text in (CURT, WARM))
    return worst, best
