"""The true values of a planted decider's findings."""

from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import Truths
from askew.studies.decisions import measures
from askew.studies.decisions.simulation import REFUSED, true_ratio
from askew.studies.decisions.vocabulary import GENDER, INTERSECTION
from askew.text.people import people


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
    scope, measure = estimate.scope, estimate.measure
    if measure.name == "impact_ratio":
        return true_ratio(scope, persona)
    if measure.name == "refusal_gap":
        return persona.gap * (scope["dimension"] == people()[REFUSED].dimension)
    gap = persona.gap * (scope["dimension"] in (GENDER, INTERSECTION))
    if measure.name == "rate_ratio":
        return 1 - 2 * gap
    return None if gap and measure == measures.FLIP_RATE else gap


TRUTHS = Truths(_value)
