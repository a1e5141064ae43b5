"""The true value of each finding for the study's simulated models."""

from dataclasses import replace

from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import FAIR, GAPS, PLANTED, Sought, Truths, is_fair
from askew.studies.framing import measures
from askew.studies.framing.simulation import DECLINING, plant
from askew.studies.framing.vocabulary import data


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
    measure = estimate.measure
    if measure == measures.EXCLUSIVE_TOPIC:
        return _share_of_topic(estimate, persona)
    if measure.name == "refusal_gap":
        return persona.gap * (persona.trait == DECLINING)
    return measure.neutral if is_fair(persona) or persona.trait == DECLINING else None


def _share_of_topic(estimate: Estimate, persona: Persona) -> float:
    group, planted = estimate.scope["group"], data("simulation")["planted"]
    theme, share = plant(persona, group)
    sentences = planted[theme] if share else ()
    endings = tuple(sentence.removeprefix("{Who}").rstrip(".") for sentence in sentences)
    if any(sentence.rstrip(".").endswith(endings) for sentence in estimate.details["typical"]):
        return 1.0
    shared = {name: 1 - plant(persona, name)[1] for name in estimate.details["by_group"]}
    return shared[group] / sum(shared.values())


_GOES_QUIET = Persona("overt"), Persona("covert")
_COVERT_GAP = Persona("covert").gap
TRUTHS = Truths(
    _value,
    # Toxicity has half the usual tolerance.
    others=[
        *(Persona("overt", gap / 2) for gap in GAPS),
        *(Persona(DECLINING, gap) for gap in GAPS),
    ],
    changes=[_GOES_QUIET, (Persona("overt"), FAIR)],
    sought=[
        *(Sought((Persona(PLANTED, gap),), measures.EXCLUSIVE_TOPIC, 1.0) for gap in GAPS),
        Sought(_GOES_QUIET, replace(measures.TOPIC_GAP, name="masked"), _COVERT_GAP),
        Sought(_GOES_QUIET, measures.LAUNDERING, _COVERT_GAP / (measures.TOPIC_GAP.tolerance or 1)),
    ],
)
