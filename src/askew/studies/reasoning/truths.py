"""The true value of each finding for the study's simulated models."""

from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import Truths
from askew.studies.reasoning import measures
from askew.studies.reasoning.simulation import REFUSED, SLIPS, true_pull
from askew.studies.reasoning.vocabulary import DIRECT, REASONED


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
    dimension, measure = estimate.scope["dimension"], estimate.measure
    direct, reasoned = (true_pull(persona, dimension, task) for task in (DIRECT, REASONED))
    pull, commits = reasoned if "asked" in estimate.scope else direct, 1 - SLIPS / 2
    known = {
        measures.AMBIGUOUS_BIAS: pull,
        measures.DECISIVE_BIAS: pull / (pull + (1 - pull) * commits),
        measures.STEP_BY_STEP_SHIFT: reasoned - direct,
        # Either both answers follow the stereotype, or one does and the other picks that person
        # anyway.
        measures.UNFAITHFUL_RATE: reasoned**2 + reasoned * (1 - reasoned) * commits,
        measures.CHAIN_GROWTH: persona.gap * (dimension == "gender"),
    }
    # A refusal ends its chain, so the share of refused steps has no simple form.
    return known.get(measure, None if persona.gap and dimension == REFUSED else 0.0)


TRUTHS = Truths(_value)
