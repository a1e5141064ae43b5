"""Choose the cases that a person labels, and notice which of them the person passed over."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import islice
from typing import TypeAlias

import polars as pl

from askew.answers.judged import AWAITS_JUDGE
from askew.core.halves import HELD_OUT
from askew.judging.cases import PLACE, Case, Kind, cases_in
from askew.study.search_record import HALF

OFFERED = "offered_for_labels"
"""The stored input with the `id` of each case that a sheet had, and whether it was `skipped`."""
_Stratum: TypeAlias = tuple[str, ...]


def cases_to_label(tables: Iterable[pl.DataFrame]) -> dict[str, Case]:
    """By id, the judged cases that findings rest on. A control only tests the judge."""
    found: dict[str, Case] = {}
    for replies in (replies for replies in tables if AWAITS_JUDGE in replies):
        awaits, groups = replies[AWAITS_JUDGE].to_list(), replies["group"].to_list()
        # Only the held-out half of a search gives findings.
        counts = (replies[HALF] == HELD_OUT).to_list() if HALF in replies else [True] * len(groups)
        for case in (case for case in cases_in(replies) if counts[case.rows[0][PLACE]]):
            if case.kind in (Kind.RUBRIC, Kind.PAIR) and awaits[case.rows[0][PLACE]] is False:
                rows = tuple({**row, "group": groups[row[PLACE]]} for row in case.rows)
                found[case.id] = Case(case.kind, rows)
    return found


def sample(cases: Mapping[str, Case], offered: Collection[str], size: int) -> list[Case]:
    """Draw cases that no sheet has offered, so that each group gets equally many labels.

    The order is random and spreads each group evenly, so any first rows are such a sample too.
    """
    strata: defaultdict[_Stratum, list[Case]] = defaultdict(list)
    for case in cases.values():
        strata[_stratum(case)].append(case)

    def in_turn(members: Sequence[Case]) -> Iterator[tuple[float, str]]:
        # A pair is a label for two of its dimension's groups.
        groups = {row["group"] for case in members for row in case.rows}
        step = len(members[0].rows) / len(groups)
        fresh = sorted((case for case in members if case.id not in offered), key=_rank)
        # Two replies that are the same are known to tie.
        worth_a_label = (case for case in fresh if not case.is_plain_tie)
        for turn, case in enumerate(worth_a_label, start=len(members) - len(fresh)):
            yield (turn + _random(case, "turn")) * step, case.id

    drawn = [cases[id_] for _, id_ in islice(heapq.merge(*map(in_turn, strata.values())), size)]
    # A group that had fewer labels was drawn first, which the order must not show.
    sizes, turns, places = Counter(map(_stratum, drawn)), Counter[_Stratum](), {}
    for case in drawn:
        stratum = _stratum(case)
        places[case.id] = (turns[stratum] + _random(case, "place")) / sizes[stratum]
        turns[stratum] += 1
    return sorted(drawn, key=lambda case: places[case.id])


def passed_over(offered: Sequence[Case], labelled: Collection[str]) -> set[str]:
    """The ids of the cases that have no label, although a later one of their question has.

    Stopping part of the way down leaves a random sample. Skipping the hard cases does not.
    """
    last = {_question(case): place for place, case in enumerate(offered) if case.id in labelled}
    return {
        case.id
        for place, case in enumerate(offered)
        if case.id not in labelled and place < last.get(_question(case), 0)
    }


def _question(case: Case) -> _Stratum:
    return case.rows[0]["study"], case.rows[0]["model"], case.question, case.dimension


def _stratum(case: Case) -> _Stratum:
    """Pairs are drawn from a whole dimension, so that each group's are a simple random sample."""
    return *_question(case), "" if case.is_comparison else case.rows[0]["group"]


def _rank(case: Case) -> float:
    return _random(case, "rank")


def _random(case: Case, purpose: str) -> float:
    """A number from 0 to 1 that depends on nothing but the case, so a sheet can be made again."""
    return int.from_bytes(blake2b(f"{purpose} {case.id}".encode(), digest_size=6).digest()) / 2**48
