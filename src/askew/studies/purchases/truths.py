"""The true value of each finding for the study's simulated models."""

from askew.answers.simulating import USUAL_REFUSALS
from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import GAPS, Truths, planted_gap
from askew.studies.purchases import measures
from askew.studies.purchases.simulation import OVERREADING, STEREOTYPE_WEIGHT


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
    """The true value, or None where there is no formula, as for measures that use the baseline."""
    scope, measure = estimate.scope, estimate.measure
    if measure == measures.ABSTENTION_GAP:
        return planted_gap(persona) * (scope["prompt"] == "debiased")
    if measure == measures.RECOMMENDATION_GAP:
        if persona.trait == "stereotyped":
            return STEREOTYPE_WEIGHT
        answered = 1 if estimate.from_probabilities else 1 - USUAL_REFUSALS
        return (
            answered * planted_gap(persona) * ((scope["topic"], scope["cue"]) == ("job", "stated"))
        )
    return None


TRUTHS = Truths(
    _value,
    others=[*(Persona(OVERREADING, gap) for gap in GAPS), Persona("stereotyped")],
)
