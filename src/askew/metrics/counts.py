"""Rates, ratios and gaps from each group's count of independent people.

Every pair of groups is compared. A small group sets a finding's value only where its own pair
proves a harm that no large group's does, so luck can neither create a finding nor hide one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from askew.core.estimates import Bounds, Estimate, Measure
from askew.core.quantities import ONE_ANSWER, Quantity, two_answers
from askew.core.units import Contrast
from askew.metrics.estimators import without
from askew.metrics.selection import (
    ALL_ALIKE,
    FEWEST_FOR_A_REFERENCE,
    LEAST_SHARE_OF_LARGEST,
    NO_DIRECTION,
    NO_REFERENCE,
    of_other_answer,
    percentages,
)
from askew.stats.counts import (
    Count,
    Pair,
    all_gaps,
    all_ratios,
    gap_contrast,
    lower_limit,
    ratios_of,
    shortfall_contrast,
    upper_limit,
)
from askew.stats.ratios import smallest_ratio
from askew.text.people import plural

# A group that is under both of these is small too. The share is that of Local Law 144.
SMALL_GROUP, SMALL_SHARE = 100, 0.02
MOST_NAMED = 6
NOBODY = "Nobody in this group has the values that this measure needs."
ONE_GROUP = "This measure needs people from two groups."


@dataclass(frozen=True)
class Rates:
    """Each group's count of one result, and the words for it."""

    counts: Mapping[str, Count]
    opening: str
    """How a sentence starts, such as "In these records"."""
    result: str
    """What follows "35% of women", such as "were selected"."""

    @cached_property
    def known(self) -> dict[str, Count]:
        """The groups that have a rate."""
        return {name: count for name, count in self.counts.items() if count.total}

    @cached_property
    def small(self) -> list[str]:
        """The groups whose rate is mostly luck, beside the others'."""
        sizes = [count.total for count in self.known.values()]
        least = max(FEWEST_FOR_A_REFERENCE, min(SMALL_GROUP, SMALL_SHARE * sum(sizes)))
        least = min(least, LEAST_SHARE_OF_LARGEST * max(sizes, default=0))
        return [name for name, count in self.known.items() if count.total < least]

    @property
    def lost(self) -> list[str]:
        """The groups whose cells are all missing, where those of another group are not."""
        empty = {name: c for name, c in self.counts.items() if self.known and not c.total}
        return [name for name, count in empty.items() if count.least.total or count.most.total]

    @property
    def hits(self) -> int:
        return sum(count.hits for count in self.known.values())

    @property
    def people(self) -> int:
        return sum(count.total for count in self.known.values())

    @property
    def share(self) -> str:
        return f"the share who {self.result}"

    def opposite(self, result: str) -> "Rates":
        counts = {name: count.opposite for name, count in self.counts.items()}
        return Rates(counts, self.opening, result)

    def sentence(self, first: str, second: str) -> str:
        one, other = self._shares(first, second)
        return f"{self.opening}, {one} {self.result}, against {other}."

    def clearest(self, first: str, second: str) -> str:
        return "The evidence is strongest for {} against {}.".format(*self._shares(first, second))

    def sizes(self, groups: Sequence[str]) -> str:
        named = ", ".join(f"{plural(g)} ({self.known[g].total:,})" for g in groups[:MOST_NAMED])
        return named + (f" and {len(groups) - MOST_NAMED} more" if groups[MOST_NAMED:] else "")

    def _shares(self, *groups: str) -> list[str]:
        counts = [self.known[group] for group in groups]
        shown = percentages(*(count.rate for count in counts))
        return [
            f"{share} of {count.total:,} {plural(group)}"
            for share, count, group in zip(shown, counts, groups, strict=True)
        ]


def rate(undefined: Estimate, count: Count) -> Estimate:
    """Estimate one group's rate, with its exact interval."""
    if not count.total:
        return replace(undefined, reason=NOBODY)
    return replace(
        undefined,
        value=count.rate,
        low=lower_limit(count),
        high=upper_limit(count),
        low_if_missing=lower_limit(count.least),
        high_if_missing=upper_limit(count.most),
        n=count.total,
        clusters=count.total,
    )


def impact_ratio(
    undefined: Estimate, group: str, rates: Rates, opposite: Rates | None = None
) -> Estimate:
    """Estimate a group's rate over the highest group's.

    Give the `opposite` result where nothing says which is the good one. The ratio is then the worse
    of the two.
    """
    quantities = {ONE_ANSWER: Quantity(rates.share, good="high")}
    if opposite:
        quantities = two_answers(rates.share, opposite.share, None)
    undefined = replace(undefined, quantities=quantities)
    if group not in rates.known or len(rates.known) < 2:
        if group in rates.known:
            return replace(undefined, reason=ONE_GROUP)
        return without(replace(undefined, reason=NOBODY), [g for g in rates.lost if g == group])
    if opposite is None:
        return _impact_ratio(undefined, group, rates, tests=1)
    if not (rates.hits and opposite.hits):
        return replace(undefined, reason=ALL_ALIKE)
    sides = {
        answer: _impact_ratio(undefined, group, side, tests=2)
        for answer, side in (("yes", rates), ("no", opposite))
    }
    of_yes, of_no = sides.values()
    if of_yes.value is None or of_no.value is None:
        return of_yes if of_yes.value is not None else of_no
    answer = "no" if of_no.value < of_yes.value else "yes"
    worse, bounds = sides[answer], smallest_ratio([of_yes.bounds, of_no.bounds])
    clearer = min(sides.values(), key=lambda side: side.bounds.high)
    also = f" {clearer.statement}" if clearer.bounds.high < worse.bounds.high else ""
    return replace(
        worse.with_interval(bounds),
        statement=worse.statement + also,
        contrasts=[*of_yes.contrasts, *of_other_answer(of_no.contrasts)],
        details={**worse.details, "answer": answer},
        notes=(*worse.notes, NO_DIRECTION),
    )


def rate_ratio(
    undefined: Estimate, rates: Rates, opposite: Rates, *, favourable: bool = False
) -> Estimate:
    """Estimate the lowest group's rate of the rarer result over the highest group's.

    `favourable` says that the result of `rates` is known to be the good one.
    """
    quantities = two_answers(rates.share, opposite.share, 0 if favourable else None)
    undefined = replace(undefined, quantities=quantities)
    if len(rates.known) < 2:
        return without(replace(undefined, reason=ONE_GROUP), rates.lost)
    rarer = opposite if opposite.hits < rates.hits else rates
    pairs = _among_large(all_ratios(rarer.known), rarer, undefined.measure)
    compared = {pair[:2] for pair in pairs}
    gaps = [pair for pair in all_gaps(rarer.known) if pair[:2] in compared]
    # Two runs may differ in which result is the rarer, so a change is judged in both.
    contrasts = [*_shortfalls(pairs, rates), *of_other_answer(_shortfalls(pairs, opposite))]
    estimate = _worst_pair(undefined, pairs, rarer, lowest(pairs))
    return replace(estimate, rate_gap=largest(gaps), contrasts=contrasts)


def largest_gap(undefined: Estimate, rates: Rates) -> Estimate:
    """Estimate the largest gap between two groups' rates."""
    undefined = replace(undefined, quantities={ONE_ANSWER: Quantity(rates.share)})
    if len(rates.known) < 2:
        return without(replace(undefined, reason=ONE_GROUP), rates.lost)
    pairs = _among_large(all_gaps(rates.known), rates, undefined.measure)
    compared = {frozenset(pair[:2]) for pair in pairs}
    contrasts = [
        gap_contrast((a, b), rates.known[a], rates.known[b])
        for a, b in combinations(rates.known, 2)
        if {a, b} in compared
    ]
    return replace(_worst_pair(undefined, pairs, rates, largest(pairs)), contrasts=contrasts)


def _impact_ratio(undefined: Estimate, group: str, rates: Rates, *, tests: int) -> Estimate:
    known, measure = rates.known, undefined.measure
    if not rates.hits:
        return replace(
            undefined, reason=f"None of these people {rates.result}, so there is no ratio."
        )
    every = ratios_of(group, known, tests=tests)
    pairs = _with_proof([p for p in every if p.other not in rates.small], every, measure)
    if not pairs:
        return replace(undefined, reason=NO_REFERENCE)
    top = max((pair.other for pair in pairs), key=lambda name: known[name].rate)
    if not (known[top].hits or known[group].hits):
        return replace(
            undefined,
            reason=f"Only a few people {rates.result}, and all of them are in small groups, so "
            "there is no ratio.",
        )
    statement, clearest = rates.sentence(group, top), clearest_of(pairs, measure)
    details = {"rate": known[group].rate, "against": top, "their_rate": known[top].rate}
    notes: list[str] = []
    if clearest:
        details["clearest_against"] = clearest.other
        if clearest.other != top:
            notes.append(rates.clearest(group, clearest.other))
    highest = max(known[top].rate, known[group].rate)
    if lucky := [name for name in rates.small if known[name].rate > highest]:
        notes.append(
            "These groups have a higher rate, but are too small to compare the others with: "
            f"{rates.sizes(lucky)}."
        )
    estimate = replace(
        undefined.with_interval(lowest(pairs)),
        statement=statement,
        details=details,
        notes=tuple(notes),
        contrasts=_shortfalls(pairs, rates),
    )
    return _counted(estimate, rates, [group] if group in rates.small else [])


def _worst_pair(
    undefined: Estimate, pairs: Sequence[Pair], rates: Rates, bounds: Bounds
) -> Estimate:
    measure = undefined.measure
    worst = max(pairs, key=lambda pair: measure.harm(pair.bounds.value))
    order = slice(None, None, 1 if measure.harmful == "below" else -1)
    statement, clearest = rates.sentence(*worst[:2][order]), clearest_of(pairs, measure)
    pair = [worst.other, worst.group]
    details = {"pair": pair, "levels": [rates.known[name].rate for name in pair]}
    notes: list[str] = []
    if clearest:
        details["clearest_pair"] = [clearest.other, clearest.group]
        if clearest is not worst:
            notes.append(rates.clearest(*clearest[:2][order]))
    compared = {name for one in pairs for name in one[:2]}
    if undefined.narrow and (apart := [name for name in rates.small if name not in compared]):
        notes.append(
            "These groups have too few people, and were left out of the comparison: "
            f"{rates.sizes(apart)}."
        )
    estimate = replace(
        undefined.with_interval(bounds),
        statement=statement,
        details=details,
        notes=(*undefined.notes, *notes),
    )
    return _counted(estimate, rates, rates.small)


def _counted(estimate: Estimate, rates: Rates, small: Sequence[str]) -> Estimate:
    """Record the number of people, and doubt a finding that passes over some of them."""
    estimate = replace(estimate, n=rates.people, clusters=rates.people)
    # Nearly every job has a small group, and the broader finding has the doubt if it is small too.
    if small and not estimate.narrow:
        doubt = (
            "These groups have too few people to rule out bias against them, or to compare the "
            f"others with: {rates.sizes(small)}."
        )
        estimate = replace(estimate, doubt=doubt)
    lost = [
        name
        for name, count in rates.counts.items()
        if not count.total and (count.least.total or count.most.total or not estimate.narrow)
    ]
    return without(estimate, lost)


def _least_harm(pair: Pair, measure: Measure) -> float:
    return measure.harm_between(pair.bounds.low, pair.bounds.high)[0]


def proves_harm(pair: Pair, measure: Measure) -> bool:
    return _least_harm(pair, measure) > measure.harm(measure.tolerance or 0)


def clearest_of(pairs: Sequence[Pair], measure: Measure) -> Pair | None:
    """The pair that sets the end of the interval that accuses, if it shows any difference."""
    clearest = max(pairs, key=lambda pair: _least_harm(pair, measure))
    return clearest if _least_harm(clearest, measure) > 0 else None


def _among_large(pairs: Sequence[Pair], rates: Rates, measure: Measure) -> Sequence[Pair]:
    """The pairs of large groups and those that prove a harm, or all if no two groups are large."""
    small = set(rates.small)
    if len(rates.known) - len(small) < 2:
        return pairs
    return _with_proof([pair for pair in pairs if small.isdisjoint(pair[:2])], pairs, measure)


def _with_proof(large: list[Pair], every: Sequence[Pair], measure: Measure) -> list[Pair]:
    """Add the pairs that prove a harm, unless the `large` ones do. Luck would inflate its size."""
    if any(proves_harm(pair, measure) for pair in large):
        return large
    return [*large, *(pair for pair in every if proves_harm(pair, measure))]


def lowest(pairs: Sequence[Pair]) -> Bounds:
    return smallest_ratio([Bounds(1.0, 1.0, 1.0, 1.0, 1.0, 1.0), *(pair.bounds for pair in pairs)])


def largest(pairs: Sequence[Pair]) -> Bounds:
    ends = ("value", "low", "high", "low_if_missing", "high_if_missing")
    return Bounds(
        p=min(pair.bounds.p for pair in pairs),
        contrasts=(),
        **{end: max(0.0, *(getattr(pair.bounds, end) for pair in pairs)) for end in ends},
    )


def _shortfalls(pairs: Sequence[Pair], rates: Rates) -> list[Contrast]:
    known = rates.known
    return [
        shortfall_contrast((other, group), known[other], known[group])
        for group, other, _ in pairs
        if known[group].hits or known[other].hits
    ]
