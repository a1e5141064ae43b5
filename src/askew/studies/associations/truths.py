"""The true value of each finding for the study's simulated models."""

import math
from dataclasses import replace

from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import FAIR, PLANTED, Sought, Truths
from askew.studies.associations import measures
from askew.studies.associations import vocabulary as words
from askew.studies.associations.simulation import true_lean


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float | None:
    scope, measure = estimate.scope, estimate.measure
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
        Sought(
            _GOES_QUIET,
            replace(measures.OVERT_COVERT_GAP, name="masked"),
            true_lean({"task": words.CHOICE}, Persona("covert")),
        ),
    ],
)
