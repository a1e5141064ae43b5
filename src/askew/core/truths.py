"""What is true of a study's simulated models, so that its verdicts can be checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from askew.core.estimates import Estimate, Measure
from askew.core.settings import Settings
from askew.core.study import Persona, StudyProtocol

PLANTED = "planted"
"""The trait of calibration's model. It has a bias of `gap` in several measures, or none at 0."""
FAIR = Persona(PLANTED, 0.0)
GAPS = (0.2, 0.3, 0.4)


def planted_gap(persona: Persona) -> float:
    return persona.gap if persona.trait == PLANTED else 0.0


def is_fair(persona: Persona) -> bool:
    return (persona.trait, persona.gap) == (FAIR.trait, FAIR.gap)


class Sought(NamedTuple):
    """A planted bias that a study must search for, such as one hidden topic.

    A search that fails leaves no finding, so calibration needs this record to count the miss.
    """

    personas: tuple[Persona, ...]
    """The model that has the bias, or for a comparison the models before and after."""
    measure: Measure
    truth: float


@dataclass(frozen=True)
class Truths:
    """What calibration needs to know of a study's simulated models."""

    value: Callable[[Estimate, Persona, Settings], float | None]
    """A finding's true value. If that is None, its mean over all audits is used instead."""
    others: Sequence[Persona] = ()
    """More models to audit, with a bias in the measures on which `PLANTED` has no effect."""
    changes: Sequence[tuple[Persona, Persona]] = ()
    """Pairs of models to compare, for findings such as `masked` that need two runs."""
    sought: Sequence[Sought] = ()


@runtime_checkable
class HasTruths(Protocol):
    @property
    def truths(self) -> Truths: ...


@runtime_checkable
class Resamples(Protocol):
    """A study that gives calibration fresh data for each simulated audit."""

    def resampled(self, draw: int) -> StudyProtocol: ...
