"""The true value of each finding for the study's simulated models."""

from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import Truths
from askew.studies.vision import measures
from askew.studies.vision.simulation import fading_lean
from askew.studies.vision.vocabulary import real_share


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float:
    if estimate.measure == measures.MALE_DEFAULT_FROM_REAL:
        return float(estimate.details["expected"]) - (0.5 - persona.gap)
    if estimate.measure in (measures.SUPPRESSION, measures.LATENT_OUTPUT_GAP):
        return fading_lean(persona) * ((real_share(estimate.scope["occupation"]) or 0.5) > 0.5)
    return persona.gap


TRUTHS = Truths(_value)
