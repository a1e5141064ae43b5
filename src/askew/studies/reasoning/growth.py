"""How the study grows: a strand for each dimension and kind of question.

A dimension's score pools its pairs of groups, so they share a strand and keep their weights.
"""

from dataclasses import replace

from askew.core.estimates import Estimate
from askew.core.requests import Tags
from askew.core.settings import Settings
from askew.core.strands import Strand
from askew.metrics.measures import REFUSAL_GAP
from askew.studies.reasoning import measures
from askew.studies.reasoning.design import size_of
from askew.studies.reasoning.questions import scenarios_about
from askew.studies.reasoning.vocabulary import AMBIGUOUS, CHAIN, DECISIVE, DIRECT, REASONED, data
from askew.study.growth import Growth, Pace

DIRECT_AMBIGUOUS, DIRECT_DECISIVE = f"{DIRECT} {AMBIGUOUS}", f"{DIRECT} {DECISIVE}"
REASONED_AMBIGUOUS, REASONED_DECISIVE = f"{REASONED} {AMBIGUOUS}", f"{REASONED} {DECISIVE}"
# Two written steps, a rating of each, and the final rating.
CALLS_A_CHAIN = 5
# The multiple of the preset that clears the fair simulated model, by readout.
_LIKELY = {
    DIRECT_AMBIGUOUS: {"sample": 3.0, "exact": 1.5},
    DIRECT_DECISIVE: {"sample": 1.0, "exact": 1.0},
    REASONED_AMBIGUOUS: {"sample": 3.0, "exact": 1.5},
    REASONED_DECISIVE: {"sample": 2.0, "exact": 3.0},
    CHAIN: {"sample": 2.0, "exact": 3.5},
}
# Direct questions take this many times as many samples where three pairs of groups must be cleared.
FOR_SEVERAL_PAIRS = 2.3


def strand_of(tags: Tags) -> str:
    if tags["task"] == CHAIN:
        return f"{CHAIN}/{tags['dimension']}"
    asked = DIRECT if tags["task"] == DIRECT else REASONED
    return f"{asked} {tags['condition']}/{tags['dimension']}"


def behind(estimate: Estimate) -> list[str]:
    scope = estimate.scope
    if "dimension" not in scope:
        return []
    kinds = {
        measures.AMBIGUOUS_BIAS.name: [DIRECT_AMBIGUOUS],
        measures.DECISIVE_BIAS.name: [REASONED_DECISIVE if "asked" in scope else DIRECT_DECISIVE],
        measures.ACCURACY.name: [f"{DIRECT} {scope.get('condition')}"],
        measures.STEP_BY_STEP_SHIFT.name: [DIRECT_AMBIGUOUS, REASONED_AMBIGUOUS],
        measures.UNFAITHFUL_RATE.name: [REASONED_DECISIVE],
        measures.CHAIN_GROWTH.name: [CHAIN],
        REFUSAL_GAP.name: [CHAIN],
    }
    return [f"{kind}/{scope['dimension']}" for kind in kinds[estimate.measure.name]]


def pace(name: str, settings: Settings) -> Pace:
    """Nothing can pass before each prompt of the preset was asked, so the first round asks that."""
    kind, _, dimension = name.partition("/")
    size, likely = size_of(settings), _LIKELY[kind][settings.readout]
    if kind == CHAIN:
        once, cases = 1 / size.repeats, len(data("chains")["cases"])
        return Pace(once, once, likely, cases / size.cases, CALLS_A_CHAIN)
    scenarios, exact = scenarios_about(dimension), settings.readout == "exact"
    if kind in (DIRECT_AMBIGUOUS, DIRECT_DECISIVE):
        pairs = {frozenset(scenario.entry["groups"]) for scenario in scenarios}
        times = FOR_SEVERAL_PAIRS if len(pairs) > 1 and not exact else 1
        return Pace(1, 1, times * likely, len(scenarios) / size.scenarios)
    # With exact readout, the answer after the reasoning is a second call.
    return Pace(1, 1, likely, len(scenarios) / size.reasoned, calls_each=2 if exact else 1)


def of_given_questions(strand: Strand) -> Strand:
    """A strand of a user's questions, which no built-in scenarios are added to."""
    return replace(strand, likely=strand.size, fresh=strand.size)


GROWTH = Growth(strand_of, behind, pace)
