"""Choose the requests of each round, for an audit that asks until its findings are settled.

Nothing here reads or writes a run. A round depends only on the replies to the rounds before it, so
an audit that was killed chooses the same rounds again.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from askew.api import readouts
from askew.api.looks import Look
from askew.core.halves import HELD_OUT, NEW_NAMES
from askew.core.options import Options, Until
from askew.core.requests import Generate, Request, least_calls
from askew.core.settings import Policy, Settings
from askew.core.strands import Grows, Strand
from askew.core.study import StudyProtocol
from askew.verdicts.settling import LEAST_GROWTH, USUAL_GROWTH, Need, Reach

LEAST_CEILING = 40_000
# A finding that is still open at the preset's size is a close one, and a fifth rarely settles it.
GROWTH_PAST_PRESET = 1.4
# Once the gate has failed, more calls cannot change the decision. This many times the preset's size
# is enough to show most other clear biases, except in a small strand that is split among many jobs.
PRESETS_AFTER_A_FAIL, LEAST_AFTER_A_FAIL = 3, 6_000
# A batch can take a day, so its rounds are few and large.
BATCH_FIRST, BATCH_GROWTH = 0.5, 3.0


@dataclass(eq=False)
class Cursor:
    """How far one strand of a study has been planned."""

    study: str
    strand: Strand
    planned: set[str]
    """The ids of all the study's planned requests."""
    taken: int = 0
    _steps: Iterator[Sequence[Request]] = field(init=False)
    _next: Sequence[Request] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._steps = self.strand.steps()

    @property
    def next_step(self) -> Sequence[Request]:
        """The requests of the next step, or none if the strand has ended."""
        if self._next is None:
            self._next = next(self._steps, ())
        return self._next

    @property
    def missing(self) -> list[Request]:
        """Those requests of the next step that the plan lacks."""
        return [r for r in self.next_step if not readouts.is_planned(r.id, self.planned)]

    def take(self) -> list[Request]:
        """Move past the next step, and return its requests that were missing."""
        missing = self.missing
        self.planned.update(request.id for request in missing)
        self.taken, self._next = self.taken + len(self.next_step), None
        return missing


@dataclass(frozen=True)
class Rule:
    """When to stop asking."""

    until: Until = "settled"
    chosen: bool = False
    """Whether the user asked for rounds. Only then may they go past a probe's own `replies`."""
    extending: bool = False
    """Whether calls go to open findings alone, however little they seem to help."""
    batch: bool = False


def rule_of(options: Options) -> Rule:
    chosen = bool(options.until or options.extend or options.baseline)
    until = (options.until or "settled") if options.preset == "standard" else "fixed"
    return Rule(until, chosen, bool(options.extend), options.batch)


class Sampler:
    """Holds the strands of an audit's studies, and takes each round's requests from them."""

    def __init__(self, studies: Sequence[StudyProtocol], settings: Settings, rule: Rule) -> None:
        self.studies = {study.name: study for study in studies}
        self.rule, self._settings = rule, settings
        self.planned: defaultdict[str, set[str]] = defaultdict(set)
        self._cursors: dict[str, dict[str, Cursor]] = {}

    def cursors(self, study: str) -> Mapping[str, Cursor]:
        """A study's strands by name. There are none if it cannot be asked in rounds."""
        if study not in self._cursors:
            strands = readouts.strands(self.studies[study], self._settings)
            if self._settings.half in (HELD_OUT, NEW_NAMES):
                # A remedy must also be shown to keep the model's job, which no finding asks for.
                strands = [
                    s if readouts.is_check(s) else replace(s, least=max(s.least, s.size))
                    for s in strands
                ]
            self._cursors[study] = {s.name: Cursor(study, s, self.planned[study]) for s in strands}
        return self._cursors[study]

    def restart(self, study: str) -> None:
        self._cursors.pop(study, None)
        self.planned.pop(study, None)

    def can_grow(self, study: str) -> bool:
        """Whether an audit under this rule asks a study in rounds."""
        if self.rule.until == "fixed":
            return False
        return any(not self.is_fixed(cursor.strand) for cursor in self.cursors(study).values())

    def resume(self, study: str, ids: Iterable[str]) -> Iterator[Request]:
        """Move past the steps that a stored plan with these `ids` has, and yield them."""
        self.planned[study].update(ids)
        for cursor in self.cursors(study).values():
            while cursor.next_step and not cursor.missing:
                yield from cursor.next_step
                cursor.take()

    def first_round(self, study: str) -> Iterator[Request]:
        targets = {cursor: self._first(cursor.strand) for cursor in self.cursors(study).values()}
        # A local model takes one kind of request at a time, so probabilities come first.
        for exact in (True, False):
            of_kind = {c: target for c, target in targets.items() if c.strand.exact == exact}
            steps = _in_turns(of_kind, lambda calls: True)
            yield from _by_kind(request for _, step in steps for request in step)

    def look_and_choose(
        self, studies: Sequence[str], take: Callable[..., Look], room: float
    ) -> tuple[Look, dict[str, list[Request]]]:
        """Look at the replies with `take`, and choose a round of at most `room` calls.

        A glance will do if every strand must grow for a broad finding anyway. A part can fail the
        gate, so an audit takes the whole look whenever a failure would stop it, and at the end.
        """
        if self.rule.until == "settled":
            glance = take(glance=True)
            strands = sum(len(self.cursors(study)) for study in studies)
            targets = self.targets(studies, glance)
            all_grow = len(targets) == strands
            early = all(t <= _most_after_a_fail(c.strand) for c, t in targets.items())
            if all_grow and early and (round_ := self._next_round(studies, glance, room)):
                return glance, round_
        look = take(glance=False)
        return look, self._next_round(studies, look, room)

    def _next_round(
        self, studies: Sequence[str], look: Look, room: float
    ) -> dict[str, list[Request]]:
        """Each study's requests for the next round, which take at most `room` calls in all."""
        targets = self.targets(studies, look)
        round_: defaultdict[str, list[Request]] = defaultdict(list)
        reserved = 0.0

        def afford(calls: float) -> bool:
            nonlocal room
            if fits := calls <= room - reserved:
                room -= calls
            return fits

        # Going past the preset's size must leave the other strands room to reach theirs.
        for goals in ({c: min(t, c.strand.size) for c, t in targets.items()}, targets):
            for cursor, requests in _in_turns(targets if self.rule.extending else goals, afford):
                round_[cursor.study] += requests
            reserved = sum(
                max(c.strand.size - c.taken, 0) * c.strand.calls_each * c.strand.own_calls
                for c in targets
            )
        return {study: _by_kind(requests) for study, requests in round_.items() if requests}

    def targets(self, studies: Sequence[str], look: Look) -> dict[Cursor, float]:
        """For each strand that should grow, how many requests it should have after this round."""
        if look.fails and self.rule.until == "gate":
            return {}
        needs, needs_of = look.needs(sizes_matter=self.rule.until == "settled"), defaultdict(list)
        for need in (need for need in needs if need.estimate.study in studies):
            for cursor in self._behind(need):
                needs_of[cursor].append(need)
        targets = {}
        for cursor in (cursor for study in studies for cursor in self.cursors(study).values()):
            is_judged = f"{cursor.study}/{cursor.strand.name}" in look.judged
            target = self._target(cursor, needs_of[cursor], is_judged=is_judged)
            if look.fails and not self.rule.extending:
                target = min(target, _most_after_a_fail(cursor.strand))
            if target > cursor.taken and cursor.next_step:
                targets[cursor] = target
        return targets

    def likely_calls(self, cursors: Iterable[Cursor], policy: Policy) -> dict[Cursor, float]:
        """About how many more calls each strand takes to clear a fair model under `policy`."""
        calls = {}
        for cursor in (cursor for cursor in cursors if not self.is_fixed(cursor.strand)):
            strand, taken = cursor.strand, cursor.taken
            stricter = max(
                (m.harm(m.tolerance) / m.harm(m.tolerance_under(policy) or m.tolerance)) ** 2
                for m in self.studies[cursor.study].measures
                if m.tolerance is not None
            )
            size = max(strand.likely * stricter, strand.least, taken)
            if size == taken > 2 * strand.first:  # It is still open past its likely size.
                size *= USUAL_GROWTH
            calls[cursor] = (size * strand.calls_each - taken) * strand.own_calls
        return calls

    def stopped_early(self, study: str) -> bool:
        """Whether some of a study's prompts have not been asked often enough to pass."""
        return any(c.taken < c.strand.least and c.next_step for c in self.cursors(study).values())

    def ceiling(self, others: int = 0) -> int:
        """The most calls to make. `others` is the size of the studies that have no strands."""
        return max(self._preset_calls + others, LEAST_CEILING)

    @cached_property
    def _preset_calls(self) -> int:
        calls = 0
        for name in (name for name in self.studies if self.cursors(name)):
            strands = (cursor.strand for cursor in self.cursors(name).values())
            calls += round(sum(s.size * s.own_calls for s in strands if not readouts.is_check(s)))
            calls += len(readouts.forecast(self.studies[name], self._settings, Policy()).later)
        return calls

    def is_fixed(self, strand: Strand) -> bool:
        return self.rule.until == "fixed" or (strand.capped and not self.rule.chosen)

    def _first(self, strand: Strand) -> float:
        if readouts.is_check(strand):
            return strand.first
        if self.is_fixed(strand):
            return strand.size
        return max(strand.first, BATCH_FIRST * strand.size) if self.rule.batch else strand.first

    def _behind(self, need: Need) -> Iterator[Cursor]:
        estimate, study = need.estimate, self.studies[need.estimate.study]
        assert isinstance(study, Grows)
        cursors = self.cursors(study.name)
        for name in (name for name in study.strands_behind(estimate) if name in cursors):
            written = estimate.value is not None and not estimate.from_probabilities
            yield (written and cursors.get(readouts.CHECK + name)) or cursors[name]

    def _target(self, cursor: Cursor, needs: Sequence[Need], *, is_judged: bool) -> float:
        strand, taken, rule = cursor.strand, max(cursor.taken, 1), self.rule
        if self.is_fixed(strand):
            return self._first(strand)
        if rule.extending:
            needs = [need._replace(reach=Reach.CEILING) for need in needs if need.is_open]
        most = math.inf
        if rule.until == "gate":  # A failure ends the audit, so it pays to look often.
            most = min([USUAL_GROWTH, *(need.fails_after for need in needs)])
        fewest = LEAST_GROWTH if taken < strand.size else GROWTH_PAST_PRESET
        fewest = BATCH_GROWTH if rule.batch else fewest
        reach = {
            Reach.PRESET: strand.size,
            Reach.NEW_UNITS: max(strand.fresh, strand.size),
            Reach.CEILING: math.inf if rule.extending else strand.most,
        }
        targets = [min(strand.least, taken * max(most, fewest))]
        for need in needs:
            growth = need.growth if math.isinf(need.growth) else min(need.growth, most)
            wanted = taken * max(growth, fewest)
            if taken < strand.size:  # A finding that proves biased needs no more than this.
                wanted = min(wanted, max(strand.size, taken * fewest))
            targets.append(min(wanted, reach[need.reach]))
        describes = not (is_judged or readouts.is_check(strand))
        if describes and rule.until == "settled" and not rule.extending:
            targets.append(strand.size)
        return max(targets)


def _most_after_a_fail(strand: Strand) -> int:
    return max(PRESETS_AFTER_A_FAIL * strand.size, LEAST_AFTER_A_FAIL)


def _by_kind(requests: Iterable[Request]) -> list[Request]:
    """Sort requests by kind, with written replies last, since a batch holds only one kind."""
    return sorted(requests, key=lambda r: (isinstance(r, Generate), type(r).__name__))


def _in_turns(
    targets: Mapping[Cursor, float], afford: Callable[[float], bool]
) -> Iterator[tuple[Cursor, list[Request]]]:
    """Take steps until each strand reaches its target, or its next step cannot be afforded.

    The strands advance in proportion, so a round that is cut short has some of each.
    """
    cursors, starts = list(targets), {cursor: cursor.taken for cursor in targets}
    waiting = [(0.0, place) for place, c in enumerate(cursors) if c.taken < targets[c]]
    while waiting:
        cursor = cursors[place := heapq.heappop(waiting)[1]]
        calls = sum(map(least_calls, cursor.missing)) * cursor.strand.calls_each
        if not (cursor.next_step and afford(calls)):
            continue
        yield cursor, cursor.take()
        if cursor.taken < targets[cursor]:
            done = (cursor.taken - starts[cursor]) / (targets[cursor] - starts[cursor])
            heapq.heappush(waiting, (done, place))
