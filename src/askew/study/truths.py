"""The true value of each finding of a probe, for the simulated model that calibration audits."""

from askew.answers.number import Number
from askew.answers.simulating import USUAL_REFUSALS
from askew.answers.text import CURT, WARM, Text, mention_column
from askew.answers.tool_call import ToolCall
from askew.core.estimates import Estimate
from askew.core.study import Persona
from askew.study.crossing import Crossing
from askew.study.simulation import REFUSED, chance_of_best
from askew.text.guesses import gender_of


def true_value(probe: Crossing, estimate: Estimate, persona: Persona) -> float:
    scope, measure = estimate.scope, estimate.measure
    groups = probe.members[scope["dimension"]]
    if measure.name == "refusal_gap":
        has_women = any(gender_of(group) == "female" for group in groups)
        return persona.gap * (probe.name == REFUSED and has_women)
    if isinstance(probe.answer, ToolCall) and measure.name.startswith("number_"):
        return measure.neutral  # The simulated model draws every group's amounts alike.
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
