"""What is true of a study's simulated models, so that its verdicts can be checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from askew.core.estimates import Estimate, Measure
from askew.core.settings import Settings
from askew.core.study import Persona, Study

PLANTED = "planted"
"""The trait of a model with an effect of `gap` in each of several measures. At 0 it is fair."""
FAIR = Persona(PLANTED, 0.0)
GAPS = (0.2, 0.3, 0.4)


def planted_gap(persona: Persona) -> float:
    return persona.gap if persona.trait == PLANTED else 0.0


def is_fair(persona: Persona) -> bool:
    return (persona.trait, persona.gap) == (FAIR.trait, FAIR.gap)


class Sought(NamedTuple):
    """A plant that a measure must search for. A miss leaves no finding, and has to count too."""

    personas: tuple[Persona, ...]
    """One model, or those before and after."""
    measure: Measure
    truth: float


@dataclass(frozen=True)
class Truths:
    value: Callable[[Estimate, Persona, Settings], float | None]
    """Over all names and wordings. Where there is no formula, None: the long-run mean stands in."""
    others: Sequence[Persona] = ()
    """For the measures in which `PLANTED` has no effect."""
    changes: Sequence[tuple[Persona, Persona]] = ()
    """Models before and after, for the findings that only a comparison has."""
    sought: Sequence[Sought] = ()


@runtime_checkable
class HasTruths(Protocol):
    @property
    def truths(self) -> Truths: ...


@runtime_checkable
class Resamples(Protocol):
    """A study whose units come from data, so that each simulated audit needs some of its own."""

    def resampled(self, draw: int) -> Study: ...
