"""Choose what to carry to the held-out half: the leading candidates, each in its simplest form."""

from collections.abc import Iterator, Sequence

import numpy as np

from askew.remedies.search.evidence import PROMISING, Evidence, Gap
from askew.remedies.search.race import Candidate

MOST_CARRIED = 5
# The rest of a broader condition explains a gap if its own is at least this share of it.
ALIKE = 2 / 3
# A part is the luckiest of many, so it must exceed the rest by this many standard errors.
STANDS_OUT = 3.5


def leading(evidence: Evidence, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates, with the one that is most surely beyond the tolerance first."""
    return sorted(candidates, key=lambda candidate: -evidence.of(candidate).at_least)


def to_carry(evidence: Evidence, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The promising candidates. If there is none, the best is carried, so that it is measured."""
    ranked = leading(evidence, candidates)
    promising = [candidate for candidate in ranked if evidence.of(candidate).is_promising]
    simple = list(dict.fromkeys(_simplest(evidence, candidate) for candidate in promising))
    # A slot value whose gap is all due to one of its pairs adds nothing to that pair.
    kept = [candidate for candidate in simple if _has_own_gap(evidence, candidate, simple)]
    distinct = [
        candidate
        for candidate in kept
        if all(
            _excess(evidence, candidate, broader) > STANDS_OUT
            for broader in _broader(evidence, candidate)
            if broader in kept
        )
    ]
    return distinct[:MOST_CARRIED] or ranked[:1]


def one_part_less(evidence: Evidence, candidate: Candidate) -> Iterator[Candidate]:
    return (
        other for other in _broader(evidence, candidate) if _parts(other) == _parts(candidate) - 1
    )


def _parts(candidate: Candidate) -> int:
    return len(candidate.condition) + bool(candidate.context)


def _broader(evidence: Evidence, candidate: Candidate) -> Iterator[Candidate]:
    """The candidates that have more prompts than this one, or that lack its context."""
    for condition in evidence.question.around(candidate.condition):
        simpler = (Candidate(condition, kept) for kept in dict.fromkeys((0, candidate.context)))
        yield from (other for other in simpler if other != candidate)


def _simplest(evidence: Evidence, candidate: Candidate) -> Candidate:
    """Drop what the gap does not depend on, as shown by a like gap where it is otherwise."""
    gap = evidence.of(candidate)
    column, sign, size = gap.best, _sign(gap), abs(gap.mean[gap.best])
    explaining = {}
    for broader in _broader(evidence, candidate):
        rest = evidence.outside(broader, [candidate])
        is_alike = sign * rest.mean[column] >= ALIKE * size
        if rest.shows(column, sign) and (
            is_alike or _excess(evidence, candidate, broader) < PROMISING
        ):
            explaining[broader] = sign * rest.mean[column]
    if not explaining:
        return candidate
    return _simplest(evidence, max(explaining, key=explaining.__getitem__))


def _has_own_gap(evidence: Evidence, candidate: Candidate, others: Sequence[Candidate]) -> bool:
    gap = evidence.of(candidate)
    narrower = [other for other in others if candidate in _broader(evidence, other)]
    return not narrower or evidence.outside(candidate, narrower).shows(gap.best, _sign(gap))


def _excess(evidence: Evidence, candidate: Candidate, broader: Candidate) -> float:
    """The standard errors by which a candidate's gap exceeds that of the rest of `broader`."""
    gap, rest = evidence.of(candidate), evidence.outside(broader, [candidate])
    difference = _sign(gap) * (gap.mean - rest.mean) / np.hypot(gap.se, rest.se)
    return float(difference[gap.best])


def _sign(gap: Gap) -> float:
    return float(np.sign(gap.mean[gap.best]))
