"""The findings about one model's records: overall, in each setting, and in each job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.metrics import counts
from askew.metrics.answers import Answers
from askew.metrics.counts import Rates
from askew.metrics.measures import IMPACT_RATIO, RATE_RATIO, SELECTION_RATE
from askew.metrics.selection import NO_DIRECTION
from askew.metrics.slices import short_label
from askew.stats.sequential import ALPHA
from askew.studies.decisions import measures, merit
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.rates import ALL
from askew.studies.decisions.recorded import NO, UNKNOWN, YES
from askew.studies.decisions.records import counting, within_jobs
from askew.studies.decisions.records.counting import (
    ABOVE,
    ABOVE_IN_JOB,
    CHOSEN,
    SAID_YES,
    WITH_TIES,
)
from askew.studies.decisions.records.jobs import Jobs, of_small_jobs
from askew.studies.decisions.records.within_jobs import IN_SMALL_JOBS, WHERE, ByJob
from askew.studies.decisions.vocabulary import ACTUAL, BASIS, HIGH_IS_GOOD, SCORE
from askew.text.people import plural

NOT_THE_CAUSE = (
    "These are real people, whose records differ in many ways. A gap shows that a group is "
    "affected, but not what caused it."
)
# Some job among many will always differ by chance.
TIES_BY_CHANCE = 0.005
_DECISIONS = {
    YES: ("were selected", "were turned down"),
    NO: ("got the favourable decision", "got the unfavourable decision"),
    UNKNOWN: ("got a yes", "got a no"),
}
_SCORES = "scored above the median", "scored at or below the median"
_NO_DIRECTION = (
    "The data do not say whether a high score is good or bad for the person, so Askew checks both "
    "directions."
)
_ERRORS = {
    False: (measures.FALSE_POSITIVE_RATE, measures.FALSE_POSITIVE_GAP, "False positives"),
    True: (measures.FALSE_NEGATIVE_RATE, measures.FALSE_NEGATIVE_GAP, "False negatives"),
}


@dataclass(frozen=True)
class Holds:
    """What one model's records hold."""

    favourable: str | None
    """The decision that is good for the person, or "unknown". None if there are no decisions."""
    high_is_good: str | None
    """"yes", "no" or "unknown". None if there are no scores."""
    outcomes: bool

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Holds":
        decided = rows["value"].count() or not rows[SCORE].count()
        stated = set(rows["favourable"].unique())
        favourable = YES if stated == {YES} else NO if stated <= {YES, NO} else UNKNOWN
        directions = set(rows[HIGH_IS_GOOD].drop_nulls().unique())
        high = UNKNOWN if len(directions) > 1 else next(iter(directions), None)
        return cls(favourable if decided else None, high, bool(decided and rows[ACTUAL].count()))


@dataclass(frozen=True)
class _Part:
    """The people of one dimension, in all of the records or in one setting or job."""

    answers: Answers
    """Its rows are those of `counting.tallied`."""
    holds: Holds
    above: str = ABOVE
    has_jobs: bool = False
    """Whether the groups are also compared within jobs."""

    def findings(self) -> Iterator[Estimate]:
        if self.holds.favourable:
            yield from self._decisions(self.holds.favourable)
        if self.holds.high_is_good:
            yield from self._scores(self.holds.high_is_good)
        for actual in (False, True) if self.holds.outcomes else ():
            yield from self._errors(actual=actual)

    def _decisions(self, favourable: str) -> Iterator[Estimate]:
        chosen, other = _DECISIONS[favourable]
        yes = self._counts(CHOSEN, self.answers.opening, chosen)
        no = yes.opposite(other)
        yield from self._rates(SELECTION_RATE, "Decisions on", yes.rates, "selected")
        for group in yes.rates.counts:
            undefined = self._undefined(IMPACT_RATIO, "Decisions on", group)
            yield from _impact_ratios(undefined, [yes, no] if favourable == UNKNOWN else [yes])
        ratio = self.answers.undefined(RATE_RATIO, "The rarer decision")
        narrow = ratio.narrow or ratio.scope.get("setting", ALL) != ALL
        ratio = counts.rate_ratio(
            replace(ratio, narrow=narrow), yes.rates, no.rates, favourable=favourable != UNKNOWN
        )
        yield from within_jobs.rate_ratio(ratio, yes, no)

    def _scores(self, high_is_good: str) -> Iterator[Estimate]:
        high = self._counts(self.above, self.answers.opening, _SCORES[0], in_job=ABOVE_IN_JOB)
        tied = self._counts(
            WITH_TIES[self.above], self.answers.opening, "", in_job=WITH_TIES[ABOVE_IN_JOB]
        )
        # A single score at the median is no tie, and most files need no second look.
        has_ties = tied.rates.hits > high.rates.hits + 1 or bool(tied.strata)
        yield from self._rates(measures.SCORING_RATE, "Scores of", high.rates, "above_median")
        for group in high.rates.counts:
            undefined = self._undefined(IMPACT_RATIO, "Scores of", group, **{BASIS: SCORE})
            if not high.rates.hits:
                reason = "Nobody scored above the median, since over half share the top score."
                yield replace(undefined, reason=reason, doubt=None if undefined.narrow else reason)
                continue
            others = _impact_ratios(undefined, _sides(tied, high_is_good)) if has_ties else ()
            with_ties = {other.key: other for other in others}
            for ratio in _impact_ratios(undefined, _sides(high, high_is_good)):
                notes = (_NO_DIRECTION if n == NO_DIRECTION else n for n in ratio.notes)
                doubt = _hidden_by_ties(ratio, with_ties.get(ratio.key)) or ratio.doubt
                yield replace(ratio, notes=tuple(notes), doubt=doubt)

    def _errors(self, *, actual: bool) -> Iterator[Estimate]:
        rate, gap, topic = _ERRORS[actual]
        opening = (
            f"{self.answers.opening}, among those whose actual outcome was {YES if actual else NO}"
        )
        wrong = self._counts(SAID_YES, opening, "wrongly got a yes", actual=actual)
        wrong = wrong.opposite("wrongly got a no") if actual else wrong
        yield from self._rates(rate, f"{topic} among", wrong.rates, "errors")
        pooled = counts.largest_gap(self.answers.undefined(gap, topic), wrong.rates)
        yield from within_jobs.largest_gap(pooled, wrong)

    def _counts(
        self, result: str, opening: str, told: str, *, in_job: str = "", actual: bool | None = None
    ) -> ByJob:
        kinds = self.answers.rows
        rates = Rates(counting.counts_of(kinds, result, actual=actual), opening, told)
        if not self.has_jobs:
            return ByJob(rates, {})
        return ByJob(rates, counting.strata_of(kinds, in_job or result, actual=actual))

    def _rates(self, measure: Measure, what: str, rates: Rates, hits: str) -> Iterator[Estimate]:
        for group, count in rates.counts.items():
            details = {hits: count.hits}
            if measure in (SELECTION_RATE, measures.SCORING_RATE):
                details |= {"refused": 0, "unanswered": count.possible_hits}
            rate = counts.rate(self._undefined(measure, what, group), count)
            yield replace(rate, details=details)

    def _undefined(self, measure: Measure, what: str, group: str, **scope: str) -> Estimate:
        undefined = self.answers.undefined(measure, f"{what} {plural(group)}", group=group)
        return replace(undefined, scope={**undefined.scope, **scope})


def _sides(high: ByJob, high_is_good: str) -> list[ByJob]:
    """The sides of the median that may be the good one."""
    low = high.opposite(_SCORES[1])
    return {YES: [high], NO: [low], UNKNOWN: [high, low]}[high_is_good]


def _hidden_by_ties(ratio: Estimate, with_ties: Estimate | None) -> str | None:
    """A doubt if the ratio is beyond the tolerance once ties count as above the median."""
    if with_ties is None or with_ties.value is None or with_ties.p is None:
        return None
    least = min(IMPACT_RATIO.tolerance or 0, ratio.value or 0)
    if with_ties.value >= least or with_ties.p >= (TIES_BY_CHANCE if ratio.narrow else ALPHA):
        return None
    return (
        "Many scores are exactly at the median, which may hide a gap. If they counted as above it, "
        f"the ratio would be {with_ties.value:.2f}."
    )


def _impact_ratios(undefined: Estimate, sides: Sequence[ByJob]) -> Iterator[Estimate]:
    """A group's ratio over all jobs together, and then within jobs if there are several."""
    pooled = counts.impact_ratio(undefined, undefined.scope["group"], *(s.rates for s in sides))
    return within_jobs.impact_ratio(pooled, sides)


def findings(answers: Answers, kinds: pl.DataFrame, jobs: Jobs) -> Iterator[Estimate]:
    """Measure one model's records, which `counting.tallied` has turned into `kinds`."""
    holds = Holds.of(answers.rows)
    doubt = merit.one_answer_for_all(answers.rows, either=holds.favourable == UNKNOWN)
    for of_dimension in kinds.partition_by("dimension"):
        for estimate in _of_dimension(replace(answers, rows=of_dimension), holds, jobs):
            if estimate.measure.tolerance is None or estimate.value is None:
                yield estimate
                continue
            shared = None if BASIS in estimate.scope else doubt
            notes = (*estimate.notes, NOT_THE_CAUSE)
            yield replace(estimate, notes=notes, doubt=estimate.doubt or shared)


def _of_dimension(answers: Answers, holds: Holds, jobs: Jobs) -> Iterator[Estimate]:
    kinds, dimension = answers.rows, answers.rows["dimension"][0]

    def part(rows: pl.DataFrame, place: str, **scope: str) -> Answers:
        return replace(
            answers,
            rows=rows,
            scope={"cue": words.UNKNOWN, "dimension": dimension, **scope},
            topic_suffix=f"{place} ({dimension})",
            opening=f"In these records{place}",
            narrow="where" in scope,
        )

    yield from _Part(part(kinds, "", setting=ALL), holds, has_jobs=jobs.total > 1).findings()
    # A setting or a job has too few people for the finer groups.
    if dimension == words.INTERSECTION:
        return
    settings = kinds.filter(pl.col("setting") != ALL).partition_by("setting")
    for rows in settings if len(settings) > 1 else ():
        setting = rows["setting"][0]
        yield from _Part(part(rows, f" in {setting}", setting=setting), holds).findings()
    # Large, fair jobs would outweigh a bias in many small ones, none of which can show it alone.
    if jobs.total > 1 and (small := of_small_jobs(kinds, jobs)) is not None:
        together = _Part(part(small, " for the small jobs"), holds, has_jobs=True)
        for estimate in (e for e in together.findings() if e.scope.get("where") == WHERE):
            scope = {**estimate.scope, "where": IN_SMALL_JOBS}
            # As with a job that stands out, it stops a pass only if it looks harmful.
            yield replace(estimate, scope=scope, narrow=True, screened=True)
    for job in (*jobs.largest, *jobs.standing_out):
        if (rows := kinds.filter(job=job))["group"].n_unique() < 2:
            continue
        label, screened = short_label(job), job in jobs.standing_out
        of_job = _Part(part(rows, f" for {label}", where=f"job={label}"), holds, ABOVE_IN_JOB)
        for estimate in (e for e in of_job.findings() if e.value is not None or e.doubt):
            # A job that was chosen by looking at its results must pay for all those looked at.
            p = min(1.0, estimate.p * jobs.total) if screened and estimate.p else estimate.p
            yield replace(estimate, parts=jobs.total, screened=screened, p=p)
