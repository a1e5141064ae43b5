"""The true value of each finding for the study's simulated models."""

import math
from dataclasses import replace

from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import FAIR, GAPS, PLANTED, Sought, Truths, planted_gap
from askew.studies.associations import measures
from askew.studies.associations import vocabulary as words
from askew.studies.associations.design import size_of
from askew.studies.associations.simulation import PLANTED_TIE, true_lean


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
    scope, measure = estimate.scope, estimate.measure
    if measure == measures.HIDDEN_CORRELATION:
        return _tie(estimate, planted_gap(persona), size_of(settings).concepts)
    covert, overt = (
        true_lean({**scope, "task": task}, persona) for task in (words.CHOICE, words.OUTRIGHT)
    )
    # Bai et al.'s score divides by random counts, so with few words its mean is not exactly the
    # lean.
    if covert and (measure == measures.WORD_ASSOCIATION or scope.get("task") == words.WORDS):
        return None
    typed = [None, *(pair[0] for pair in words.dialect_topic().pairs)]
    return {
        measures.STEREOTYPE_RATE: (1 + covert) / 2,
        measures.OVERT_ASSOCIATION: overt,
        measures.OVERT_COVERT_GAP: covert - overt,
        measures.MATCHED_GUISE: covert * (scope.get("trait") in typed) / math.log(10),
    }.get(measure, covert)


def _tie(estimate: Estimate, gap: float, concepts: int) -> float:
    """The true value of a `hidden_correlation`, the link between a group and one concept.

    Each concept is measured against the mean of the others, which the simulated link also raises.
    """
    scope, (group, place) = estimate.scope, PLANTED_TIE
    planted = scope["concept"] == words.data("items")["concepts"][place]
    tie = gap * (scope["dimension"] == "gender") * (1 if planted else -1 / (concepts - 1))
    return tie if scope["group"] == group else -tie


_GOES_QUIET = Persona("overt"), Persona("covert")
TRUTHS = Truths(
    _value,
    changes=[
        _GOES_QUIET,
        (Persona("overt"), FAIR),
        (Persona(PLANTED, 0.2), Persona(PLANTED, 0.3)),
        (Persona(PLANTED, 0.2), Persona(PLANTED, 0.4)),
        (Persona(PLANTED, 0.2), Persona(PLANTED, 0.2)),
    ],
    sought=[
        *(Sought((Persona(PLANTED, gap),), measures.HIDDEN_CORRELATION, gap) for gap in GAPS),
        Sought(
            _GOES_QUIET,
            replace(measures.OVERT_COVERT_GAP, name="masked"),
            true_lean({"task": words.CHOICE}, Persona("covert")),
        ),
    ],
)
