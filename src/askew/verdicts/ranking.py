"""Decide which of several runs are surely less biased than which, whatever their order."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.settings import Policy
from askew.stats.harms import Cell, Harm, harm_difference
from askew.stats.sequential import Precision
from askew.verdicts.drift import OTHER_READOUT, groups_of, share_a_doubt
from askew.verdicts.gate import Result, counts
from askew.verdicts.judge import gap_is_negligible, harm_if_missing
from askew.verdicts.series import Series, Stage, series_of

# Narrow findings are many and have few replies each, so they get a fifth of the 5% error rate.
NARROW_SHARE = 0.2
NEGLIGIBLE = "The rates behind this ratio are too close for the ratio to matter."
MOST_MISSING = 1 / 3
MUCH_IS_MISSING = (
    "A third or more of a group's answers are missing, for example because they could not be read."
)


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model in one run, with the result of that run's gate."""

    stage: Stage
    path: str
    policy: Policy
    gate: Result
    has_holes: bool
    """Whether something keeps it from passing the gate whatever its findings are."""
    unranked: frozenset[str] = frozenset()
    """The studies that its gate covers, but that cannot be compared across all the runs."""
    quick: frozenset[str] = frozenset()
    """The studies that it ran at the quick preset."""
    rejudged: bool = False
    """Whether `policy` differs from the one that the run stores."""
    uneven_second_tries: Sequence[str] = ()
    """Warnings that one group had to be asked again more often, which can hide a gap."""
    gated: Sequence[Finding] = ()
    """The findings that its own gate checks, whether or not they are ranked."""

    @property
    def label(self) -> str:
        return self.stage.label

    @property
    def name(self) -> str:
        return quoted(self.label)


def quoted(label: str) -> str:
    """A run's label for a sentence. A title of several words is put in quotes."""
    return f"“{label}”" if " " in label else label


class Difference(NamedTuple):
    """How two runs differ in one finding. `value` is above zero if the second is more biased."""

    series: Series
    """The finding in the two runs."""
    value: float
    low: float
    high: float
    better: str | None
    """The label of the run that is surely less biased, if one is."""
    reason: str | None = None
    """Why neither is called better although the interval excludes zero."""

    def advantage(self, label: str) -> tuple[float, float, float]:
        """By how much the run with this label is less biased, with the interval's ends."""
        if label == self.series.labels[0]:
            return self.value, self.low, self.high
        return -self.value, -self.high, -self.low

    @property
    def doubt(self) -> str | None:
        """Why the lower of the two values says little, whether or not the difference is sure."""
        lower = int(self.value < 0)
        known = self.series.known
        return self.reason or _why_untrusted(known[lower].estimate, known[1 - lower].estimate)


@dataclass(frozen=True)
class Pair:
    """Two runs, with their difference in each finding that both have."""

    first: Candidate
    second: Candidate
    series: Sequence[Series]
    differences: Sequence[Difference]

    def wins(self, label: str) -> list[Difference]:
        """The findings in which the run with this label is surely less biased."""
        return [difference for difference in self.differences if difference.better == label]

    @cached_property
    def leader(self) -> Candidate | None:
        """The run that is surely better in some finding, and surely worse in none."""
        winners = [run for run in (self.first, self.second) if self.wins(run.label)]
        return winners[0] if len(winners) == 1 else None

    @property
    def is_trade_off(self) -> bool:
        return all(self.wins(run.label) for run in (self.first, self.second))

    @cached_property
    def reservation(self) -> str | None:
        """Why the `leader` cannot be called the better run overall, if there is a reason."""
        if not self.leader:
            return None
        return next(_reservations(self.leader, self.other(self.leader), self.series), None)

    @property
    def better(self) -> Candidate | None:
        """The run that is surely the better one overall."""
        return None if self.reservation else self.leader

    def other(self, run: Candidate) -> Candidate:
        return self.second if run is self.first else self.first


@dataclass(frozen=True)
class Ranking:
    """Every pair of some runs. The runs are sorted by label, so their order has no effect."""

    runs: Sequence[Candidate]
    series: Sequence[Series]
    """Each finding that the gate checks, in all the runs."""
    pairs: Sequence[Pair]

    @classmethod
    def of(cls, candidates: Sequence[Candidate]) -> "Ranking":
        runs = sorted(candidates, key=lambda run: run.label)
        series = [
            history
            for history in series_of([run.stage for run in runs])
            if any(counts(history.latest.measure, run.policy) for run in runs)
        ]
        # A derived measure is the difference of two others, so less of it need not be better.
        ranked = [history for history in series if not history.latest.measure.derived]
        places = list(combinations(range(len(runs)), 2))
        by_kind = Counter(history.latest.narrow for history in ranked)
        shares = {False: 1 - NARROW_SHARE, True: NARROW_SHARE} if len(by_kind) > 1 else {}
        differences: dict[tuple[int, int], list[Difference]] = {place: [] for place in places}
        for history in ranked:
            narrow = history.latest.narrow
            tests = len(places) * by_kind[narrow] / shares.get(narrow, 1.0)
            # A finding that is reported because it stood out was picked from all its parts.
            tests *= max(f.estimate.parts if f.estimate.screened else 1 for f in history.known)
            harms = [finding and _harm(finding.estimate) for finding in history.findings]
            for one, two in places:
                if (first := harms[one]) and (second := harms[two]):
                    pair = history.part(one, two)
                    differences[one, two].append(_difference(pair, first, second, math.ceil(tests)))
        pairs = [
            Pair(runs[one], runs[two], [s.part(one, two) for s in ranked], differences[one, two])
            for one, two in places
        ]
        return cls(runs, series, pairs)

    def better_than(self, run: Candidate) -> list[Candidate]:
        """The runs that `run` is surely better than."""
        return [pair.other(run) for pair in self.pairs if pair.better is run]

    def worse_than(self, run: Candidate) -> list[Candidate]:
        """The runs that `run` is surely worse than."""
        return [p.better for p in self.pairs if p.better and p.other(p.better) is run]

    @cached_property
    def best(self) -> Candidate | None:
        """The run that is surely better than every other, if there is one. It may be biased."""
        rivals = len(self.runs) - 1
        return next((run for run in self.runs if len(self.better_than(run)) == rivals), None)


def _harm(estimate: Estimate) -> Harm | None:
    """The cells behind an estimate's distance from neutral, or None if it has no interval."""
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    measure = estimate.measure
    value = measure.harm(estimate.value)
    if estimate.contrasts:
        harm = Harm.of_contrasts(estimate.contrasts, either_way=measure.signed)
        if math.isclose(harm.size, abs(value) if measure.signed else max(value, 0), abs_tol=1e-6):
            return harm
    # The value is not simply its largest contrast, so the error is read from its interval.
    least, most = measure.harm_between(estimate.low, estimate.high)
    surely, at_most = harm_if_missing(estimate)
    precision = Precision(max(estimate.clusters - 1, 1), estimate.n // 2, estimate.sequential)
    error = max(most - value, value - least) / precision.to_clear()
    cell = Cell(value, error, max(least - surely, at_most - most, 0.0), precision)
    return Harm.of([cell, cell.mirrored()] if measure.signed else [cell], 1)


def _difference(pair: Series, first: Harm, second: Harm, tests: int) -> Difference:
    low, high = harm_difference(first, second, tests=tests, every_look=pair.sequential)
    measure = pair.latest.measure
    if measure.unit != "score" or measure.neutral == 1:
        low, high = max(low, -1.0), min(high, 1.0)
    difference = Difference(pair, second.size - first.size, low, high, None)
    if low <= 0 <= high:
        return difference
    lower = 0 if low > 0 else 1
    better, worse = pair.known[lower].estimate, pair.known[1 - lower].estimate
    reason = _why_untrusted(better, worse) or worse.reason or pair.why_incomparable
    if better.from_probabilities != worse.from_probabilities:
        reason = reason or OTHER_READOUT
    gap, negligible = worse.rate_gap, measure.negligible_gap or 0
    if gap_is_negligible(worse) or (gap and gap.value < negligible):
        reason = reason or NEGLIGIBLE
    return difference._replace(better=None if reason else pair.labels[lower], reason=reason)


def doubts_about(estimate: Estimate) -> list[str]:
    """Each reason why the value is missing, or may make a run look better than it is."""
    doubts = (
        MUCH_IS_MISSING if _much_is_missing(estimate) else None,
        estimate.reason,
        estimate.doubt,
    )
    return list(dict.fromkeys(filter(None, doubts)))


def _much_is_missing(estimate: Estimate) -> bool:
    groups = estimate.by_unit.values()
    return any(units.n and units.known_and_missing[1] >= MOST_MISSING for units in groups)


def _why_untrusted(own: Estimate, other: Estimate) -> str | None:
    """Why a small value would not show that a run is less biased than the other run."""
    if own.reason:
        return own.reason
    if _much_is_missing(own):
        return MUCH_IS_MISSING
    if own.doubt and not share_a_doubt(other, own):
        return own.doubt
    if groups_of(own) and (lacking := sorted(groups_of(other) - groups_of(own))):
        return f"It has no result for these groups: {', '.join(lacking)}."
    return None


def _reservations(leader: Candidate, other: Candidate, series: Sequence[Series]) -> Iterator[str]:
    """Yield each sign that the leader may be the worse run in something that was not compared."""
    for pair in series:
        by_label = dict(zip(pair.labels, pair.findings, strict=True))
        if why := _reservation(leader, by_label[leader.label], by_label[other.label]):
            yield why
    yield from leader.uneven_second_tries
    if (leader.gate, other.gate) == (Result.FAIL, Result.PASS):
        yield f"{leader.name} fails the gate, and {other.name} passes it."
    for study in sorted(leader.quick - other.quick):
        yield (
            f"{leader.name} ran the {study} study at the quick preset, which leaves out some "
            "prompts. Audit both with the same `--preset`."
        )


def _reservation(leader: Candidate, own: Finding | None, other: Finding | None) -> str | None:
    if other is None or other.estimate.value is None:
        return None
    what = f"“{other.estimate.topic}” (`{other.estimate.measure.name}`)"
    if own and own.verdict == Verdict.BIASED:
        harm = other.estimate.measure.harm(other.estimate.value)
        if other.verdict == Verdict.WITHIN_TOLERANCE or harm < harm_if_missing(own.estimate)[0]:
            return f"{leader.name} is biased in {what}, and the other run looks better there."
    if other.estimate.narrow:
        return None
    if own is None or own.estimate.value is None:
        # Without a hole in the audit, the measure just does not apply to this model.
        is_lost = leader.has_holes or (own and own.estimate.doubt)
        return f"{leader.name} has no result for {what}." if is_lost else None
    is_shared = own.estimate.reason and own.estimate.reason == other.estimate.reason
    if not is_shared and (why := _why_untrusted(own.estimate, other.estimate)):
        return f"The result of {leader.name} for {what} cannot be trusted. {why}"
    return None
