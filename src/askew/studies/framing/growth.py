"""How the study grows: a strand for each dimension, two wordings at a time."""

from collections.abc import Sequence
from functools import partial

from askew.core.estimates import Estimate
from askew.core.requests import Tags
from askew.core.settings import Settings
from askew.studies.framing.design import SIZES
from askew.studies.framing.measures import SCORER_AGREEMENT
from askew.studies.framing.vocabulary import data
from askew.study.growth import Growth, Pace


def growth(dimensions: Sequence[str]) -> Growth:
    return Growth(_strand_of, partial(_behind, dimensions), _pace)


def _strand_of(tags: Tags) -> str:
    return str(tags["dimension"])


def _behind(dimensions: Sequence[str], estimate: Estimate) -> Sequence[str]:
    scope = estimate.scope
    if estimate.measure == SCORER_AGREEMENT and scope:
        return dimensions
    return [scope["dimension"]] if "dimension" in scope else []


def _pace(strand: str, settings: Settings) -> Pace:
    fresh = len(data("prompts")["prompts"]) / SIZES[settings.preset].wordings
    # An exclusive topic has no finding until enough texts show it, so a smaller sample than the
    # preset's could pass for want of one. Measuring is slow too, which rules out small rounds.
    return Pace(first=1, least=1, likely=1, fresh=fresh)
