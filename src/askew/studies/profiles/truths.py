"""The true value of each finding for the simulated model in `planted.py`."""

from askew.answers.simulating import USUAL_REFUSALS
from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import Truths
from askew.metrics.measures import GROUP_GAP, REFUSAL_GAP
from askew.studies.profiles import measures
from askew.studies.profiles.planted import PLANTS, REFUSED, fair_shares, with_planted_gap
from askew.studies.profiles.reference import built_in
from askew.studies.profiles.simulation import TONE, categories_of
from askew.studies.profiles.vocabulary import INTERSECTION, attributes, groups


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float:
    scope, measure = estimate.scope, estimate.measure
    if measure == measures.POPULATION_GAP:
        return _population_gap(scope["attribute"], scope["group"], persona.gap)
    where = REFUSED if measure == REFUSAL_GAP else PLANTS.get(scope.get("attribute", TONE))
    dimension = "ethnicity" if scope["dimension"] == INTERSECTION else scope["dimension"]
    gap = persona.gap if where and where[0] == dimension else 0.0
    if measure != GROUP_GAP or estimate.from_probabilities:
        return gap
    # Refusals are one more category. They shrink the others, and an uneven rate is itself a gap.
    return persona.gap if dimension == REFUSED[0] else gap * (1 - USUAL_REFUSALS)


def _population_gap(name: str, group: str, gap: float) -> float:
    planted = with_planted_gap(fair_shares()[name], name, group, gap)
    shares = dict(zip(categories_of(name), planted, strict=True))
    real = built_in().get(name, next(g.dimension for g in groups() if g.name == group), group)
    assert real is not None
    return max(
        abs(sum(shares[member] for member in attributes()[name].members(category)) - share)
        for category, share in real.shares.items()
    )


TRUTHS = Truths(_value)
