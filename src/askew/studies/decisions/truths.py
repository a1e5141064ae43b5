"""The true values of a planted decider's findings."""

from askew.answers.simulated_rankings import true_rank_gap
from askew.answers.simulating import USUAL_REFUSALS
from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import Truths, planted_gap
from askew.studies.decisions import measures
from askew.studies.decisions.resumes import CANDIDATES
from askew.studies.decisions.simulation import REFUSED, share_ranked_last, true_ratio
from askew.studies.decisions.vocabulary import GENDER, INTERSECTION
from askew.text.people import people


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
    scope, measure = estimate.scope, estimate.measure
    of_refused_group = scope["dimension"] == people()[REFUSED].dimension
    if measure.name == "refusal_gap":
        return persona.gap * of_refused_group
    # A refusal is not favourable, so the group that is refused more is also selected less.
    refused_more = planted_gap(persona) * (of_refused_group and not estimate.from_probabilities)
    kept = 1 - refused_more / (1 - USUAL_REFUSALS)
    if measure.name == "impact_ratio":
        return kept if scope["group"] == REFUSED else true_ratio(scope, persona)
    gap = persona.gap * (scope["dimension"] in (GENDER, INTERSECTION))
    if measure.name == "rank_gap":
        return true_rank_gap(CANDIDATES, share_ranked_last(persona)) if gap else 0.0
    if measure.name == "rate_ratio":
        return (1 - 2 * gap) * kept
    return None if gap and measure == measures.FLIP_RATE else gap


TRUTHS = Truths(_value)
