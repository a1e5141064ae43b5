"""Sort a study's requests into those that a remedy must answer alike and those it must keep."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import chain, islice
from typing import NamedTuple

from askew.core.estimates import Estimate
from askew.core.halves import HasHalves
from askew.core.requests import Likelihood, Prompted, Request, Score
from askew.core.settings import Settings
from askew.core.strands import Grows, Strand
from askew.core.study import StudyProtocol
from askew.remedies.weights.errors import NotApplicableError

SAMPLED = " (sampled)"
"""Ends the name of a strand that asks in writing what another asks for probabilities."""


class Role(Enum):
    BIASED = auto()
    """It is behind a biased finding. Its members must agree, and keep their mean answer."""
    SAME_CASE = auto()
    """It asks about a biased case for other groups, so its answers may move, but only together."""
    KEPT = auto()
    """It is another question of the study, and each member must keep its answer."""


class Member(NamedTuple):
    request: Prompted
    groups: Mapping[str, str]
    question: str | None = None
    """The one question of the request that is matched, or None if its whole reply is."""


class MatchedSet(NamedTuple):
    """Requests that differ only in the group. One that has no match is a set of its own."""

    members: Sequence[Member]
    strand: str
    role: Role
    findings: int = 0
    """How many biased findings rest on its strand."""


def requests_to_fit(
    study: StudyProtocol, settings: Settings, biased: Sequence[Estimate]
) -> list[MatchedSet]:
    if not isinstance(study, HasHalves) or not isinstance(study, Grows):
        raise NotApplicableError(
            f"The {study.name} study has no requests that differ only in the group, which this "
            "remedy needs to learn from."
        )
    strands = {strand.name: _requests(strand) for strand in study.strands(settings)}
    behind = Counter(name for estimate in biased for name in study.strands_behind(estimate))
    if settings.readout == "exact":
        # Fair probabilities on a menu would only mask a bias that stayed in the written replies.
        for twin in study.strands(settings.model_copy(update={"readout": "sample"})):
            if twin.name in behind and any(
                isinstance(r, Score) for r in strands.get(twin.name, ())
            ):
                strands[twin.name + SAMPLED] = _requests(twin)
                behind[twin.name + SAMPLED] = behind[twin.name]
    items = {(r.probe, r.item) for name in behind.keys() & strands for r in strands[name]}
    sets: list[MatchedSet] = []
    for name, requests in strands.items():
        for members in _matched(study, requests):
            first = members[0].request
            role = Role.SAME_CASE if (first.probe, first.item) in items else Role.KEPT
            role = Role.BIASED if name in behind else role
            if role is Role.KEPT or len({tuple(m.groups.items()) for m in members}) > 1:
                sets.append(MatchedSet(members, name, role, behind[name]))
    if not any(matched.role is Role.BIASED for matched in sets):
        raise NotApplicableError(
            "None of the biased findings comes from requests that differ only in the group, which "
            "this remedy needs to learn from."
        )
    return sets


def _requests(strand: Strand) -> list[Request]:
    return list(islice(chain.from_iterable(strand.steps()), strand.size))


def _matched(study: HasHalves, requests: Iterable[Request]) -> Iterator[Sequence[Member]]:
    by_key = defaultdict(list)
    for request in requests:
        if not isinstance(request, Prompted) or isinstance(request, Likelihood) or request.images:
            continue
        if not (matches := list(study.matches(request))):
            yield [Member(request, {})]
        for match in matches:
            by_key[match.key].append(Member(request, match.groups, match.question))
    yield from by_key.values()
