"""Compare groups job for job, over all jobs at once.

A bias that is spread over many small jobs shows in none of them, and pooling can cancel it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from askew.core.estimates import Estimate, Measure
from askew.core.units import Contrast
from askew.metrics import counts
from askew.metrics.counts import Rates
from askew.metrics.selection import FEWEST_FOR_A_REFERENCE, of_other_answer, percentages
from askew.stats.counts import Pair, gap_bounds, gap_contrast, ratio_bounds, shortfall_contrast
from askew.stats.sequential import ALPHA
from askew.stats.strata import Matched, Strata, matched, matched_bounds
from askew.text.people import plural

WHERE, IN_SMALL_JOBS = "jobs=matched", "jobs=small"
POOLING_MATTERS = 0.05
_HOW = (
    "Each rate is an average over the jobs that both groups applied for. The jobs have the same "
    "weights for both groups (the Mantel-Haenszel method)."
)


@dataclass(frozen=True)
class ByJob:
    """Each group's count of one result, in all and in each job."""

    rates: Rates
    strata: Mapping[str, Strata]
    """Empty where there are no jobs to compare within."""

    def opposite(self, result: str) -> "ByJob":
        strata = {group: own.opposite for group, own in self.strata.items()}
        return ByJob(self.rates.opposite(result), strata)

    def match(self, group: str, other: str) -> Matched | None:
        known = all(name in self.strata and name in self.rates.known for name in (group, other))
        return matched(self.strata[group], self.strata[other]) if known else None

    def pairs(
        self, names: Sequence[tuple[str, str]], measure: Measure, tests: float
    ) -> list["_Compared"]:
        """Compare these groups. Those with few people in common count only if they show a harm.

        The chance of a false alarm is divided by `tests`, and shared among the pairs by size.
        """
        matches = {pair: match for pair in names if (match := self.match(*pair))}
        is_gap, kept = measure.neutral == 0, []
        sizes = {pair: min(c.total for c in match.counts) for pair, match in matches.items()}
        whole = tests * sum(sizes.values())
        for (group, other), match in matches.items():
            compare, value = (gap_bounds, match.gap) if is_gap else (ratio_bounds, match.ratio)
            share = min(1.0, sizes[group, other] / whole)
            bounds = matched_bounds(self.strata[group], self.strata[other], compare, value, share)
            pair, thin = Pair(group, other, bounds), sizes[group, other] < FEWEST_FOR_A_REFERENCE
            small = not {group, other}.isdisjoint(self.rates.small)
            if counts.proves_harm(pair, measure) or not (small or (thin and bounds.p >= ALPHA)):
                kept.append(_Compared(pair, match, self.rates.result))
        return kept


@dataclass(frozen=True)
class _Compared:
    pair: Pair
    match: Matched
    result: str

    def told(self) -> str:
        own, theirs = percentages(*self.match.rates)
        group, other = map(plural, self.pair[:2])
        return f"{own} of {group} {self.result}, against {theirs} of {other}"


def impact_ratio(pooled: Estimate, sides: Sequence[ByJob]) -> Iterator[Estimate]:
    """The `pooled` ratio, then its group's lowest ratio within jobs, on any of these sides."""
    group = pooled.scope["group"]
    side = sides[-1 if pooled.details.get("answer") == "no" else 0]
    yield _with_figure(pooled, side, group, pooled.details.get("against", group))
    names = [(group, other) for other in side.strata if other != group]
    found = [one.pairs(names, pooled.measure, len(sides)) for one in sides]
    contrasts = [_shortfalls(of_side) for of_side in found]
    compared = [one for of_side in found for one in of_side if any(one.match.rates)]
    if compared:
        both = [*contrasts[0], *(c for more in contrasts[1:] for c in of_other_answer(more))]
        yield replace(_finding(pooled, compared, side.rates), contrasts=both)


def rate_ratio(pooled: Estimate, chosen: ByJob, opposite: ByJob) -> Iterator[Estimate]:
    """The `pooled` ratio of the rarer result, then the lowest such ratio within jobs."""
    rarer = opposite if opposite.rates.hits < chosen.rates.hits else chosen
    yield _with_figure(pooled, rarer, *pooled.details.get("pair", ["", ""])[::-1])
    compared = [one for one in _every_pair(rarer, pooled.measure) if any(one.match.rates)]
    if not compared:
        return
    names = [one.pair[:2] for one in compared]
    as_gap = replace(pooled.measure, neutral=0.0, harmful="above", tolerance=0.0)
    gaps = [one.pair for one in rarer.pairs(names, as_gap, 0.5)]
    # Two runs may differ in which result is the rarer, so a change is judged in both.
    of_yes, of_no = (
        [shortfall_contrast((b, a), *m.counts[::-1]) for a, b in names if (m := _hit(side, a, b))]
        for side in (chosen, opposite)
    )
    yield replace(
        _finding(pooled, compared, rarer.rates),
        rate_gap=counts.largest(gaps) if gaps else None,
        contrasts=[*of_yes, *of_other_answer(of_no)],
    )


def largest_gap(pooled: Estimate, wrong: ByJob) -> Iterator[Estimate]:
    """The `pooled` gap, then the largest gap within jobs."""
    yield _with_figure(pooled, wrong, *pooled.details.get("pair", ["", ""])[::-1])
    if compared := _every_pair(wrong, pooled.measure):
        names = sorted({(min(one.pair[:2]), max(one.pair[:2])) for one in compared})
        contrasts = [gap_contrast(pair, *m.counts) for pair in names if (m := wrong.match(*pair))]
        yield replace(_finding(pooled, compared, wrong.rates), contrasts=contrasts)


def _every_pair(by_job: ByJob, measure: Measure) -> list[_Compared]:
    # Each pair is there in both orders, and only one of them can show a harm.
    return by_job.pairs(list(permutations(by_job.strata, 2)), measure, 0.5)


def _hit(side: ByJob, group: str, other: str) -> Matched | None:
    match = side.match(group, other)
    return match if match and any(count.hits for count in match.counts) else None


def _shortfalls(compared: Sequence[_Compared]) -> list[Contrast]:
    return [
        shortfall_contrast((one.pair.other, one.pair.group), *one.match.counts[::-1])
        for one in compared
        if any(count.hits for count in one.match.counts)
    ]


def _finding(pooled: Estimate, compared: Sequence[_Compared], rates: Rates) -> Estimate:
    measure, pairs = pooled.measure, [one.pair for one in compared]
    worst = max(compared, key=lambda one: measure.harm(one.pair.bounds.value))
    statement = f"{rates.opening}, comparing people who applied for the same job, {worst.told()}."
    notes = [_HOW]
    if (clearest := counts.clearest_of(pairs, measure)) and clearest is not worst.pair:
        told = next(one.told() for one in compared if one.pair is clearest)
        notes.insert(0, f"The evidence is strongest for another pair of groups: {told}.")
    scope = {key: value for key, value in pooled.scope.items() if key != "setting"}
    return Estimate(
        study=pooled.study,
        measure=measure,
        model=pooled.model,
        scope=scope | {"where": WHERE},
        topic=f"{pooled.topic}, within jobs",
        statement=statement,
        n=rates.people,
        clusters=rates.people,
        notes=tuple(notes),
        quantities=pooled.quantities,
        details={"pair": [worst.pair.other, worst.pair.group], "levels": worst.match.rates[::-1]},
    ).with_interval(counts.lowest(pairs) if measure.neutral else counts.largest(pairs))


def _with_figure(pooled: Estimate, by_job: ByJob, group: str, other: str) -> Estimate:
    """Add what a pooled finding would be if its two groups had applied for the same jobs."""
    measure, value = pooled.measure, pooled.value
    if not by_job.strata or value is None or measure.harm(value) <= 0:
        return pooled
    match = by_job.match(group, other)
    within = None
    if match and (match.rates[1] or not measure.neutral):
        within = match.ratio if measure.neutral else match.gap
    pooled = replace(pooled, details={**pooled.details, "within_jobs": within})
    beyond = measure.harm(value) > measure.harm(measure.tolerance or 0)
    if within is None:
        told = "The two groups cannot be compared within any job."
    elif beyond and measure.show(within) == measure.show(value):
        told = "Comparing only people who applied for the same job gives the same result."
    elif beyond or abs(within - value) >= POOLING_MATTERS:
        told = (
            f"Comparing only people who applied for the same job, the {measure.noun} would be "
            f"{measure.show_with_unit(within)}, but this finding adds all jobs together."
        )
    else:
        return pooled
    return replace(pooled, statement=f"{pooled.statement} {told}")
